//! The kinds of object that poddiag reads. Secret is never one of them.

use kube::core::{ApiResource, GroupVersionKind};
use strum::{Display, EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::model::Reference;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum Kind {
    Namespace,
    Node,
    Deployment,
    ReplicaSet,
    StatefulSet,
    DaemonSet,
    Job,
    CronJob,
    Pod,
    Event,
    Service,
    EndpointSlice,
    #[strum(serialize = "DiagnosisPolicy")]
    Policy,
    #[strum(serialize = "PodFailureDiagnosis")]
    Diagnosis,
    ControllerRevision,
    ConfigMap,
    ServiceAccount,
    PersistentVolumeClaim,
    PersistentVolume,
    StorageClass,
    ResourceQuota,
    Role,
    RoleBinding,
    NetworkPolicy,
    Ingress,
    IngressClass,
    #[strum(serialize = "HTTPRoute")]
    HttpRoute,
    #[strum(serialize = "GRPCRoute")]
    GrpcRoute,
    Gateway,
    ReferenceGrant,
    PodDisruptionBudget,
    HorizontalPodAutoscaler,
    ValidatingWebhookConfiguration,
    MutatingWebhookConfiguration,
    #[strum(serialize = "APIService")]
    ApiService,
}

impl Kind {
    /// `None` for any other kind. Other projects have kinds of the same names, such as a Knative Service.
    pub fn of(object: &Reference) -> Option<Self> {
        object.kind.parse().ok().filter(|kind: &Self| object.api_version == kind.api_version())
    }

    /// By any name that kubectl takes for it, without its group.
    pub fn called(word: &str) -> Option<Self> {
        use Kind::*;
        Some(match word {
            "po" => Pod,
            "deploy" => Deployment,
            "rs" => ReplicaSet,
            "sts" => StatefulSet,
            "ds" => DaemonSet,
            "cj" => CronJob,
            "svc" => Service,
            "ns" => Namespace,
            "no" => Node,
            "ing" => Ingress,
            "pvc" => PersistentVolumeClaim,
            "pv" => PersistentVolume,
            "pdb" => PodDisruptionBudget,
            "hpa" => HorizontalPodAutoscaler,
            _ => word.parse().ok().or_else(|| Self::iter().find(|kind| kind.resource().plural == word))?,
        })
    }

    pub fn api_version(self) -> &'static str {
        use Kind::*;
        match self {
            Namespace | Node | Pod | Event | Service | ConfigMap | ServiceAccount => "v1",
            PersistentVolumeClaim | PersistentVolume | ResourceQuota => "v1",
            Deployment | ReplicaSet | StatefulSet | DaemonSet | ControllerRevision => "apps/v1",
            Job | CronJob => "batch/v1",
            EndpointSlice => "discovery.k8s.io/v1",
            NetworkPolicy | Ingress | IngressClass => "networking.k8s.io/v1",
            HttpRoute | GrpcRoute | Gateway => "gateway.networking.k8s.io/v1",
            ReferenceGrant => "gateway.networking.k8s.io/v1beta1",
            PodDisruptionBudget => "policy/v1",
            HorizontalPodAutoscaler => "autoscaling/v2",
            ValidatingWebhookConfiguration | MutatingWebhookConfiguration => "admissionregistration.k8s.io/v1",
            ApiService => "apiregistration.k8s.io/v1",
            StorageClass => "storage.k8s.io/v1",
            Role | RoleBinding => "rbac.authorization.k8s.io/v1",
            Policy | Diagnosis => "poddiag.dev/v1alpha1",
        }
    }

    pub fn resource(self) -> ApiResource {
        if self == Self::Diagnosis {
            return ApiResource::erase::<crate::api::PodFailureDiagnosis>(&());
        }
        let (group, version) = self.api_version().rsplit_once('/').unwrap_or(("", "v1"));
        ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, self.into()))
    }

    pub fn named(self, name: &str) -> Reference {
        Reference::new(self.api_version(), self.into(), name)
    }

    /// Whether all of its kind are kept in the cache. The others are read only when a check asks.
    pub fn is_cached(self) -> bool {
        use Kind::*;
        let is_of_the_core = matches!(self, Namespace | Node | Pod | Event | Service | EndpointSlice);
        is_of_the_core || self.is_owner() || self.is_ours() || self.is_a_route()
    }

    /// Whether a command lists all of its kind, and checks each by itself.
    pub fn is_checked(self) -> bool {
        use Kind::*;
        let can_be_stuck =
            matches!(self, PodDisruptionBudget | HorizontalPodAutoscaler | PersistentVolumeClaim | ResourceQuota);
        let is_a_workload = self.is_owner() && self != ReplicaSet;
        is_a_workload
            || can_be_stuck
            || self.is_a_route()
            || self.extends_the_api()
            || matches!(self, Service | Gateway)
    }

    /// Whether it leads requests from outside to Services.
    pub fn leads_requests(self) -> bool {
        self == Self::Service || self.is_a_route()
    }

    pub fn is_a_route(self) -> bool {
        matches!(self, Self::Ingress | Self::HttpRoute | Self::GrpcRoute)
    }

    /// Whether it has the API server call a Service.
    pub fn extends_the_api(self) -> bool {
        matches!(self, Self::ValidatingWebhookConfiguration | Self::MutatingWebhookConfiguration | Self::ApiService)
    }

    pub fn is_namespaced(self) -> bool {
        use Kind::*;
        !matches!(self, Namespace | Node | PersistentVolume | StorageClass | IngressClass) && !self.extends_the_api()
    }

    /// Whether it needs one of our CRDs.
    pub fn is_ours(self) -> bool {
        matches!(self, Self::Policy | Self::Diagnosis)
    }

    /// Whether it is a controller of pods.
    pub fn is_owner(self) -> bool {
        use Kind::*;
        matches!(self, Deployment | ReplicaSet | StatefulSet | DaemonSet | Job | CronJob)
    }
}
