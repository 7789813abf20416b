//! A claim that asks for a class that does not exist. Its class cannot be changed, so there is no fix.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let named = subject.awaited_claims().into_iter().flatten().filter_map(|(name, _)| {
        let claim = subject.world.get::<PersistentVolumeClaim>(Kind::PersistentVolumeClaim, name).found()?;
        let is_bound = claim.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Bound"));
        let (object, class) =
            (Kind::PersistentVolumeClaim.named(name), claim.spec.as_ref()?.storage_class_name.as_deref());
        let exists = subject.world.planned(&object).is_none_or(|planned| planned.live.is_some());
        of_claim(subject, name, class.filter(|_| !is_bound)?, Place::in_object(object, Field::of("spec")), exists)
    });
    // A StatefulSet that runs already has got its claims.
    let new = subject.planned().filter(|planned| planned.live.is_none());
    let templates = new.and_then(|it| it.written["spec"]["volumeClaimTemplates"].as_array()).into_iter().flatten();
    let to_be_made = templates.enumerate().filter_map(|(index, claim)| {
        let field = Field::of("spec.volumeClaimTemplates").index(index).at("spec");
        let place = Place::in_object(subject.failed.workload.object.clone(), field);
        of_claim(
            subject,
            claim["metadata"]["name"].as_str()?,
            claim["spec"]["storageClassName"].as_str()?,
            place,
            false,
        )
    });
    Some(named.chain(to_be_made).collect())
}

/// `spec` is the place of the claim's spec.
fn of_claim(subject: &Subject, name: &str, class: &str, spec: Place, exists: bool) -> Option<Mistake> {
    let class = Some(class).filter(|class| !class.is_empty())?;
    let classes = subject.world.names(Kind::StorageClass).filter(|classes| !classes.contains(class))?;
    // Volumes that are made by hand may have a class that is only a name.
    let volumes = subject.world.all::<PersistentVolume>(Kind::PersistentVolume);
    if volumes
        .iter()
        .flatten()
        .any(|it| it.spec.as_ref().is_some_and(|it| it.storage_class_name.as_deref() == Some(class)))
    {
        return None;
    }
    let classes: Vec<_> = classes.starting_with("").collect();

    let missing = format!("Claim {name} asks for StorageClass {class}, which does not exist");
    let make_anew = |class: &str| match exists {
        true => format!(
            "Delete claim {name}, which holds no data yet, and create it again with {class}: a claim's class cannot be edited."
        ),
        false => format!("Give claim {name} {class}."),
    };
    let (finding, remedy) = match names::misspellings(class, classes.clone()) {
        Closest::One(near) => (format!("{missing}; {near} does."), make_anew(&format!("storageClassName: {near}"))),
        _ if classes.is_empty() => (
            format!("{missing}, and nor does any other."),
            format!("Install a provisioner with a class {class}, or create a PersistentVolume of that class."),
        ),
        _ => (format!("{missing}. The cluster has {}.", names::list(classes)), make_anew("one of those")),
    };
    let place = Place { field: spec.field.at("storageClassName"), ..spec };
    let mistake = Mistake::new(place, finding, remedy).predicting([Symptom::UnboundClaim]);
    Some(match volumes {
        None if subject.world.proves_absence() => {
            mistake.only_if(&format!("no PersistentVolume has the class {class}"))
        }
        _ => mistake.proven_if(subject.world.proves_absence()),
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let asking = |class: &str| {
        let data = object("v1", "PersistentVolumeClaim", "data", json!({"spec": {"storageClassName": class}}));
        let web = on_a_volume(claim("data"), "/data")
            .beside([data, object("storage.k8s.io/v1", "StorageClass", "fast-ssd", json!({}))]);
        web.is_unschedulable("pod has unbound immediate PersistentVolumeClaims")
    };
    vec![
        asking("fast-sdd").says("fast-sdd, which does not exist; fast-ssd does"),
        asking("fast-ssd").never_says("not exist"),
    ]
}
