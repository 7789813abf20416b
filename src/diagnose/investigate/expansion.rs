//! A reference to a variable that reached the program as it was written, such as `$(DB_HOST)`.

use serde_json::Value;

use super::{
    Mistake, Scene,
    fix::Proposal,
    json::Json,
    names::{self, Closest},
    settings::Setting,
};

/// Only a reference that the error itself shows is looked up.
pub(super) fn shown(scene: &Scene, references: &[String]) -> Option<Mistake> {
    let container = scene.container()?;
    let settings = Setting::all(scene)?;
    references.iter().find_map(|reference| {
        // A parser of URLs prints a host in lower case.
        let spellings = [reference.to_owned(), reference.to_uppercase()];
        let reference = spellings.iter().find(|spelling| settings.iter().any(|it| it.contains(spelling)))?;
        let using: Vec<_> = settings.iter().filter(|setting| setting.contains(reference)).collect();
        let [setting] = using[..] else { return None };
        unexpanded(scene, container, setting, reference)
    })
}

/// For an error that names no server: a variable for one that refers to a later variable cannot work.
pub(super) fn in_an_address(scene: &Scene) -> Option<Mistake> {
    let variables = scene.container()?["env"].items();
    variables.iter().enumerate().find_map(|(index, user)| {
        let value = user["value"].text();
        let is_an_address = value.contains("://") || user.name().ends_with("HOST");
        let is_used = |later: &&Value| value.contains(&format!("$({})", later.name()));
        let later = variables[index + 1..].iter().find(is_used).filter(|_| is_an_address)?;
        Some(defined_later(scene, user.name(), later))
    })
}

/// Each `$(NAME)`, `${NAME}` and `$NAME`.
pub(super) fn references_in(text: &str) -> Vec<&str> {
    let mut references = Vec::new();
    for (at, _) in text.match_indices('$') {
        let rest = &text[at + 1..];
        let bracket = usize::from(rest.starts_with(['(', '{']));
        let length = rest[bracket..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        let is_whole = match bracket {
            // Java names its inner classes Outer$Inner.
            0 => !rest[..length].contains(|c: char| c.is_ascii_lowercase()) && rest.starts_with(char::is_alphabetic),
            _ => rest[1 + length..].starts_with([')', '}']),
        };
        if length > 0 && is_whole {
            references.push(&text[at..at + 1 + length + 2 * bracket]);
        }
    }
    references
}

fn unexpanded(scene: &Scene, container: &Value, setting: &Setting, reference: &str) -> Option<Mistake> {
    let name = reference.trim_matches(['$', '(', ')', '{', '}']);
    if !setting.is_expanded() {
        let user = setting.variable()?;
        return Some(Mistake::new(
            format!("{reference} is in {setting}, and Kubernetes expands nothing in a ConfigMap."),
            format!("Set {user} in the env of {}, after {name}, and write $({name}) there.", scene.name()),
        ));
    }
    // A shell expands what it is given by itself.
    let mut arguments = container["command"].items().iter().chain(container["args"].items()).map(Json::text);
    if setting.is_an_argument() && arguments.any(|it| ["-c", "-ec", "-lc", "-uc", "-xc"].contains(&it)) {
        return None;
    }
    let variables = container["env"].items();
    let own_place = variables.iter().position(|entry| Some(entry.name()) == setting.variable());
    let (earlier, later) = variables.split_at(own_place.unwrap_or(variables.len()));
    let earlier: Vec<_> = earlier.iter().map(Json::name).collect();

    if !reference.starts_with("$(") {
        let finding = format!("{reference} is in {setting}, where Kubernetes expands only the form $({name}).");
        return earlier.contains(&name).then(|| rewrite(scene, setting, reference, name, finding));
    }
    if let Some(definition) = later.iter().skip(1).find(|entry| entry.name() == name) {
        return Some(defined_later(scene, setting.variable()?, definition));
    }
    if earlier.contains(&name) {
        return None;
    }
    let finding = format!("{reference} is in {setting}, but {name} is not set before it");
    Some(match names::misspellings(name, earlier) {
        Closest::One(near) => rewrite(scene, setting, reference, near, format!("{finding}. The pod sets {near}."))
            .unless_another(names::is_surely_a_slip(name, near), near),
        _ => Mistake::new(format!("{finding}."), format!("Add {name} at the top of the env of {}.", scene.name())),
    })
}

fn rewrite(scene: &Scene, setting: &Setting, reference: &str, name: &str, finding: String) -> Mistake {
    let right = format!("$({name})");
    let remedy = format!("Write {right} in {setting}.");
    let proposal = Proposal::exact(&remedy).under(format!("in {setting}:")).removes(reference).adds(&right);
    Mistake::new(finding, remedy).with_fix(setting.fix_reference(scene, proposal, reference, &right))
}

fn defined_later(scene: &Scene, user: &str, definition: &Value) -> Mistake {
    let name = definition.name();
    let finding = format!("{user} refers to $({name}), which comes after it in env, and so is not expanded.");
    let remedy = format!("Move {user} to the end of env, after all that it refers to.");
    let line = format!("- name: {user}");
    let proposal = Proposal::exact(&remedy).under("env:").removes(&line).under(format!("- name: {name}")).adds(&line);
    let fix = scene.fix_container(proposal, |container| {
        let variables = container.get_mut("env")?.as_array_mut()?;
        let moved = variables.remove(variables.iter().position(|entry| entry.name() == user)?);
        // What refers to it in turn would then come too early.
        if variables.iter().any(|entry| entry["value"].text().contains(&format!("$({user})"))) {
            return None;
        }
        variables.push(moved);
        Some(())
    });
    Mistake::new(finding, remedy).with_fix(fix)
}
