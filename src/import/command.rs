//! The command at a shell prompt, which says what the lines after it are about.

use std::sync::LazyLock;

use regex::Regex;

use super::regex;

/// kubectl by its own name needs no prompt before it. An alias such as kc does.
static OF_KUBECTL: LazyLock<Regex> = LazyLock::new(|| {
    let (prompt, wrapper) =
        (r"(?:(?:\S[^\n]{0,120}?)?[$#%>❯»] *|➜ [^\n]{0,120}? )", r"(?:(?:sudo|microk8s|k3s|minikube) )*");
    let verbs = "get|describe|logs|events|top|apply|create|rollout|exec|delete|run|debug|config";
    regex(&format!(
        r"^(?:{prompt}?{wrapper}(?:kubectl(?:\.exe)?|oc|k)|{prompt}k\w{{1,6}}) +((?:-\S+ +(?:[^-\s]\S* +)??)*(?:{verbs})\b.*)"
    ))
});
static OF_ANOTHER: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:\[?[\w.-]+@[\w.-]+[: ][^$#]{0,100}[$#](?: |$)|PS [^>]{1,200}>|(?<bare>\$)(?: |$))(?<rest>.*)")
});
static END: LazyLock<Regex> = LazyLock::new(|| regex(r"\d?>|[|;&]"));

/// It is empty where there is none.
#[derive(Clone, Default)]
pub struct PastedCommand {
    /// kubectl's, or else the name of another program.
    pub verb: String,
    /// Such as `pod` and `web`, also where those are written as `pod/web`.
    pub words: Vec<String>,
    pub namespace: String,
    pub container: String,
    pub selector: String,
    pub is_of_the_previous_run: bool,
}

impl PastedCommand {
    pub fn is_of_kubectl(line: &str) -> bool {
        OF_KUBECTL.is_match(line)
    }

    pub fn at(line: &str) -> Option<Self> {
        Self::after(None, line)
    }

    /// yarn prints the script that it runs after a `$`, so within a log only a longer prompt is one.
    pub fn after(before: Option<&Self>, line: &str) -> Option<Self> {
        let line = line.trim_start();
        if let Some(found) = OF_KUBECTL.captures(line) {
            return Some(Self::of_kubectl(END.split(&found[1]).next()?));
        }
        let found = OF_ANOTHER.captures(line)?;
        let words: Vec<_> = found["rest"].split_whitespace().filter(|word| *word != "sudo").take(2).collect();
        let may_be_logged =
            found.name("bare").is_some() && !words.is_empty() && before.is_some_and(Self::may_print_a_log);
        // `docker logs` prints a file like any other, and names no pod.
        let verb = if words.get(1) == Some(&"logs") { "cat" } else { words.first().unwrap_or(&"") };
        (!may_be_logged).then(|| Self { verb: verb.into(), ..Self::default() })
    }

    fn of_kubectl(arguments: &str) -> Self {
        let (mut command, mut words) = (Self::default(), arguments.split_whitespace());
        while let Some(word) = words.next() {
            let (flag, attached) = word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default().to_owned();
            match flag {
                "-n" | "--namespace" => command.namespace = value(),
                "-c" | "--container" => command.container = value(),
                "-l" | "--selector" => command.selector = value(),
                "-p" | "--previous" => command.is_of_the_previous_run = attached != Some("false"),
                "-o" | "--context" | "--kubeconfig" | "--since" | "--tail" => drop(value()),
                _ if word.starts_with("-n") => command.namespace = word[2..].into(),
                _ if word.starts_with("-l") => command.selector = word[2..].into(),
                _ if word.starts_with('-') => {}
                _ if command.verb.is_empty() => command.verb = word.into(),
                _ => command.words.extend(word.split('/').map(String::from)),
            }
        }
        command
    }

    /// What any other prints may be a secret, or the error of another program.
    pub fn may_print_a_log(&self) -> bool {
        matches!(&*self.verb, "" | "logs" | "cat" | "tail" | "less" | "type" | "Get-Content")
    }
}
