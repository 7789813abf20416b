//! A field that the API server refuses. What needs no cluster is worked out here, which also names the place better.

use super::prelude::*;
use crate::diagnose::validation::{self, Invalid};

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    let (planned, this) = (resource.planned()?, resource.this);
    let mut invalid = resource.kind.map(|kind| validation::of(kind, &planned.written)).unwrap_or_default();
    if invalid.is_empty() {
        invalid.extend(planned.rejections_of(Rejected::Field).map(|rejection| Invalid {
            field: Field::read(&rejection.field, &planned.written),
            why: format!("{}.", rejection.message.trim_end_matches('.')),
            remedy: "Correct that field.".into(),
        }));
    }
    let of_one = |Invalid { field, why, remedy }| {
        let mistake = Mistake::new(resource.place(field), format!("The API server refuses {this}: {why}"), remedy);
        match why.contains("${") {
            true => mistake.only_if("nothing fills that variable in first, as Flux or envsubst does").worth_a_warning(),
            false => mistake.proven(),
        }
    };
    Some(invalid.into_iter().map(of_one).collect())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (written, app_at) =
        (|fields| app(json!({})).is_planned().written_with(fields), "spec.template.spec.containers[app]");
    let resources = |resources| written(json!({"resources": resources}));
    vec![
        resources(json!({"limits": {"memory": "${MEMORY}"}}))
            .asking_for("Deployment/web")
            .says("only if nothing fills that variable in"),
        written(json!({"env": [{"name": "PIN", "value": 4711}]}))
            .says("in quotes")
            .never_says("4711")
            .points_at(&format!("{app_at}.env[PIN].value")),
        written(json!({"ports": [{"containerPort": "80"}]}))
            .says("without quotes")
            .points_at(&format!("{app_at}.ports[0].containerPort")),
        resources(json!({"limits": {"memory": "512MB"}}))
            .says("Write 512Mi")
            .points_at(&format!("{app_at}.resources.limits.memory")),
        resources(json!({"limits": {"cpu": 0.5}, "requests": {"cpu": "600m"}})).says("600m is above its limit of 0.5"),
        resources(json!({"limits": {"cpu": 1, "memory": "1e9"}, "requests": {"cpu": "100m", "memory": ".5Gi"}}))
            .never_says("refuses"),
        written(json!({"volumeMounts": [{"name": "cache", "mountPath": "/c"}]})).says("no volume cache"),
        written(json!({}))
            .rejected(Rejected::Field, "spec.template.spec.containers[0].image", "Required value")
            .points_at(&format!("{app_at}.image")),
    ]
}
