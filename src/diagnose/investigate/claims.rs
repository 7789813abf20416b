//! A claim that does not exist, or that asks for a class that does not.

use super::{
    Mistake, Resource, Scene,
    json::Json,
    names::{self, Closest},
    references::one_of,
    sharing,
};

/// A pod that is given another claim writes over its data, so there is never a fix.
pub(super) fn missing_claim(scene: &Scene, name: &str) -> Option<Mistake> {
    let all = scene.objects.names(Resource::PersistentVolumeClaim)?;
    let closest = names::misspellings(name, all.clone());
    let Closest::One(near) = closest else { return one_of("claim", name, closest, all) };
    Some(match sharing::of_object(scene, Resource::PersistentVolumeClaim, near) {
        Some(shared) => Mistake::new(
            format!("There is a claim {near}, but it {shared}."),
            format!("Create claim {name}. Two workloads that write to one claim can destroy its data."),
        ),
        None => Mistake::new(
            format!("There is a claim {near}."),
            format!(
                "Create claim {name}. Refer to {near} only if the data in it is this workload's: it will write there."
            ),
        ),
    })
}

/// A claim's class cannot be changed, and making the claim anew is no fix to apply unseen.
pub(super) fn missing_class(scene: &Scene) -> Option<Mistake> {
    let classes = scene.objects.names(Resource::StorageClass)?;
    let claims = scene.failed.pod?.template.claims.iter().map(|volume| &volume.claim);
    let mut claims = claims.filter_map(|claim| scene.objects.get(Resource::PersistentVolumeClaim, claim));
    let (claim, class) = claims.find_map(|claim| {
        let class = claim["spec"]["storageClassName"].as_str().filter(|class| !class.is_empty())?;
        (claim["status"]["phase"] != "Bound" && !classes.contains(&class)).then_some((claim.name(), class))
    })?;
    let missing = format!("Claim {claim} asks for StorageClass {class}, which does not exist");
    let make_anew = |class: &str| {
        format!(
            "Delete claim {claim}, which holds no data yet, and create it again with {class}: a claim's class \
             cannot be edited."
        )
    };
    Some(match names::misspellings(class, classes.clone()) {
        Closest::One(near) => {
            Mistake::new(format!("{missing}; {near} does."), make_anew(&format!("storageClassName: {near}")))
        }
        _ if classes.is_empty() => Mistake::new(
            format!("{missing}, and nor does any other."),
            format!("Install a provisioner with a class {class}, or create a PersistentVolume of that class."),
        ),
        _ => Mistake::new(format!("{missing}. The cluster has {}.", names::list(classes)), make_anew("one of those")),
    })
}
