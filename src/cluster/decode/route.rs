//! An Ingress, an HTTPRoute or a GRPCRoute.

use super::{Kind, Meta};
use crate::model::{BackendPosition, Name, Route, RouteBackend, spec::Port};

/// The AWS controller takes a backend with this port's name from an annotation, and no such Service exists.
const FROM_AN_ANNOTATION: &str = "use-annotation";

wire_types! {
    pub struct WireRoute {
        metadata: Meta,
        spec: WireRouteSpec,
    }
    struct WireRouteSpec {
        default_backend: IngressBackend,
        rules: Vec<Rule>,
    }
    struct Rule {
        http: Http,
        backend_refs: Vec<BackendRef>,
    }
    struct Http {
        paths: Vec<Path>,
    }
    struct Path {
        backend: IngressBackend,
    }
    struct IngressBackend {
        service: Option<IngressService>,
    }
    struct IngressService {
        name: Name,
        port: IngressPort,
    }
    struct IngressPort {
        number: Option<u16>,
        name: Option<String>,
    }
    struct BackendRef {
        group: String,
        kind: Option<String>,
        namespace: Option<Name>,
        name: Name,
        port: Option<u16>,
        weight: Option<u32>,
    }
}

impl WireRoute {
    pub fn into_route(self, kind: Kind) -> Route {
        let namespace = self.metadata.namespace();
        let mut backends = Vec::from_iter(self.spec.default_backend.at(BackendPosition::Default, &namespace));
        for (rule, Rule { http, backend_refs }) in self.spec.rules.into_iter().enumerate() {
            for (index, path) in http.paths.into_iter().enumerate() {
                backends.extend(path.backend.at(BackendPosition::Path(rule, index), &namespace));
            }
            for (index, backend) in backend_refs.into_iter().enumerate() {
                backends.extend(backend.at(BackendPosition::BackendRef(rule, index), &namespace));
            }
        }
        // Such an Ingress answers by itself, and has a backend only because the API demands one.
        let mut annotations = self.metadata.annotations.iter().flat_map(|all| all.keys());
        if annotations.any(|key| key.ends_with("/permanent-redirect") || key.ends_with("/temporal-redirect")) {
            backends.clear();
        }
        Route { namespace, this: kind.named(&self.metadata.name), backends: backends.into() }
    }
}

impl IngressBackend {
    fn at(self, position: BackendPosition, namespace: &Name) -> Option<RouteBackend> {
        let service = self.service.filter(|it| it.port.name.as_deref() != Some(FROM_AN_ANNOTATION))?;
        let port = service.port.name.map(Port::Name).or(service.port.number.map(Port::Number));
        Some(RouteBackend { namespace: namespace.clone(), service: service.name, port, position })
    }
}

impl BackendRef {
    fn at(self, position: BackendPosition, own: &Name) -> Option<RouteBackend> {
        let is_a_service = self.group.is_empty() && self.kind.is_none_or(|kind| kind == "Service");
        let (namespace, port) = (self.namespace.unwrap_or_else(|| own.clone()), self.port.map(Port::Number));
        (is_a_service && self.weight != Some(0)).then_some(RouteBackend {
            namespace,
            service: self.name,
            port,
            position,
        })
    }
}
