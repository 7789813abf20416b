//! kubectl's flags for finding a cluster.

use std::path::PathBuf;

use kube::{Client, Config, api::ListParams};

use crate::{
    cluster::{Kind, Source},
    error::Error,
    k8s::{
        self,
        connection::{client_for, load_config, reach},
    },
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// The kubeconfig file [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// The namespace; `run` takes several [default: all for `run`, else the context's]
    #[arg(short, long, global = true, value_name = "NAME", value_delimiter = ',')]
    pub namespace: Vec<String>,
    /// All namespaces
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// The namespace whose policies may apply to other namespaces
    #[arg(long, global = true, value_name = "NAME", env = "PODDIAG_NAMESPACE", default_value = "poddiag")]
    pub operator_namespace: String,
}

/// Where a command looks.
pub struct Reach {
    /// Absent for all.
    pub namespace: Option<String>,
    /// Whether it has one namespace only for lack of rights.
    pub is_narrowed: bool,
}

impl Connection {
    pub fn one_namespace(&self) -> Result<Option<String>, Error> {
        match &self.namespace[..] {
            [_, _, ..] => Err(Error::Usage("this command takes one namespace".into())),
            chosen => Ok(chosen.first().cloned()),
        }
    }

    /// For a command that looks everywhere unless -n is given. Whoever may not list all pods gets the context's namespace.
    pub async fn widest_namespace(&self, client: &Client, of_the_context: String) -> Result<Reach, Error> {
        let chosen = self.one_namespace()?.filter(|_| !self.all_namespaces);
        if chosen.is_some() || self.all_namespaces {
            return Ok(Reach { namespace: chosen, is_narrowed: false });
        }
        let (pods, only_one) = (k8s::api_of(client, &Source::new(Kind::Pod, None)), ListParams::default().limit(1));
        let is_forbidden = k8s::within(k8s::TIMEOUT, pods.list(&only_one)).await.is_err_and(|it| it.code == Some(403));
        Ok(Reach { namespace: is_forbidden.then_some(of_the_context), is_narrowed: is_forbidden })
    }

    /// For a command that runs for long, during which the current context may be switched.
    pub fn with_its_context_named(&self) -> Self {
        let given = self.context.clone().filter(|name| !name.is_empty());
        let context = given.or_else(|| k8s::connection::current_context(self.kubeconfig.as_deref()));
        // Files often have contexts of the same name.
        let is_chosen = self.kubeconfig.is_some() || std::env::var_os("KUBECONFIG").is_some();
        let only_file = if let [file] = &self.kubeconfig_files()[..] {
            file.canonicalize().ok().filter(|_| is_chosen)
        } else {
            None
        };
        Self {
            kubeconfig: only_file.filter(|it| it.is_file() && context.is_some()).or(self.kubeconfig.clone()),
            context,
            ..self.clone()
        }
    }

    pub fn kubeconfig_files(&self) -> Vec<PathBuf> {
        k8s::connection::kubeconfig_paths(self.kubeconfig.as_deref())
    }

    /// The flags that lead another command to the same cluster, each after a space.
    pub fn flags(&self) -> String {
        let path = self.kubeconfig.as_ref().map(|path| super::shell_word(&path.to_string_lossy()));
        path.map(|path| format!(" --kubeconfig {path}")).unwrap_or_default() + &self.context_flag()
    }

    /// For text that is read on another machine, where the path of a file means nothing.
    pub fn context_flag(&self) -> String {
        self.context.as_ref().map(|name| format!(" --context {}", super::shell_word(name))).unwrap_or_default()
    }

    /// A client that has reached the cluster, and the context's namespace.
    pub async fn client(&self) -> Result<(Client, String), Error> {
        let config = self.config().await?;
        let server = config.cluster_url.to_string();
        let namespace = config.default_namespace.clone();
        let client = client_for(config)?;
        reach(&client, &server).await?;
        Ok((client, namespace))
    }

    pub async fn config(&self) -> Result<Config, Error> {
        load_config(self.kubeconfig.as_deref(), self.context.as_deref()).await
    }
}
