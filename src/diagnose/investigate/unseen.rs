//! An object that is missing, where the others of its kind could not be seen.

use super::{Mistake, Question, Resource, Scene};
use crate::diagnose::classify::Missing;

/// Without their names a typo cannot be ruled out, so creating the object may be the wrong thing to do.
pub(super) fn others_of_its_kind(question: &Question, scene: &Scene) -> Option<Mistake> {
    let (resource, name) = match question {
        Question::Reference(Missing::Object { kind: "ConfigMap", name }) => (Resource::ConfigMap, name),
        Question::Account(name) => (Resource::ServiceAccount, name),
        Question::Claim(name) => (Resource::PersistentVolumeClaim, name),
        _ => return None,
    };
    let (plural, namespace) = (resource.api().plural, scene.failed.namespace());
    scene.objects.names(resource).is_none().then(|| {
        Mistake::new(
            format!("The other {resource}s could not be seen, so the name may be misspelt."),
            format!(
                "Create {resource} {name} in namespace {namespace}, unless one of these is meant:\n\
                 kubectl get {plural} -n {namespace}"
            ),
        )
    })
}
