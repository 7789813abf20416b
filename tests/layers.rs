//! The modules of the library import one way: each only from those that src/lib.rs lists above it.
//! And a type's name is enough to find it.

use std::{collections::BTreeMap, fs, path::Path};

use regex::Regex;
use walkdir::WalkDir;

/// The modules that a file names after `crate::`, alone or in a `{...}` list.
fn imports(source: &str) -> Vec<String> {
    let innermost_list = Regex::new(r"::\{[^{}]*\}").unwrap();
    let mut imports = Vec::new();
    for (_, rest) in source.match_indices("crate::").map(|(at, prefix)| source.split_at(at + prefix.len())) {
        let Some(list) = rest.strip_prefix('{') else {
            imports.push(first_word(rest));
            continue;
        };
        let mut list = list.split(';').next().unwrap().to_owned();
        while innermost_list.is_match(&list) {
            list = innermost_list.replace_all(&list, "").into();
        }
        imports.extend(list.split(',').map(first_word));
    }
    imports
}

fn first_word(text: &str) -> String {
    text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
}

#[test]
fn imports_are_found_in_paths_and_nested_lists() {
    let source = "use crate::{api::{self, State}, text};\nfn f() { crate::k8s::within() }";
    assert_eq!(imports(source), ["api", "text", "k8s"]);
}

#[test]
fn no_module_imports_from_one_below_it() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(src.join("lib.rs")).unwrap();
    let layers: Vec<_> = library.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    let mut faults = Vec::new();
    for (place, layer) in layers.iter().enumerate() {
        // A test in any file may use the helpers, which come last.
        let is_below = |import: &String| layers[place + 1..].contains(&import.as_str()) && import != "testing";
        for file in WalkDir::new(src.join(layer)).into_iter().map(|entry| entry.unwrap().into_path()) {
            let is_a_test = file.strip_prefix(&src).unwrap().iter().any(|part| part == "tests");
            if !is_a_test && file.extension().is_some_and(|extension| extension == "rs") {
                let upward = imports(&fs::read_to_string(&file).unwrap()).into_iter().filter(is_below);
                faults.extend(upward.map(|import| format!("{} imports {import}", file.display())));
            }
        }
    }
    assert!(layers.len() >= 10 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn no_two_types_have_one_name() {
    let definition = Regex::new(r"(?m)^(?:pub(?:\([^)]*\))? )?(?:struct|enum|trait|type) (\w+)").unwrap();
    let mut files_by_name: BTreeMap<String, Vec<_>> = BTreeMap::new();
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src")).into_iter();
    for file in files.map(|entry| entry.unwrap().into_path()).filter(|it| it.extension().is_some_and(|it| it == "rs")) {
        for found in definition.captures_iter(&fs::read_to_string(&file).unwrap()) {
            files_by_name.entry(found[1].into()).or_default().push(file.clone());
        }
    }
    assert!(files_by_name.contains_key("Mistake"));
    files_by_name.retain(|_, files| files.len() > 1);
    assert!(files_by_name.is_empty(), "{files_by_name:#?}");
}
