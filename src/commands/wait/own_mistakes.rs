//! The proven mistakes in the Services and routes that were deployed. Its pods may all be ready, and get no request.

use std::collections::BTreeSet;

use kube::Client;

use super::wanted::Wanted;
use crate::{
    api::{Certainty, ObjectName},
    cluster::Kind,
    commands::{
        explain,
        output::{Answer, Standalone},
        snapshot::{self, WithStored},
        target::{Selection, Target},
    },
    error::Error,
};

/// A release may hold a route to a preview that is not deployed now.
const MAY_BE_PARKED: &str = "backend-without-pods";

/// `in_manifests` are the Services and routes of the files that were given.
pub async fn add_to(answer: &mut Answer, client: &Client, wanted: &[Wanted], in_manifests: &[ObjectName], home: &str) {
    let of_a_release = wanted.iter().filter_map(|wanted| match wanted {
        Wanted::Release { namespace, name } => Some((&**namespace, Some(&**name))),
        _ => None,
    });
    let places: BTreeSet<_> = of_a_release.chain(in_manifests.iter().map(|it| (&*it.namespace, None))).collect();
    for (namespace, release) in places {
        match find(client, namespace, release, in_manifests, home).await {
            Ok(found) => answer.mistakes.extend(found),
            Err(error) => answer.notes.push(format!("did not check the Services and routes: {error}")),
        }
    }
}

async fn find(
    client: &Client,
    namespace: &str,
    release: Option<&str>,
    in_manifests: &[ObjectName],
    home: &str,
) -> Result<Vec<Standalone>, Error> {
    let target = release.map(|name| Target { kind: "release".into(), name: name.into() });
    let selection = Selection { namespace: Some(namespace.into()), target, selector: None };
    let mut snapshot = snapshot::read_cluster(client, Some(namespace), home, WithStored::LeftOut).await?;
    let mut found = explain::explain(&mut snapshot, &selection).await?.mistakes;
    found.retain(|Standalone { mistake, .. }| {
        let object = mistake.object.reference();
        let is_its_own = match release {
            Some(release) => explain::is_of_the_release(&snapshot.world(&namespace.into()), &object, release),
            None => in_manifests.contains(&mistake.object),
        };
        mistake.certainty == Certainty::Proven
            && mistake.check != MAY_BE_PARKED
            && Kind::of(&object).is_some_and(Kind::leads_requests)
            && is_its_own
    });
    Ok(found)
}
