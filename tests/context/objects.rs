//! What `poddiag explain -f` makes of saved objects.

#[path = "../../src/testing/objects.rs"]
mod builders;

use std::{fs, process::Command};

pub use builders::*;
use serde_json::{Value, json};

pub fn list_of(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

/// What `poddiag explain -f` prints for a file with this text.
pub fn explain(text: &str, flags: &[&str]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_poddiag"));
    let output = command.env_clear().args(["explain", "-f"]).arg(file.path()).args(flags).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

pub fn report(objects: &[Value], flags: &[&str]) -> String {
    let report = explain(&list_of(objects), flags);
    println!("{report}");
    report
}

pub fn diagnoses(objects: &[Value], flags: &[&str]) -> Vec<Value> {
    let list: Value = report(objects, &[flags, &["-o", "json"]].concat()).parse().unwrap();
    list["items"].as_array().unwrap().clone()
}

pub fn causes(objects: &[Value]) -> Vec<String> {
    diagnoses(objects, &[]).iter().map(|diagnosis| diagnosis["spec"]["cause"].as_str().unwrap().to_owned()).collect()
}

/// The first diagnosis has this cause, and its summary and remedy hold all of `said` and none of `unsaid`.
#[track_caller]
pub fn assert_answer(objects: &[Value], cause: &str, said: &[&str], unsaid: &[&str]) {
    let found = diagnoses(objects, &[]);
    let first = found.first().expect("a diagnosis");
    assert_eq!(first["spec"]["cause"], cause);
    let answer = ["summary", "remedy"].map(|field| first["status"][field].as_str().unwrap()).join(" ");
    said.iter().for_each(|words| assert!(answer.contains(words), "should say {words:?}: {answer}"));
    unsaid.iter().for_each(|words| assert!(!answer.contains(words), "should not say {words:?}: {answer}"));
}

/// The report must hold all of `said` and none of `unsaid`.
#[track_caller]
pub fn assert_says(objects: &[Value], said: &[&str], unsaid: &[&str]) {
    let report = report(objects, &[]);
    said.iter().for_each(|words| assert!(report.contains(words), "should say {words:?}"));
    unsaid.iter().for_each(|words| assert!(!report.contains(words), "should not say {words:?}"));
}
