//! A route to a Service of another namespace, which no ReferenceGrant there allows.

use std::collections::BTreeMap;

use super::prelude::*;

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    let route = resource.as_a_route()?;
    let (this, own) = (&route.this, &route.namespace);
    let check = |backend: &RouteBackend| {
        let RouteBackend { namespace, service, .. } = backend;
        let has =
            |entry: &BTreeMap<String, String>, key: &str, value: &str| entry.get(key).is_some_and(|it| it == value);
        let allows = |grant: &&ReferenceGrant| {
            grant.spec.from.iter().any(|it| has(it, "kind", &this.kind) && has(it, "namespace", own))
                && grant
                    .spec
                    .to
                    .iter()
                    .any(|it| has(it, "kind", "Service") && (!it.contains_key("name") || has(it, "name", service)))
        };
        let grants = resource.world.all_in::<ReferenceGrant>(Kind::ReferenceGrant, namespace.clone())?;
        let mistake = Mistake::new(
            resource.place(backend.field().at("namespace")),
            format!(
                "{this} leads to Service {service} in namespace {namespace}, and no ReferenceGrant there allows that."
            ),
            format!(
                "If its owners agree, create a ReferenceGrant in {namespace}, from kind {} in {own} to that Service.",
                this.kind
            ),
        );
        (!grants.iter().any(allows)).then(|| mistake.proven_if(resource.world.proves_absence()))
    };
    let foreign = route.backends.iter().filter(|backend| backend.namespace != *own);
    Some(foreign.filter(|_| !is_of_a_mesh(resource)).filter_map(check).collect())
}

/// A route whose parents are Services needs no grant.
fn is_of_a_mesh(route: &Resource) -> bool {
    let json = route.world.json(route.this).unwrap_or_default();
    json["spec"]["parentRefs"].as_array().is_some_and(|parents| parents.iter().all(|it| it["kind"] == "Service"))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let granted_to = |namespace: &str, parent: &str| {
        let rules = json!({"from": [{"kind": "HTTPRoute", "namespace": namespace}], "to": [{"kind": "Service"}]});
        let fields = json!({"metadata": {"namespace": "stock"}, "spec": rules});
        let grant = object(Kind::ReferenceGrant.api_version(), "ReferenceGrant", "routes", fields);
        let route =
            spec(http_route(json!({"namespace": "stock"})), json!({"parentRefs": [{"kind": parent, "name": "web"}]}));
        serving().beside([grant, route]).is_healthy().asking_for("HTTPRoute/shop")
    };
    vec![
        granted_to("other", "Service").never_says("ReferenceGrant"),
        granted_to("other", "Gateway").says("no ReferenceGrant there"),
        granted_to("shop", "Gateway").never_says("ReferenceGrant"),
    ]
}
