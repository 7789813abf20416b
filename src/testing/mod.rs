//! Helpers for unit tests.

mod api_server;
pub mod examples;
#[allow(dead_code, reason = "tests/context uses the rest")]
mod objects;
mod operator;

use std::path::{Path, PathBuf};

pub use api_server::{ApiServer, Behaviour};
pub use operator::{Fault, Operator, decode};
use serde_json::Value;

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// The folders of one set in tests/cases, in order.
pub fn cases(set: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(in_repository("tests/cases").join(set)).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty(), "{set} has no cases");
    folders.sort();
    folders
}

/// Fails if a generated file is stale. With `UPDATE=1` it rewrites the file instead.
pub fn assert_generated(path: &str, expected: &str) {
    let file = in_repository(path);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, expected).unwrap();
    }
    let found = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(found == expected, "{path} is stale; run UPDATE=1 cargo test --lib");
}

/// This file of each release in tests/released.
pub fn released(file: &str) -> Vec<String> {
    let entries = std::fs::read_dir(in_repository("tests/released")).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).map(|folder| std::fs::read_to_string(folder.join(file)).unwrap()).collect()
}
