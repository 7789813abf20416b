//! A quota that has no room for another Service or claim. What it has refused leaves no trace in the cluster.

use super::prelude::*;

pub const CHECK: Check = Check::Resource(find);

fn find(resource: &Resource) -> Option<Vec<Mistake>> {
    let (world, name) = (resource.world, &*resource.this.name);
    resource.kind.filter(|kind| *kind == Kind::ResourceQuota)?;
    let of_one = |counted: &str| {
        let (_, hard) = world.used_up_quota(counted).filter(|(quota, _)| *quota == name)?;
        let place = resource.place(Field::of("spec.hard").key(counted));
        let finding = format!("Quota {name} allows {hard} of {counted}, and all of that is used.");
        let remedy = format!("Raise {counted} in quota {name}, or delete what is not needed.");
        let Some((server, caller)) = (counted == "services").then(|| called_without_a_service(resource)).flatten()
        else {
            return Some(Mistake::new(place, finding, remedy).only_if("another is needed"));
        };
        let (service, concerns) = (&server.this.name, [server.key(), caller.key()]);
        let finding = format!("{} calls {service}, and {} has no Service. {finding}", caller.this, server.this);
        Some(
            Mistake::new(place, finding, format!("{remedy} Then apply Service {service} again."))
                .proven()
                .concerning(concerns),
        )
    };
    Some(["services", "persistentvolumeclaims", "requests.storage"].into_iter().filter_map(of_one).collect())
}

/// A Deployment with a port and no Service, and one whose settings have its name.
fn called_without_a_service<'a>(resource: &Resource<'a>) -> Option<(&'a Owner, &'a Owner)> {
    let (world, cluster) = (resource.world, resource.world.cluster);
    let with_its_spec = |name: &str| {
        let owner = cluster.owner(Kind::Deployment.named(name).key(world.namespace))?;
        Some((owner, world.get::<Controller>(Kind::Deployment, name).found()?.spec.pod_spec()?))
    };
    let all: Vec<_> = world.names(Kind::Deployment)?.starting_with("").filter_map(with_its_spec).collect();
    let mut servers = all.iter().filter(|(server, spec)| {
        let has_a_port = spec.containers.iter().any(|container| !container.ports.is_empty());
        has_a_port
            && way::is_cut_off(cluster, server)
            && cluster.services.get(world.namespace, &server.this.name).is_none()
    });
    servers.find_map(|(server, _)| {
        let (caller, _) = all
            .iter()
            .find(|(caller, spec)| caller.this != server.this && calls(world, spec, &server.this.name) == Some(true))?;
        Some((*server, *caller))
    })
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let [_, pod, workload] = server("stock", 80);
    let set =
        with(object("apps/v1", "ReplicaSet", "stock-aaaaa", json!({})), owned_by("apps/v1", "Deployment", "stock"));
    let calling = |host: &str, used: &str| {
        let quota = object(
            "v1",
            "ResourceQuota",
            "counts",
            json!({"status": {"hard": {"services": "1"}, "used": {"services": used}}}),
        );
        setting(&[("STOCK_HOST", host)])
            .beside(server("db", 5432))
            .beside([pod.clone(), set.clone(), workload.clone(), quota])
            .is_healthy()
    };
    vec![
        calling("stock", "1").says("Deployment/web calls stock").says("apply Service stock again"),
        calling("stock", "0").never_says("Quota"),
        calling("stock.example.com", "1").never_says("Quota"),
        calling("other", "1").never_says("Quota"),
        calling("other", "1").asking_for("ResourceQuota/counts").says("all of that is used"),
    ]
}
