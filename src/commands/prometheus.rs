//! The flags that name a Prometheus.

use std::path::PathBuf;

use http::{HeaderName, HeaderValue};

use crate::{
    api::DETAIL_BYTES,
    diagnose::usage::{Matchers, SeriesSource},
    error::Error,
    model::Name,
    pipeline::PrometheusSource,
    prometheus::{Address, Credentials, Limits, Prometheus, PrometheusSettings},
    text,
};

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Prometheus")]
pub struct PrometheusFlags {
    /// A server with Prometheus's query API: a URL, or service/NAMESPACE/NAME:PORT to go through the API server
    // clap would quote a value that it refuses, and this one may hold a password.
    #[arg(long, value_name = "URL", env = "PODDIAG_PROMETHEUS", hide_env_values = true)]
    prometheus: Option<String>,
    /// A file that holds a bearer token
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    prometheus_token_file: Option<PathBuf>,
    /// A file that holds USER:PASSWORD
    #[arg(long, value_name = "FILE", requires = "prometheus", conflicts_with = "prometheus_token_file")]
    prometheus_basic_auth_file: Option<PathBuf>,
    /// The CA to trust, in PEM [default: the system's]
    #[arg(long, value_name = "FILE", requires = "prometheus")]
    prometheus_ca_file: Option<PathBuf>,
    /// The tenant, for Mimir, Cortex or Thanos
    #[arg(long, value_name = "NAME", requires = "prometheus")]
    prometheus_tenant: Option<HeaderValue>,
    /// The header that names the tenant
    #[arg(long, value_name = "NAME", default_value = "X-Scope-OrgID", requires = "prometheus_tenant")]
    prometheus_tenant_header: HeaderName,
    /// A label that every series must have, such as cluster=prod. It can be repeated
    #[arg(long, value_name = "MATCHER", requires = "prometheus")]
    prometheus_label: Vec<Matchers>,
}

impl PrometheusFlags {
    fn address(&self) -> Result<Option<Address>, Error> {
        let given = self.prometheus.as_deref().filter(|text| !text.trim().is_empty());
        given.map(str::parse).transpose().map_err(|why| Error::Usage(format!("--prometheus: {why}")))
    }

    pub fn is_given(&self) -> bool {
        !matches!(self.address(), Ok(None))
    }

    pub fn needs_a_cluster(&self) -> bool {
        matches!(self.address(), Ok(Some(Address::Service { .. })))
    }

    pub fn connect(&self, cluster: Option<&kube::Client>, limits: Limits) -> Result<Option<Prometheus>, Error> {
        let Some(address) = self.address()? else { return Ok(None) };
        let token = self.prometheus_token_file.clone().map(Credentials::Token);
        let settings = PrometheusSettings {
            address,
            credentials: token.or(self.prometheus_basic_auth_file.clone().map(Credentials::Basic)),
            ca_file: self.prometheus_ca_file.clone(),
            tenant: self.prometheus_tenant.clone().map(|tenant| (self.prometheus_tenant_header.clone(), tenant)),
            matchers: self.prometheus_label.iter().cloned().fold(Matchers::default(), Matchers::and),
            limits,
        };
        Prometheus::new(settings, cluster).map(Some).map_err(Error::Usage)
    }
}

pub fn history(prometheus: &Prometheus, namespaces: Vec<Name>) -> PrometheusSource {
    let PrometheusSettings { address, matchers, .. } = prometheus.settings();
    let address = text::clip(&address.seen_from_outside().to_string(), DETAIL_BYTES);
    PrometheusSource { source: SeriesSource { address, matchers: matchers.clone() }, namespaces }
}
