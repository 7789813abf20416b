//! What to say of an object that the pod names, and that does not exist.

use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};

use super::{
    Subject,
    names::{self, Closest},
};
use crate::{
    api::FixKind,
    cluster::Kind,
    diagnose::{edit::Edit, review::Mistake, symptoms::Symptom, world::Lookup},
    model::{
        Field,
        spec::{ConfigMap, Controller, PodSpec},
    },
};

impl<'a> Subject<'a> {
    /// Checks one reference. `with_near` gets the one name that comes close, and may turn it down.
    pub fn missing_object<T>(
        &self,
        (kind, name): (Kind, &str),
        lookup: Lookup<T>,
        field: &Field,
        with_near: impl FnOnce(&'a str) -> Option<Mistake>,
    ) -> Option<Mistake> {
        let symptom = Symptom::Absent(kind.into(), name.into());
        let is_reported = self.symptoms.has(&symptom);
        if matches!(lookup, Lookup::Found(_)) || matches!(lookup, Lookup::Unknown) && !is_reported {
            return None;
        }
        let namespace = self.world.namespace;
        let create = format!("Create {kind} {name} in namespace {namespace}");
        let mistake = match self.world.names(kind).map(|all| (all, self.closest(name, all, |_| true))) {
            None => Some(Mistake::new(
                field.clone(),
                format!("The other {kind}s could not be seen, so the name may be misspelt."),
                format!(
                    "{create}, unless one of these is meant:\nkubectl get {} -n {namespace}",
                    kind.resource().plural
                ),
            )),
            Some((_, Closest::One(near))) => with_near(near),
            Some((_, Closest::Several(near))) => one_of(field, kind, name, &near),
            Some((all, Closest::None)) => one_of(field, kind, name, &names::variants(name, all.starting_with(name))),
        };
        let mistake = mistake.unwrap_or_else(|| Mistake::new(field.clone(), "", format!("{create}.")));
        let mistake = mistake.given(format!("It needs {kind} {name}, which does not exist."));
        Some(mistake.proven_if(is_reported || self.world.proves_absence()).predicting([symptom]))
    }

    /// Each claim, with the field that names it. A pod that has a node has got its claims.
    pub fn awaited_claims(&self) -> Option<Vec<(&'a str, Field)>> {
        let spec = self.failed.pod.is_none_or(|pod| pod.node.is_none()).then(|| self.spec())??;
        let mut claims: Vec<_> = spec.uses().into_iter().filter(|it| it.kind == "PersistentVolumeClaim").collect();
        // A StatefulSet puts the claims that it makes itself in the place of the volumes that have their names.
        let workload = &self.failed.workload.object;
        if self.failed.pod.is_none() && workload.kind == "StatefulSet" {
            let own =
                &self.world.get_in::<Controller>(self.world.namespace, workload).found()?.spec.volume_claim_templates;
            let replaced: Vec<_> = own.iter().filter_map(|it| spec.volume(it.metadata.name.as_deref()?)).collect();
            claims.retain(|claim| replaced.iter().all(|volume| !claim.field.0.starts_with(&volume.field().0)));
        }
        Some(claims.into_iter().map(|it| (&*it.source.name, it.field)).collect())
    }

    /// The volume that this claim is bound to.
    pub fn volume_behind(&self, claim: &str) -> Option<&'a PersistentVolume> {
        let claim = self.world.get::<PersistentVolumeClaim>(Kind::PersistentVolumeClaim, claim).found()?;
        self.world.get(Kind::PersistentVolume, claim.spec.as_ref()?.volume_name.as_deref()?).found()
    }

    /// The revision before named another object in the same place.
    pub fn renamed_by_the_rollout(&self, kind: &str, name: &str) -> Option<Mistake> {
        let rollout = self.since_it_ran_well()?;
        let names_in = |spec: &PodSpec| {
            spec.uses().iter().filter(|it| it.kind == kind).map(|it| it.source.name.clone()).collect::<Vec<_>>()
        };
        let (before, now) = (names_in(rollout.spec_before), names_in(rollout.spec_now));
        let mut changed = before.iter().zip(&now).filter(|(before, now)| before != now);
        let (old, _) = changed.next().filter(|(_, new)| *new == name && before.len() == now.len())?;
        let is_gone = || matches!(self.world.get::<ConfigMap>(Kind::ConfigMap, old), Lookup::Absent);
        if changed.any(|(other, new)| other != old || new != name) || kind == "ConfigMap" && is_gone() {
            return None;
        }
        let finding = format!("Revision {} used {kind} {old}.", rollout.from.number);
        // A new name may be meant, and its object only be late.
        if !names::is_surely_a_slip(old, name) {
            let remedy = format!("Create {kind} {name}, or go back to {old}.");
            return Some(Mistake::new(self.fields_naming(kind, name).first()?.clone(), finding, remedy));
        }
        self.referring_to(kind, name, old, finding)
    }

    pub fn referring_to(&self, kind: &str, from: &str, to: &str, finding: String) -> Option<Mistake> {
        let fields = self.fields_naming(kind, from);
        let mistake =
            Mistake::new(fields.first()?.clone(), finding, format!("Refer to {kind} {to} instead of {from}."));
        Some(mistake.with_fix(FixKind::Exact, Edit::from_iter(fields.into_iter().map(|field| Edit::set(field, to)))))
    }

    fn fields_naming(&self, kind: &str, name: &str) -> Vec<Field> {
        let uses = self.spec().into_iter().flat_map(PodSpec::uses);
        uses.filter(|it| it.kind == kind && it.source.name == name).map(|it| it.field).collect()
    }
}

/// Names the candidates, none of which is sure enough for a fix.
pub fn one_of(field: &Field, kind: Kind, name: &str, candidates: &[&str]) -> Option<Mistake> {
    let (finding, choice) = match candidates {
        [] => return None,
        [near] => (
            format!("is a {kind} {near}"),
            format!("{near} if that is meant, and is not another stage's or workload's"),
        ),
        _ => (format!("are {kind}s {}", names::list(candidates)), "the one that is meant".into()),
    };
    Some(Mistake::new(
        field.clone(),
        format!("There {finding}."),
        format!("Create {kind} {name}, or refer to {choice}."),
    ))
}
