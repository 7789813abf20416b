//! A claim that does not exist. A pod that is given another claim writes over its data, so there is never a fix.

use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let check = |(name, field): (&str, Field)| {
        let with_near = |near| {
            let (finding, remedy) = match subject.shares(Kind::PersistentVolumeClaim, near) {
                Some(shared) => {
                    (format!(", but it {shared}"), "Two workloads that write to one claim can destroy its data".into())
                }
                None => (
                    String::new(),
                    format!("Refer to {near} only if the data in it is this workload's: it will write there"),
                ),
            };
            Some(Mistake::new(
                field.clone(),
                format!("There is a claim {near}{finding}."),
                format!("Create claim {name}. {remedy}."),
            ))
        };
        let lookup = subject.world.get::<PersistentVolumeClaim>(Kind::PersistentVolumeClaim, name);
        subject.missing_object((Kind::PersistentVolumeClaim, name), lookup, &field, with_near)
    };
    Some(subject.awaited_claims()?.into_iter().filter_map(check).collect())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let web =
        on_a_volume(claim("upload"), "/data").beside([object("v1", "PersistentVolumeClaim", "uploads", json!({}))]);
    let beside = |other| web.clone().beside(other).is_unschedulable("persistentvolumeclaim \"upload\" not found");
    let volumes = json!({"volumes": [claim("uploads")]});
    vec![
        beside(None).says("Refer to uploads only if the data in it"),
        beside(Some(deployment("stopped", &volumes))).says("used by Deployment/stopped"),
        beside(Some(spec(pod("db", "x"), volumes))).says("also used by Deployment/db"),
    ]
}
