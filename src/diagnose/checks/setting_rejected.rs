//! An argument or variable that the last rollout set, and that the fatal error speaks of.
//!
//! It may be a protection that somebody turned on. So it is never dropped or switched back, and only a value that
//! the error calls malformed may go back.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// A shorter value turns up in any error by chance.
const SHORTEST_VALUE: usize = 4;

/// One item of a container's `command`, `args` or `env`.
struct NewSetting<'a> {
    /// The flag's or the variable's.
    name: &'a str,
    field: Field,
    value: &'a str,
    /// What the field held in the revision before, and the value in that.
    before: Option<(&'a str, &'a str)>,
}

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Crashed { .. } = symptom else { return None };
    let (rollout, symptoms) = (subject.since_it_ran_well()?, subject.symptoms);
    let (before, now) = rollout.container(subject.name())?;
    let named: Vec<_> = flags(subject, before, now).into_iter().chain(variables(subject, before, now)).collect();
    let [NewSetting { name, field, value, before }] = &named[..] else { return None };

    let (number, finding) = (rollout.from.number, format!("{rollout} set {name}."));
    let is_malformed = symptoms.calls_a_value_malformed && symptoms.mentions(value);
    let mistake = match before.filter(|(_, old)| is_malformed && switches::is_safe_to_restore(name, old)) {
        Some((old, _)) => Mistake::new(
            field.clone(),
            finding,
            format!("Correct the value of {name}, or put it back as in revision {number}."),
        )
        .with_fix(Exact, Edit::set(field.clone(), old))
        .fix_described_as(format!("Put the value of {name} back as in revision {number}.")),
        None => Mistake::new(
            field.clone(),
            finding,
            format!("Correct {name}, or supply what it needs. Ask whoever set it before you undo it."),
        ),
    };
    Some(mistake.given(format!("The error of {} speaks of {name}.", subject.name())))
}

/// Each new or changed flag that the error names. Only one that is written `--flag=value` can go back.
fn flags<'a>(subject: &Subject, before: &'a ContainerSpec, now: &'a ContainerSpec) -> Vec<NewSetting<'a>> {
    let mut named = Vec::new();
    for (list, old_items, items) in [("command", &before.command, &now.command), ("args", &before.args, &now.args)] {
        for (index, item) in items.iter().enumerate().filter(|(_, item)| !old_items.contains(item)) {
            let Some((name, value)) = flag_of(item) else { continue };
            let before = old_items
                .iter()
                .filter(|old| !items.contains(old))
                .find_map(|old| Some((&**old, flag_of(old).filter(|(other, _)| *other == name)?.1)));
            if subject.symptoms.mentions(name.trim_start_matches('-')) {
                named.push(NewSetting { name, field: subject.field().at(list).index(index), value, before });
            }
        }
    }
    named
}

/// `--port` and `80` of `--port=80`.
fn flag_of(item: &str) -> Option<(&str, &str)> {
    let (flag, value) = item.split_once(['=', ' ']).unwrap_or((item, ""));
    (flag.starts_with('-') && flag.len() > 2).then_some((flag, value))
}

/// Each new or changed variable whose name or value is in the error.
fn variables<'a>(subject: &Subject, before: &'a ContainerSpec, now: &'a ContainerSpec) -> Vec<NewSetting<'a>> {
    let is_in_the_error = |it: &&EnvVar| {
        subject.symptoms.mentions(&it.name) || it.text().len() >= SHORTEST_VALUE && subject.symptoms.mentions(it.text())
    };
    let setting = |entry: &'a EnvVar| {
        let (name, field) = (&*entry.name, subject.field().at("env").item(&entry.name).at("value"));
        NewSetting {
            name,
            field,
            value: entry.text(),
            before: before.variable(name).map(|old| (old.text(), old.text())),
        }
    };
    now.env.iter().filter(|entry| !before.env.contains(entry)).filter(is_in_the_error).map(setting).collect()
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let given = |args: &[&str]| app(json!({"args": args}));
    let unknown = "shop: error: unknown long flag '--retention-time', try --help";
    let not_a_number = "FATAL strconv.Atoi: parsing \"eighty\": invalid syntax";
    let with_workers = |count, mode| setting(&[("WORKERS", count), ("MODE", mode)]);
    let changed = |name, old, new| {
        let error = format!("FATAL invalid configuration: invalid value \"{new}\" for {name}");
        setting(&[(name, new)]).after(setting(&[(name, old)])).logs(&error).says("revision 2 set")
    };
    let turned_on = |before| {
        setting(&[("AUTH_ENABLED", "true")])
            .after(before)
            .logs("FATAL: invalid configuration: AUTH_ENABLED needs an issuer")
    };
    vec![
        changed("AWS_REGION", "us-east-1", "eu-wst-1"),
        changed("TENANT_ID", "4711", "47l2"),
        changed("TIMEOUT", "30s", "30sek").fixed_by(&[]),
        given(&["--retry=8", "--retry=eighty"])
            .after(given(&["--retry=8"]))
            .logs("FATAL invalid value \"eighty\" for flag --retry")
            .says("set --retry"),
        given(&["-v", "--retention-time=s3cr3t"])
            .after(given(&["-v"]))
            .logs(unknown)
            .never_says("s3cr3t")
            .says("set --retention-time"),
        given(&["--dry-run"])
            .after(given(&[]))
            .logs("shop: error: unknown long flag '--dry-run'")
            .says("set --dry-run"),
        given(&["--fast"]).after(given(&[])).logs(unknown).never_says("revision 2 set"),
        given(&["--workers=eighty", "--fast"])
            .after(given(&["--workers=8"]))
            .logs("FATAL invalid value \"eighty\" for flag --workers")
            .fixed_by(&[]),
        turned_on(setting(&[])).says("set AUTH_ENABLED"),
        turned_on(setting(&[("AUTH_ENABLED", "false")])),
        changed("STRICT", "false", "ture"),
        changed("SSL_MODE", "prefer", "verify-ful"),
        changed("STORE", "pg://old-db/shop", "pg:/new-db"),
        changed("LOG_LEVEL", "info", "verbos").fixed_by(&[]),
        with_workers("eighty", "b").after(with_workers("8", "a")).logs(not_a_number).says("set WORKERS").fixed_by(&[]),
        with_workers("eighty", "b").after(with_workers("eighty", "a")).logs(not_a_number).never_says("revision 2 set"),
    ]
}
