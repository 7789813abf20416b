//! A container's probes, and what each has got.

use serde::Serialize;

use super::Subject;
use crate::{
    api::FixKind,
    diagnose::{
        classify::ProbeKind,
        edit::Edit,
        gather,
        review::Mistake,
        symptoms::{ProbeAnswer, Symptom},
    },
    model::{
        Event, Field,
        spec::{ContainerSpec, Handler, PodSpec, ProbeSpec},
    },
};

#[derive(Clone, Copy)]
pub struct ProbeInSpec<'a> {
    pub kind: ProbeKind,
    pub spec: &'a ProbeSpec,
    pub container: &'a ContainerSpec,
    pod: &'a PodSpec,
}

impl<'a> ProbeInSpec<'a> {
    pub fn all_of(pod: &'a PodSpec, container: &'a ContainerSpec) -> impl Iterator<Item = Self> {
        let probes = [
            (ProbeKind::Startup, &container.startup_probe),
            (ProbeKind::Liveness, &container.liveness_probe),
            (ProbeKind::Readiness, &container.readiness_probe),
        ];
        probes.into_iter().filter_map(move |(kind, spec)| Some(Self { kind, spec: spec.as_ref()?, container, pod }))
    }

    pub fn others(self) -> impl Iterator<Item = Self> {
        Self::all_of(self.pod, self.container).filter(move |other| other.kind != self.kind)
    }

    pub fn field(&self) -> Field {
        self.pod.field_of(self.container).key(&format!("{}Probe", self.kind))
    }

    pub fn port(&self) -> Option<u16> {
        self.container.port_of(self.spec)
    }

    /// Whether its container declares the port, or another probe asks the same one.
    pub fn has_a_port_of_its_own(&self) -> bool {
        let is_declared = self.port().is_some_and(|port| self.container.declared_ports().contains(&port));
        is_declared || self.others().any(|other| other.port() == self.port())
    }

    /// Changes one field of its handler, and of any other probe that has the same mistake on the same port.
    pub fn changing<T: PartialEq + ToString + Serialize>(
        self,
        finding: &str,
        key: &str,
        read: impl Fn(&Handler) -> Option<T>,
        to: T,
    ) -> Option<Mistake> {
        let field = |probe: Self| Some(probe.field().at(probe.spec.handler()?.0).at(key));
        let value = |probe: &Self| read(probe.spec.handler()?.1);
        let (kind, from) = (self.kind, value(&self)?);
        let has_the_field = |other: &Self| key == "port" || other.spec.http_get.is_some();
        let alike = self.others().filter(has_the_field);
        let alike = alike.filter(|other| value(other).as_ref() == Some(&from) && other.port() == self.port());
        let edit: Edit = [self].into_iter().chain(alike).filter_map(field).map(|it| Edit::set(it, &to)).collect();
        let remedy = format!("Change the {key} of the {kind}Probe from {} to {}.", from.to_string(), to.to_string());
        (from != to).then_some(Mistake::new(field(self)?, finding, remedy).with_fix(FixKind::Exact, edit))
    }
}

impl<'a> Subject<'a> {
    /// The failing probe, if it got this answer. Istio rewrites a probe, so that the pod no longer shows it.
    pub fn probe_that_got(&self, symptom: &Symptom, wanted: &ProbeAnswer) -> Option<ProbeInSpec<'a>> {
        let Symptom::Probe(kind, answer) = symptom else { return None };
        if answer != wanted || kind.of(self.failed.container?)?.is_relayed {
            return None;
        }
        ProbeInSpec::all_of(self.spec()?, self.container()?).find(|probe| probe.kind == *kind)
    }

    /// What one probe of the failing container has reported.
    pub fn failures_of(&self, probe: &ProbeInSpec) -> Vec<&'a Event> {
        let Some(pod) = self.failed.pod else { return Vec::new() };
        let mut events = gather::events_about(self.world.cluster, pod.key(), pod.id, pod.created);
        events.retain(|event| {
            event.message.starts_with(probe.kind.heading())
                && event.container.as_ref().is_none_or(|it| *it == self.name())
        });
        events
    }

    /// Whether it fails no more often than any probe may while a program starts or stops.
    pub fn mostly_passes(&self, probe: &ProbeInSpec) -> bool {
        self.failures_of(probe).iter().all(|event| event.count <= 2)
    }

    /// Whether the container lived long enough for this probe to be tried.
    pub fn has_tried(&self, probe: &ProbeInSpec) -> bool {
        self.failed.lived().is_none_or(|lived| probe.spec.initial_delay_seconds < lived)
    }
}
