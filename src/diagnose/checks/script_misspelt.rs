//! A command that misspells a mounted script, or leaves out its directory.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::CommandMissing(command) = symptom else { return None };
    let wanted = Path::new(command).file_name()?.to_str()?;
    let mut scripts = Vec::new();
    for mount in subject.mounts()? {
        let files = subject.files_in(mount.volume).unwrap_or_default();
        scripts.extend(files.into_iter().filter_map(|file| Some((mount, mount.place_of(file)?))));
    }
    let path = subject.troubled_path(symptom, PathTrouble::Missing).map(|(path, _)| path);
    if scripts.iter().any(|(_, place)| Some(place) == path.as_ref()) {
        return None;
    }
    let is_near = |name: &str| name == wanted || names::is_a_slip(name, wanted);
    scripts.retain(|(_, place)| place.file_name().is_some_and(|name| is_near(&name.to_string_lossy())));
    let [(mount, script)] = &scripts[..] else { return None };
    let naming = subject.settings().iter().filter(|it| it.is_an_argument() && !it.offsets_of_word(command).is_empty());
    let [argument] = Vec::from_iter(naming)[..] else { return None };

    let (script, place) = (script.to_str()?, argument.place(subject));
    let finding = format!("{} is mounted with {script}.", mount.volume);
    let remedy = format!("Change {command} to {script} in {argument}");
    if !subject.would_run(symptom, mount) {
        let remedy = format!("{remedy}, and set defaultMode: 0755 on volume {}.", mount.volume.name);
        return Some(Mistake::new(place, finding, remedy));
    }
    let (offsets, name) = (argument.offsets_of_word(command), script.rsplit('/').next()?);
    let edit =
        (offsets.len() == 1).then(|| Edit::rewrite(place.field.clone(), offsets, command, script).showing_values());
    let mistake = Mistake::new(place, finding, remedy + ".").given(format!("There is no {command}."));
    Some(mistake.with_fix(Exact, edit).unless_another(name == wanted || names::is_surely_a_slip(name, wanted), name))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let (typo, mended) = ("/scripts/strat.sh", ["+ - /scripts/start.sh"]);
    let starting = |command: &str, mode| running(json!([command]), mode).cannot_start(&no_such_command(command));
    let in_a_shell = running(json!(["sh", "-c", "cd /; exec /scripts/strat.sh -v"]), 0o755);
    vec![
        starting(typo, 0o755).fixed_by(&mended),
        starting(typo, 0o644).says("and set defaultMode: 0755"),
        starting("/start.sh", 0o755).fixed_by(&mended),
        starting("/scripts/stop.sh", 0o755).says("only start.sh"),
        running(json!(["start.sh"]), 0o755)
            .cannot_start("exec: \"start.sh\": executable file not found in $PATH")
            .fixed_by(&mended),
        running(json!(["sh", typo]), 0o644)
            .exits(2, &format!("sh: can't open '{typo}': No such file"))
            .fixed_by(&mended),
        in_a_shell.exits(127, &format!("sh: exec: line 0: {typo}: not found")).fixed_by(&["+ - …/scripts/start.sh…"]),
        running(json!(["/scripts/start.sh"]), 0o755).exits(127, "/scripts/start.sh: line 3: curl: command not found"),
    ]
}
