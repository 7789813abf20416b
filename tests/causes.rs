//! `poddiag causes` and `poddiag checks`, run as a user runs them. No cluster is needed.

use std::process::{Command, Output};

use serde_json::Value;

fn run(args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_poddiag")).env_clear().arg("causes").args(args).output().unwrap()
}

fn text(args: &[&str]) -> String {
    let output = run(args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn json(args: &[&str]) -> Value {
    serde_json::from_str(&text(&[args, &["-o", "json"]].concat())).unwrap()
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["cause"].as_str().unwrap()).collect()
}

fn refusal(query: &str) -> String {
    let output = run(&[query]);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn every_listed_cause_has_a_wrapped_plain_page() {
    let (list, all) = (text(&[]), json(&[]));
    assert!(names(&all["causes"]).contains(&"OOMKilled"));
    for name in names(&all["causes"]) {
        assert!(list.contains(&format!("\n  {name} ")), "{name} is not listed");
        let page = text(&[&name.to_uppercase()]);
        assert!(page.starts_with(&format!("{name}\n")) && page.contains("\nHow to fix it\n"), "{page}");
        assert!(!page.contains('\x1b'), "{page}");
        assert!(page.lines().all(|line| line.chars().count() <= 120), "{page}");
    }
}

#[test]
fn an_exit_code_gives_its_meaning_and_causes() {
    let killed = json(&["137"]);
    assert_eq!(killed["signal"], "SIGKILL");
    assert_eq!(names(&killed["causes"])[..2], ["KilledExternally", "OOMKilled"]);
    let others = names(&killed["alsoPossible"]);
    assert!(others.contains(&"Preempted") && !others.contains(&"ConfigError") && !others.contains(&"Unschedulable"));
    assert_eq!(json(&["sigkill"]), killed);
    let config = text(&["78"]);
    assert!(config.contains("sysexits") && config.contains("MigrationFailed"), "{config}");
}

#[test]
fn kubectl_words_lead_to_causes() {
    assert!(text(&["crashloopbackoff"]).starts_with("CrashLoopBackOff is not a cause."));
    assert_eq!(names(&json(&["ImagePullBackOff"])["causes"]), ["ImagePullFailed"]);
    assert_eq!(json(&["Init:Error"])["status"], "Error");
    assert_eq!(json(&["Init:OOMKilled"])["cause"], "OOMKilled");
}

#[test]
fn yaml_holds_what_json_holds() {
    for query in [&[][..], &["Evicted"], &["1"], &["Pending"]] {
        let yaml: Value = serde_saphyr::from_str(&text(&[query, &["-o", "yaml"]].concat())).unwrap();
        assert_eq!(yaml, json(query));
    }
}

#[test]
fn an_unknown_name_gets_close_matches() {
    assert!(refusal("OOMKiled").contains("Did you mean OOMKilled?"));
    assert!(refusal("probe").contains("LivenessProbeFailed"));
    assert!(!refusal("zzzz").contains("Did you mean"));
    assert!(refusal("-1").contains("shows as 255"));
    assert!(refusal("256").contains("0 to 255"));
}

#[test]
fn every_listed_check_has_a_page_and_a_slip_gets_a_hint() {
    let checks = |args: &[&str]| Command::new(env!("CARGO_BIN_EXE_poddiag")).arg("checks").args(args).output().unwrap();
    let printed = |args: &[&str]| String::from_utf8(checks(args).stdout).unwrap();
    let (list, all) = (printed(&[]), printed(&["-o", "json"]).parse::<Value>().unwrap());
    assert!(list.contains("  variable-misspelt "));
    for id in all["checks"].as_array().unwrap().iter().map(|page| page["check"].as_str().unwrap()) {
        let page = printed(&[&id.to_uppercase()]);
        assert!(list.contains(id) && page.starts_with(id) && page.contains("\nHow to fix it\n"), "{page}");
    }
    let refused = checks(&["variable-mispelt"]);
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("Did you mean variable-misspelt?"));
}
