//! A value that is held by the thousand and seldom read.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

/// What most diagnoses and Events hold. A single one is too short to repeat much, so the compressor starts from this.
const COMMON_TEXT: &str = concat!(
    r#"{"apiVersion":"v1","kind":"Event","involvedObject":{"apiVersion":"v1","kind":"Pod","name":"","namespace":"","uid":""},"#,
    r#""related":{"apiVersion":"poddiag.dev/v1alpha1","kind":"PodFailureDiagnosis","metadata":{"annotations":{"#,
    r#""argocd.argoproj.io/compare-options":"IgnoreExtraneous","argocd.argoproj.io/ignore-resource-updates":"true","#,
    r#""argocd.argoproj.io/sync-options":"Prune=false"},"creationTimestamp":"","generation":1,"#,
    r#""labels":{"poddiag.dev/cause":"","poddiag.dev/workload":""},"ownerReferences":[{"apiVersion":"apps/v1","#,
    r#""kind":"Deployment","name":"","uid":""},{"apiVersion":"v1","kind":"Namespace","name":""}],"resourceVersion":"","#,
    r#""spec":{"workload":{},"container":"","cause":""},"status":{"state":"Active","severity":"Critical","#,
    r#""confidence":"High","workload":"Deployment/","team":"","summary":"","remedy":"","#,
    r#""evidence":[{"source":"Log","detail":""},{"source":"Rule","detail":""},"#,
    r#"{"source":"Status","detail":" exited 1 after (reason Error, run 1)"},{"source":"Service","detail":""}],"#,
    r#""logTail":"…","occurrences":1,"unseen":0,"firstSeen":"","lastSeen":"","episode":1,"openedAt":"","latest":{"#,
    r#""pod":"","podUID":"","node":"","image":"","exitCode":1,"reason":"Error","startedAt":"","finishedAt":"","#,
    r#""restartCount":0},"recent":[],"dependency":{"host":"","port":0},"causedBy":{},"conditions":[{"type":"Resolved","#,
    r#""status":"False","reason":"","message":"","lastTransitionTime":""},{"type":"Ready","status":"False"}],"#,
    r#""notified":[""],"ledger":[""],"type":"Warning"}"#,
);

/// As compressed JSON, it takes a fraction of the room of its many small strings.
pub struct Packed<T>(Box<[u8]>, PhantomData<T>);

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(value: &T) -> Self {
        let json = serde_json::to_vec(value).expect("Kubernetes objects are JSON");
        Self(
            lz4_flex::block::compress_prepend_size_with_dict(&json, COMMON_TEXT.as_bytes()).as_slice().into(),
            PhantomData,
        )
    }

    pub fn unpack(&self) -> T {
        let json = lz4_flex::block::decompress_size_prepended_with_dict(&self.0, COMMON_TEXT.as_bytes())
            .expect("we compressed it");
        serde_json::from_slice(&json).expect("we wrote it")
    }
}
