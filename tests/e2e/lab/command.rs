//! Running programs.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The binary under test. It finds no cluster unless it is given one.
pub fn poddiag() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_poddiag"));
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST").env_remove("RUST_LOG");
    command
}

/// A path in the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// This file of each release in tests/released.
pub fn released(file: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(repo("tests/released")).unwrap().map(|entry| entry.unwrap().path());
    entries.filter(|path| path.is_dir()).map(|folder| folder.join(file)).collect()
}

/// How a program ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    /// Gives the program this text as its standard input.
    fn input(&mut self, text: &str) -> &mut Self;

    /// Runs the program, which may fail.
    fn outcome(&mut self) -> Outcome;

    /// Runs the program, which must succeed, and returns its output.
    fn run(&mut self) -> String;

    /// Runs the program, which must succeed and print JSON.
    #[track_caller]
    fn json(&mut self) -> Value {
        serde_json::from_str(&self.run()).expect("the output should be JSON")
    }
}

impl Run for Command {
    fn input(&mut self, text: &str) -> &mut Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.rewind().unwrap();
        self.stdin(file)
    }

    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        let output = match self.output() {
            Ok(output) => output,
            Err(error) => panic!("cannot run {self:?}: {error}; tests/run installs what the tests need"),
        };
        Outcome {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    fn run(&mut self) -> String {
        let Outcome { code, stdout, stderr } = self.outcome();
        assert!(code == Some(0), "{self:?} ended with {code:?}:\n{stdout}{stderr}");
        stdout
    }
}
