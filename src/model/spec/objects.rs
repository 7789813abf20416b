//! The objects around a pod.

use std::collections::BTreeMap;

use kube::core::ObjectMeta;

use super::{PodSpec, PodTemplate, Port};

api_types! {
    /// Any object, for its labels and who writes it.
    AnyObject {
        metadata: ObjectMeta,
    }
    ConfigMap {
        metadata: ObjectMeta,
        /// A value that is too long to keep is `None`.
        data: BTreeMap<String, Option<String>>,
        binary_data: BTreeMap<String, Option<String>>,
        immutable: bool,
    }
    ServiceObject {
        metadata: ObjectMeta,
        spec: ServiceSpec,
    }
    ServiceSpec {
        #[serde(rename = "clusterIP")]
        cluster_ip: String,
        external_name: String,
        ports: Vec<ServicePort>,
    }
    ServicePort {
        name: String,
        port: u16,
        target_port: Option<Port>,
    }
    /// Any controller that has a pod template.
    Controller {
        spec: ControllerSpec,
    }
    ControllerSpec {
        template: Option<PodTemplate>,
        job_template: Option<Box<Controller>>,
    }
}

impl ConfigMap {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn keys(&self) -> Vec<&str> {
        self.data.keys().chain(self.binary_data.keys()).map(String::as_str).collect()
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.data.get(key)?.as_deref()
    }

    pub fn is_blank(&self, key: &str) -> bool {
        self.value(key).is_some_and(|value| value.trim().is_empty())
    }
}

impl ServiceSpec {
    pub fn is_headless(&self) -> bool {
        self.cluster_ip == "None"
    }

    /// The one of this number, or without a number the only one.
    pub fn port(&self, number: Option<u16>) -> Option<&ServicePort> {
        match (number, &self.ports[..]) {
            (None, [only]) => Some(only),
            _ => self.ports.iter().find(|entry| Some(entry.port) == number),
        }
    }
}

impl ServicePort {
    pub fn target(&self) -> Port {
        self.target_port.clone().unwrap_or(Port::Number(self.port))
    }
}

impl ControllerSpec {
    pub fn pod_spec(&self) -> Option<&PodSpec> {
        let own = self.job_template.as_ref().map_or(self, |job| &job.spec);
        Some(&own.template.as_ref()?.spec)
    }
}
