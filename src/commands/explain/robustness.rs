//! No damage to the objects of a recorded case makes decoding, classifying or rendering panic.

use std::fs;

use proptest::{
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};
use serde_json::{Value, json};

use crate::{
    commands::{
        output::{Markdown, Terminal},
        snapshot::read_files,
        target::Selection,
    },
    testing::{self, cases},
};

const TIMES: [&str; 5] = [
    "0001-01-01T00:00:00Z",
    "1970-01-01T00:00:00Z",
    "9999-12-30T22:00:00Z",
    "-009999-01-02T01:59:59Z",
    "2026-12-25T11:37:00Z",
];
const NUMBERS: [i64; 10] = [0, -1, 1, 137, 255, i32::MAX as i64, i32::MIN as i64, u32::MAX as i64, i64::MAX, i64::MIN];
const WORDS: [&str; 10] = [
    "",
    " ",
    "é",
    "-",
    "\u{1b}[2J\0",
    "a\n\nb",
    "spec.containers{",
    "back-off 99999999999999999999h",
    "9e999Ei",
    "\"):{/",
];

fn pointers(value: &Value, here: &str, all: &mut Vec<String>) {
    let children: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.replace('/', "~1"), value)).collect(),
        _ => Vec::new(),
    };
    for (key, child) in children {
        all.push(format!("{here}/{key}"));
        pointers(child, &format!("{here}/{key}"), all);
    }
}

/// Keeps the value's type, since any other is refused before the rules see it. A null reads as a missing field.
fn damage(value: &mut Value, choice: Index) {
    *value = match &*value {
        _ if choice.index(1000).is_multiple_of(7) => Value::Null,
        Value::Number(_) => json!(choice.get(&NUMBERS)),
        Value::Bool(flag) => json!(!flag),
        Value::String(text) if text.parse::<jiff::Timestamp>().is_ok() => json!(choice.get(&TIMES)),
        Value::String(text) => match choice.index(WORDS.len() + 8).checked_sub(WORDS.len()) {
            None => json!(WORDS[choice.index(WORDS.len() + 8)]),
            Some(0) => json!("é".repeat(700)),
            Some(1..3) => json!(text.replace(|c: char| c.is_ascii_digit(), "9999999999999999999")),
            Some(_) => json!(text[..text.floor_char_boundary(choice.index(997) % (text.len() + 1))]),
        },
        Value::Array(items) => json!([&items[..], &items[..]].concat()),
        _ => Value::Null,
    };
}

/// Whether the objects were accepted.
fn explain(objects: &Value, case: &std::path::Path) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, objects.to_string()).unwrap();
    let Ok(mut snapshot) = read_files(&[file.path().into()], Some(case), "poddiag") else { return false };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let report = runtime.block_on(super::explain(&mut snapshot, &Selection::default())).unwrap();
    assert!(
        [report.render(&Terminal::default()), report.render(&Markdown::default())]
            .iter()
            .all(|text| text.contains("Looked at"))
    );
    true
}

fn objects_of(case: &std::path::Path) -> (Value, Vec<String>) {
    let objects = testing::read_json(&case.join("objects.json"));
    let mut all = Vec::new();
    pointers(&objects, "", &mut all);
    (objects, all)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, max_shrink_iters: 50, ..Default::default() })]

    #[test]
    fn scattered_damage_causes_no_panic(case in select(cases("lab")), blows in prop::collection::vec(any::<(Index, Index)>(), 1..25)) {
        let (mut objects, all) = objects_of(&case);
        for (place, choice) in blows {
            if let Some(value) = objects.pointer_mut(place.get::<String>(&all)) {
                damage(value, choice);
            }
        }
        // Too many refusals fail the test, so it cannot pass without reaching the rules.
        prop_assume!(explain(&objects, &case));
    }
}

#[test]
fn extreme_numbers_and_times_cause_no_panic() {
    let mut accepted = 0;
    for case in cases("lab") {
        let (clean, all) = objects_of(&case);
        let is_time = |value: &Value| value.as_str().is_some_and(|text| text.parse::<jiff::Timestamp>().is_ok());
        let is_span = |place: &str| place.ends_with("Seconds") || place.ends_with("Threshold");
        let is_count = |place: &str| place.to_lowercase().ends_with("count");
        let mut try_with = |chosen: &dyn Fn(&str, &Value) -> bool, extreme: Value| {
            let mut objects = clean.clone();
            for place in all.iter().filter(|place| chosen(place, clean.pointer(place).unwrap())) {
                *objects.pointer_mut(place).unwrap() = extreme.clone();
            }
            accepted += usize::from(explain(&objects, &case));
        };
        for extreme in [i64::MIN, i64::MAX, i32::MAX.into()] {
            try_with(&|place, _| is_span(place), json!(extreme));
        }
        try_with(&|place, _| is_count(place), json!(u32::MAX));
        try_with(&|place, _| place.ends_with("exitCode"), json!(i32::MIN));
        for extreme in [TIMES[2], TIMES[3]] {
            try_with(&|place, value| is_time(value) && !place.ends_with("startedAt"), json!(extreme));
        }
    }
    assert!(accepted >= 3 * cases("lab").len(), "only {accepted} inputs reached the rules");
}

#[test]
fn a_stored_diagnosis_with_extreme_times_causes_no_panic() {
    let case = &cases("lab")[0];
    let stored: Value = testing::released("stored.json")[0].parse().unwrap();
    let mut diagnoses = stored["items"].as_array().unwrap().iter().filter(|it| it["kind"] == "PodFailureDiagnosis");
    let clean = diagnoses.next().unwrap();
    for place in ["/metadata/creationTimestamp", "/metadata/deletionTimestamp", "/status/lastSeen", "/status/openedAt"]
    {
        for time in TIMES {
            let ((mut objects, _), mut diagnosis) = (objects_of(case), clean.clone());
            let (parent, field) = place.rsplit_once('/').unwrap();
            diagnosis.pointer_mut(parent).unwrap()[field] = json!(time);
            objects["items"].as_array_mut().unwrap().push(diagnosis);
            assert!(explain(&objects, case) || time.starts_with('-'), "{place} {time}");
        }
    }
}
