//! Leads the commands in an answer to the cluster that the answer is about, which need not be the shell's.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::sections::{Form, Section};

/// A log that shows a command stays as it is.
pub fn led_to_the_cluster(section: &Section, flags: &str) -> Section {
    let lead = |line: &String| if section.form == Form::Commands { with_flags(line, flags) } else { line.clone() };
    Section { lines: section.lines.iter().map(lead).collect(), ..*section }
}

/// Each of the `flags` follows a space.
pub fn with_flags(commands: &str, flags: &str) -> String {
    if flags.is_empty() {
        return commands.into();
    }
    static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(^ *(?:time )?|[|&;] |\$\()(kubectl|poddiag|helm|flux) ").expect("the pattern is valid")
    });
    let add = |found: &Captures| {
        let flags = if &found[2] == "helm" { flags.replace(" --context ", " --kube-context ") } else { flags.into() };
        format!("{}{}{flags} ", &found[1], &found[2])
    };
    PROGRAM.replace_all(commands, add).into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_command_is_led_to_the_cluster_that_was_asked() {
        assert_eq!(
            super::with_flags(
                "kubectl get cm/kubectl -o yaml | kubectl apply -f -\nhelm rollback shop",
                " --context eu"
            ),
            "kubectl --context eu get cm/kubectl -o yaml | kubectl --context eu apply -f -\nhelm --kube-context eu rollback shop"
        );
        assert_eq!(super::with_flags("time kubectl get", " --context eu"), "time kubectl --context eu get");
    }
}
