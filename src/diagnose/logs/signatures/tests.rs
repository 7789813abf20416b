//! Holds every entry in programs/ to its own examples.

use super::{Reads, Signature, deepest, waiting};
use crate::diagnose::logs::{
    LoggedError, Process, entry,
    entry::{Content, Statement},
    facts::Fact,
    pattern::LazyRegex,
    programs::{KnownProgram, SIGNATURES},
    rule::Rule,
    wording,
};
use crate::text::sanitize;

/// An example is one line, or a whole error with its trace for a signature that has a `trace`.
fn content(signature: &Signature, example: &str) -> Content {
    if signature.trace.is_some() {
        return entry::parse(example).last().unwrap().content();
    }
    if signature.reads == Reads::Trace {
        return Content { statements: vec![Statement::of("it went wrong")], trace: example.into(), program: None };
    }
    Content { statements: vec![Statement::of(example)], ..Content::default() }
}

fn read(signature: &Signature, example: &str) -> Option<LoggedError> {
    let content = content(signature, example);
    let found = if signature.reads == Reads::Waiting { waiting(&content) } else { deepest(&content) };
    Some(LoggedError::of_match(&found?, &content, &[]))
}

fn fits(signature: &Signature, example: &str) -> bool {
    let content = content(signature, example);
    let pattern = LazyRegex::new(signature.pattern);
    if signature.reads == Reads::Trace {
        return pattern.is_match(&content.trace);
    }
    let fits_the_trace = signature.trace.is_none_or(|trace| LazyRegex::new(trace).is_match(&content.trace));
    fits_the_trace && content.statements.iter().any(|statement| pattern.is_match(&statement.text))
}

/// Fails with all that `check` finds wrong, each under its signature's id.
fn check_all(check: impl Fn(&Signature) -> Vec<String>) {
    let of_one = |signature: &Signature| {
        check(signature).into_iter().map(|fault| format!("{}: {fault}\n", signature.rule.id)).collect::<String>()
    };
    let faults: String = SIGNATURES.iter().map(of_one).collect();
    assert!(faults.is_empty(), "\n{faults}");
}

#[test]
fn every_signature_has_a_source_and_examples() {
    check_all(|signature| {
        let fields = [
            ("source", signature.source.trim().is_empty()),
            ("matches", signature.matches.is_empty()),
            ("misses", signature.misses.is_empty()),
            ("summary", signature.rule.wording.summary.trim().is_empty()),
            ("remedy", signature.rule.wording.remedy.trim().is_empty()),
        ];
        fields.iter().filter(|(_, is_empty)| *is_empty).map(|(field, _)| format!("{field} is empty")).collect()
    });
}

#[test]
fn every_signature_decides_its_matches() {
    let fault = |signature: &Signature, example: &str| {
        let Some(found) = read(signature, example).filter(|_| fits(signature, example)) else {
            return Some(format!("does not match {example:?}"));
        };
        // Two signatures that say the same may share a line.
        if (&found.cause, found.rule.wording) != (&signature.rule.cause, signature.rule.wording) {
            let Rule { id, depth, .. } = found.rule;
            return Some(if *depth == signature.rule.depth {
                format!("loses {example:?} to {id}; add {id:?} to its overrides")
            } else {
                format!("loses {example:?} to {id}, whose depth is {depth:?}")
            });
        }
        let words = format!("{}. {}", found.summary(), found.remedy(Process::Exited));
        let has_a_gap = words.starts_with(' ') || [" ()", " . ", "  "].iter().any(|gap| words.contains(gap));
        (has_a_gap && !example.contains("  ")).then(|| format!("lacks a fact for {example:?}: {words}"))
    };
    check_all(|signature| signature.matches.iter().filter_map(|example| fault(signature, example)).collect());
}

#[test]
fn a_line_that_two_signatures_match_goes_by_overrides_then_generality_then_program() {
    let refused = "rpc error: code = Unavailable desc = dial tcp: connection refused";
    let corefile = r#"Corefile:7 - Error during parsing: strconv.Atoi: parsing "ten": invalid syntax"#;
    let api_down = r#"Get "https://10.96.0.1:443/version": dial tcp 10.96.0.1:443: i/o timeout"#;
    let rejected = "nginx: [emerg] SSL_CTX_use_PrivateKey failed (key values mismatch) in /etc/nginx/nginx.conf:9";
    for (line, name, id) in [
        (refused, "", "libc.connection-refused"),
        (api_down, "", "kubernetes.api-service-unreachable"),
        (rejected, "nginx", "openssl.key-certificate-mismatch"),
        (corefile, "", "go.strconv-invalid-syntax"),
        (corefile, "coredns", "coredns.corefile-parse-error"),
        (corefile, "postgres", "go.strconv-invalid-syntax"),
        // Neither a deeper cause nor an override gives way to the program.
        ("Corefile:7 - Error during parsing: open /zone: permission denied", "coredns", "libc.permission-denied"),
        ("error opening device /dev/falco0: Permission denied", "falco", "libc.permission-denied"),
    ] {
        let content =
            Content { statements: vec![Statement::of(line)], program: KnownProgram::named(name), ..Content::default() };
        assert_eq!(deepest(&content).map(|found| found.rule.id), Some(id), "{name}: {line}");
    }
}

#[test]
fn no_signature_takes_its_misses() {
    check_all(|signature| {
        let taken = signature.misses.iter().filter(|example| fits(signature, example));
        taken.map(|example| format!("matches {example:?}")).collect()
    });
}

#[test]
fn masking_leaves_every_signatures_own_words_alone() {
    check_all(|signature| {
        let Some(found) = read(signature, signature.matches[0]) else { return Vec::new() };
        let is_a_secret = |text: &str| sanitize(text) != text;
        let words = format!("{}. {}", found.summary(), found.remedy(Process::Exited));
        let is_altered = is_a_secret(&words) && !is_a_secret(signature.matches[0]);
        is_altered.then(|| sanitize(&words)).into_iter().collect()
    });
}

#[test]
fn groups_facts_and_wording_agree() {
    check_all(|signature| {
        let Signature { rule, pattern, .. } = signature;
        let pattern = LazyRegex::new(pattern);
        let mut faults = Vec::new();
        for group in pattern.group_names() {
            if !rule.facts.iter().any(|fact| fact.groups().contains(&group)) {
                faults.push(format!("the group {group} fills none of its facts"));
            }
        }
        for fact in rule.facts.iter().filter(|fact| !fact.can_be_searched_for()) {
            if !fact.groups().iter().all(|needed| pattern.group_names().any(|group| group == *needed)) {
                faults.push(format!("the fact {fact:?} needs groups named {:?}", fact.groups()));
            }
        }
        let templates = [rule.wording.summary, rule.wording.remedy, rule.wording.remedy_while_running.unwrap_or("")];
        for slot in templates.into_iter().flat_map(wording::slots) {
            let is_filled = match slot.name {
                "error" => true,
                "host" | "server_port" | "place" => slot.is_optional,
                name => name.parse().is_ok_and(|fact: Fact| slot.is_optional || rule.facts.contains(&fact)),
            };
            if !is_filled {
                faults.push(format!("nothing fills {{{}}}", slot.name));
            }
        }
        faults
    });
}
