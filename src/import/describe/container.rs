//! A container's spec and status.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::port;
use crate::{
    import::{
        clock,
        outline::{Outline, OutlineEntry},
        regex,
    },
    text,
};

pub fn spec(OutlineEntry { key: name, below, .. }: OutlineEntry) -> Value {
    let probe = |key: &str| below.get(key).and_then(|entry| probe(&entry.whole_text()));
    let (command, args) = command_line(below);
    json!({
        "name": name, "image": below.text("Image"), "command": command, "args": args,
        "ports": Vec::from_iter(below.text("Port").or(below.text("Ports")).into_iter().flat_map(|it| it.split(", ")).filter_map(declared_port)),
        "resources": resources(below),
        "livenessProbe": probe("Liveness"), "readinessProbe": probe("Readiness"), "startupProbe": probe("Startup"),
        "envFrom": Vec::from_iter(below.below("Environment Variables from").lines().filter_map(source_of_variables)),
        "env": Vec::from_iter(below.below("Environment").entries().map(variable)),
        "volumeMounts": Vec::from_iter(below.below("Mounts").lines().filter_map(mount)),
    })
}

pub fn resources(outline: Outline) -> Value {
    json!({"limits": outline.below("Limits").as_a_map(), "requests": outline.below("Requests").as_a_map()})
}

/// Each line of a script is printed like an argument of its own.
fn command_line(outline: Outline) -> (Vec<String>, Vec<String>) {
    let mut words = ["Command", "Args"].map(|key| Vec::from_iter(outline.below(key).lines().map(String::from)));
    let is_before_a_script =
        |word: &String| word.starts_with('-') && !word.starts_with("--") && word.ends_with(['c', 'e']);
    let has_an_interpreter = words.iter().flatten().next().is_some_and(|program| {
        let program = program.rsplit('/').next().unwrap_or_default();
        program.ends_with("sh") || ["python", "node", "perl", "ruby"].iter().any(|name| program.starts_with(name))
    });
    let flag = words
        .iter()
        .flatten()
        .take(4)
        .enumerate()
        .filter(|(_, word)| is_before_a_script(word))
        .map(|(at, _)| at)
        .last();
    if let Some(start) = flag.filter(|_| has_an_interpreter).map(|flag| flag + 1) {
        let (list, start) = if start < words[0].len() { (0, start) } else { (1, start - words[0].len()) };
        let script = words[list].split_off(start).join("\n");
        words[list].extend((!script.is_empty()).then_some(script));
    }
    words.into()
}

/// "8080/TCP", and from 1.34 on "8080/TCP (http)".
fn declared_port(text: &str) -> Option<Value> {
    let (number, rest) = text.split_once('/')?;
    let protocol = rest.split(' ').next();
    Some(
        json!({"containerPort": number.parse::<u16>().ok()?, "protocol": protocol, "name": text::between(rest, "(", ")")}),
    )
}

fn probe(text: &str) -> Option<Value> {
    static PROBE: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"(?s)^(\S+) (.*?) *delay=(\d+)s timeout=(\d+)s period=(\d+)s #success\w*=(\d+) #failure\w*=(\d+)")
    });
    let (_, [kind, target, numbers @ ..]) = PROBE.captures(text)?.extract::<7>();
    let (key, handler) = match kind {
        "http-get" => ("httpGet", request(target)?),
        "tcp-socket" => ("tcpSocket", json!({"port": port(target.rsplit(':').next()?)})),
        "grpc" => ("grpc", json!({"port": port(target.split_once(':')?.1.split(' ').next()?)})),
        "exec" => ("exec", json!({"command": words_of(target.strip_prefix('[')?.strip_suffix(']')?)})),
        _ => return None,
    };
    let mut probe = json!({key: handler});
    let keys = ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"];
    keys.into_iter().zip(numbers).for_each(|(key, number)| probe[key] = json!(number.parse::<u32>().ok()));
    Some(probe)
}

/// "http://:8080/healthz", where a query's question mark is escaped.
fn request(url: &str) -> Option<Value> {
    let (scheme, rest) = url.split_once("://")?;
    let (address, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (host, number) = address.rsplit_once(':')?;
    let path = if path.is_empty() { "/".into() } else { path.replace("%3F", "?") };
    Some(
        json!({"scheme": scheme.to_uppercase(), "host": (!host.is_empty()).then_some(host), "port": port(number), "path": path}),
    )
}

/// Go prints a list with no quotes, so only a shell's script can be told from several words.
fn words_of(command: &str) -> Vec<&str> {
    match command.split_once(" -c ").filter(|(shell, _)| shell.ends_with("sh") && !shell.contains(' ')) {
        Some((shell, script)) => vec![shell, "-c", script],
        None => command.split(' ').collect(),
    }
}

fn variable(entry: OutlineEntry) -> Value {
    static OF_A_KEY: LazyLock<Regex> =
        LazyLock::new(|| regex(r"^<set to the key '(.*)' (in secret|of config map) '(.*)'>\s+Optional: (\w+)$"));
    static OF_A_FIELD: LazyLock<Regex> =
        LazyLock::new(|| regex(r"\((?:v1:((?:metadata|spec|status)\..+)|((?:limits|requests)\.\S+))\)$"));
    let from = if let Some((_, [key, kind, name, optional])) = OF_A_KEY.captures(entry.value).map(|it| it.extract()) {
        let kind = if kind == "in secret" { "secretKeyRef" } else { "configMapKeyRef" };
        json!({kind: {"name": name, "key": key, "optional": optional == "true"}})
    } else if let Some(found) = OF_A_FIELD.captures(entry.value) {
        let of_a_resource = || json!({"resourceFieldRef": {"resource": found.get(2).map(|it| it.as_str())}});
        found.get(1).map_or_else(of_a_resource, |path| json!({"fieldRef": {"fieldPath": path.as_str()}}))
    } else {
        return json!({"name": entry.key, "value": entry.whole_text()});
    };
    json!({"name": entry.key, "valueFrom": from})
}

/// "settings  ConfigMap with prefix 'APP_'  Optional: false"
fn source_of_variables(line: &str) -> Option<Value> {
    let mut words = line.split_whitespace();
    let (name, kind) = (words.next()?, if words.next()? == "Secret" { "secretRef" } else { "configMapRef" });
    Some(
        json!({kind: {"name": name, "optional": line.ends_with("true")}, "prefix": text::between(line, "prefix '", "'")}),
    )
}

/// `/etc/app from settings (ro,path="app.yaml")`
fn mount(line: &str) -> Option<Value> {
    let (path, rest) = line.rsplit_once(" from ")?;
    let (name, flags) = rest.split_once(" (")?;
    Some(
        json!({"mountPath": path, "name": name, "readOnly": flags.starts_with("ro"), "subPath": text::between(flags, "path=\"", "\"")}),
    )
}

/// Whether the text ends, or was trimmed, before it says how the container's runs have ended.
pub fn is_cut_short(OutlineEntry { below, .. }: OutlineEntry) -> bool {
    let lacks_its_code =
        |key: &str| below.get(key).is_some_and(|it| it.value == "Terminated" && !it.below.has("Exit Code"));
    let lacks_its_run = below.below("State").text("Reason") == Some("CrashLoopBackOff")
        && !below.has("Last State")
        && !below.has("Restart Count");
    below.has("Container ID") && !below.has("State")
        || lacks_its_code("State")
        || lacks_its_code("Last State")
        || lacks_its_run
}

/// `None` until a node has taken the pod up.
pub fn status(entry @ OutlineEntry { key: name, below, .. }: OutlineEntry) -> Option<Value> {
    if is_cut_short(entry) {
        let reason = ["Last State", "State"].iter().find_map(|key| below.below(key).text("Reason"));
        return Some(
            json!({"name": name, "restartCount": 0, "state": {"waiting": {"reason": reason.unwrap_or("cut off")}}}),
        );
    }
    let (id, current) = (below.text("Container ID"), below.get("State")?);
    // While it waits, the ID is still that of the run which has ended.
    let (own_id, last_id) = if current.value == "Waiting" { (None, id) } else { (id, None) };
    Some(json!({
        "name": name, "containerID": id, "imageID": below.text("Image ID"),
        "ready": below.text("Ready") == Some("True"), "restartCount": below.number("Restart Count").unwrap_or(0),
        "state": state(current, own_id), "lastState": below.get("Last State").map(|last| state(last, last_id)),
    }))
}

fn state(OutlineEntry { value: name, below, .. }: OutlineEntry, id: Option<&str>) -> Value {
    let (reason, message) = (below.text("Reason"), below.get("Message").map(OutlineEntry::whole_text));
    let [started, finished] = ["Started", "Finished"].map(|key| clock::stamp(below.text(key).and_then(clock::time)));
    match (name, below.text("Exit Code").and_then(|code| code.parse::<i32>().ok())) {
        ("Running", _) => json!({"running": {"startedAt": started}}),
        ("Terminated", Some(code)) => json!({"terminated": {
            "exitCode": code, "reason": reason, "message": message, "startedAt": started, "finishedAt": finished, "containerID": id,
        }}),
        _ => json!({"waiting": {"reason": reason, "message": message}}),
    }
}
