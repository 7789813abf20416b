//! A reference to a variable that reached the program as it was written, such as `$DB_HOST`.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// The flags after which a shell takes a script, in which it expands variables by itself.
const SHELL_FLAGS: [&str; 5] = ["-c", "-ec", "-lc", "-uc", "-xc"];

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Unexpanded(quoted) = symptom else { return None };
    let (container, settings) = (subject.container()?, subject.settings());
    // A parser of URLs prints a host in lower case.
    let spellings = [quoted.clone(), quoted.to_uppercase()];
    let reference = spellings.iter().find(|spelling| settings.iter().any(|it| it.value.contains(*spelling)))?;
    let [setting] = Vec::from_iter(settings.iter().filter(|setting| setting.value.contains(reference)))[..] else {
        return None;
    };
    let (name, place) = (reference.trim_matches(['$', '(', ')', '{', '}']), setting.place(subject));
    if setting.is_in_a_config_map() {
        let finding = format!("{reference} is in {setting}, and Kubernetes expands nothing in a ConfigMap.");
        let remedy = format!(
            "Set {} in the env of {}, after {name}, and write $({name}) there.",
            setting.variable()?,
            container.name
        );
        return Some(Mistake::new(place, finding, remedy).proven());
    }
    if setting.is_an_argument() && container.arguments().any(|argument| SHELL_FLAGS.contains(&argument)) {
        return None;
    }
    let earlier: Vec<_> =
        container.env.iter().map(|it| &*it.name).take_while(|it| Some(*it) != setting.variable()).collect();
    if !reference.starts_with("$(") {
        let finding = format!("{reference} is in {setting}, where Kubernetes expands only the form $({name}).");
        return earlier.contains(&name).then(|| rewrite(place, setting, reference, name, finding).proven());
    }
    if container.variable(name).is_some() {
        return None;
    }
    let finding = format!("{reference} is in {setting}, but {name} is not set before it.");
    Some(match names::misspellings(name, earlier) {
        Closest::One(near) => rewrite(place, setting, reference, near, format!("{finding} The pod sets {near}."))
            .unless_another(names::is_surely_a_slip(name, near), near),
        _ => Mistake::new(place, finding, format!("Add {name} at the top of the env of {}.", container.name)).proven(),
    })
}

fn rewrite(place: Place, setting: &Setting, reference: &str, name: &str, finding: String) -> Mistake {
    let right = format!("$({name})");
    let offsets = setting.value.match_indices(reference).map(|(at, _)| at).collect();
    let edit = Edit::rewrite(place.field.clone(), offsets, reference, &right).showing_values();
    // $PORT is also the start of $PORTAL.
    let starts_another = references_in(setting.value).iter().any(|it| it.starts_with(reference) && *it != reference);
    Mistake::new(place, finding, format!("Write {right} in {setting}."))
        .with_fix(Exact, (!starts_another).then_some(edit))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (url, lookup) = (("DB_URL", "postgres://$(DB_HOST)/a"), no_such_host("$(DB_HOST)"));
    let started_with = |words: Value| {
        setting(&[("PORT", "80")]).app(json!({"command": words})).logs("Error: '$PORT' is not a valid port number.")
    };
    vec![
        setting(&[url]).logs(&lookup).says("DB_HOST is not set before it"),
        setting(&[("DB_HOTS", "a"), url])
            .logs(&lookup)
            .fixed_by(&["-   value: …$(DB_HOST)…", "+   value: …$(DB_HOTS)…"]),
        started_with(json!(["gunicorn", "-b", ":$PORT"])).fixed_by(&["- - …$PORT…", "+ - …$(PORT)…"]),
        started_with(json!(["sh", "-c", "gunicorn -b ':$PORT'"])).never_says("expands"),
    ]
}
