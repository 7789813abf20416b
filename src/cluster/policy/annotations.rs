//! The `poddiag.dev/` annotations of a pod.

use super::{Faults, parse_cause, parse_exit_code, parse_runbook};
use crate::{
    cause::{Cause, catalogue},
    model::Labels,
};

#[derive(Default)]
pub struct Annotations {
    pub(super) exit_codes: Vec<(i32, Cause)>,
    pub(super) ignores_all: bool,
    pub(super) ignored: Vec<Cause>,
    pub(super) ignored_checks: Vec<&'static str>,
    pub(super) runbook: Option<String>,
    pub faults: Faults,
}

impl Annotations {
    pub fn parse(notes: &Labels) -> Self {
        let mut parsed = Self::default();
        for (key, value) in notes.iter() {
            let Some(name) = key.strip_prefix("poddiag.dev/") else { continue };
            let items = value.split([',', ';', '\n']).map(str::trim).filter(|item| !item.is_empty());
            match name {
                "exit-codes" => {
                    parsed.exit_codes = items.filter_map(|item| parsed.faults.check(key, exit_code(item))).collect()
                }
                "ignore" => match value.trim().to_lowercase().as_str() {
                    "true" | "yes" | "all" | "*" => parsed.ignores_all = true,
                    "false" | "no" => {}
                    _ => {
                        // No cause has a hyphen in its name, and every check has.
                        let (checks, causes): (Vec<_>, Vec<_>) = items.partition(|item| item.contains('-'));
                        let faults = &mut parsed.faults;
                        parsed.ignored =
                            causes.into_iter().filter_map(|it| faults.check(key, parse_cause(it))).collect();
                        parsed.ignored_checks =
                            checks.into_iter().filter_map(|it| faults.check(key, catalogue::check_named(it))).collect();
                    }
                },
                "runbook" => parsed.runbook = parsed.faults.check(key, parse_runbook(value)),
                _ => drop(
                    parsed.faults.check::<()>(key, Err("poddiag knows only exit-codes, ignore and runbook".into())),
                ),
            }
        }
        parsed
    }
}

fn exit_code(item: &str) -> Result<(i32, Cause), String> {
    let (code, cause) = item.split_once('=').ok_or_else(|| format!("{item:?} is not of the form 70=ConfigError"))?;
    Ok((parse_exit_code(code)?, parse_cause(cause)?))
}
