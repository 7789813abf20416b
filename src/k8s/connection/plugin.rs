//! Runs the `exec` plugin of a kubeconfig's user.
//!
//! kube's own drops the token that comes with a certificate, tells every plugin that it may prompt, and quotes what a
//! failing one printed, credentials included.

use std::{
    io::{self, ErrorKind, IsTerminal},
    process::{Command, Stdio},
};

use jiff::Timestamp;
use kube::config::{ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::json;

use super::kubeconfig::given;

/// The `status` of an ExecCredential.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct PluginOutput {
    status: Credential,
}

/// It blocks for as long as the plugin runs, which may be while a person logs in.
pub fn run(plugin: &ExecConfig) -> Result<Credential, String> {
    let program = given(&plugin.command).ok_or("the kubeconfig's exec plugin has no command")?;
    ask(program, plugin).map_err(|why| format!("the kubeconfig logs in with the program {program}, which {why}"))
}

fn ask(program: &str, plugin: &ExecConfig) -> Result<Credential, String> {
    let is_interactive = is_interactive(plugin)?;
    let mut info =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if let Some(cluster) = &plugin.cluster {
        info["spec"]["cluster"] = json!(cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|it| Some((it.get("name")?, it.get("value")?)));

    let output = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", info.to_string())
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| why_not_started(plugin, &error))?;
    if !output.status.success() {
        return Err(format!("failed ({})", output.status));
    }
    credential_in(&output.stdout)
}

/// Without a terminal, standard input may be what `explain -f -` or a script around us is to read.
fn is_interactive(plugin: &ExecConfig) -> Result<bool, String> {
    match (&plugin.interactive_mode, io::stdin().is_terminal()) {
        (Some(ExecInteractiveMode::Never), _) => Ok(false),
        (Some(ExecInteractiveMode::Always), false) => {
            Err("has interactiveMode: Always, but standard input is not a terminal".into())
        }
        (_, has_a_terminal) => Ok(has_a_terminal),
    }
}

fn why_not_started(plugin: &ExecConfig, error: &io::Error) -> String {
    match (error.kind(), given(&plugin.install_hint)) {
        (ErrorKind::NotFound, Some(hint)) => format!("was not found.\n{}", hint.trim()),
        (ErrorKind::NotFound, None) => "was not found. Install it, or add its folder to PATH".into(),
        _ => format!("cannot be run: {error}"),
    }
}

/// kubectl takes YAML too. No error quotes the output.
fn credential_in(output: &[u8]) -> Result<Credential, String> {
    let PluginOutput { status } =
        serde_saphyr::from_slice(output).map_err(|_| "printed no ExecCredential with a status")?;
    match [&status.token, &status.client_certificate_data, &status.client_key_data].map(|it| given(it).is_some()) {
        [_, true, true] | [true, false, false] => Ok(status),
        [false, false, false] => Err("returned neither a token nor a certificate".into()),
        _ => Err("returned only one of a certificate and its key".into()),
    }
}
