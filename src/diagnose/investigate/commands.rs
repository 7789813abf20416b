//! A program or script that could not be started.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{
    Mistake, Scene,
    fix::Proposal,
    json::Json,
    mounts::{self, Mount},
    names, paths,
    settings::Setting,
};

const DEFAULT_MODE: i64 = 0o644;
/// They read the file that follows them, which so needs no mode to run.
const INTERPRETERS: [&str; 10] = ["sh", "bash", "ash", "python", "python3", "node", "ruby", "php", "source", "."];
/// No image has a program for these.
const SHELL_WORDS: [&str; 5] = ["cd", "exec", "export", "set", "source"];

pub(super) fn missing(scene: &Scene, command: &str) -> Option<Mistake> {
    if command.contains(' ') {
        return one_item_for_a_whole_line(scene, command);
    }
    let mounts = Mount::all(scene)?;
    if let Some(mistake) = windows_line_ends(scene, command).or_else(|| mounted_script(scene, command, &mounts)) {
        return Some(mistake);
    }
    let path = paths::absolute(scene, command).filter(|_| command.contains('/'))?;
    // A file that is put in its place may still lack the mode to run.
    let mistake = paths::missing(scene, &path, &mounts)?;
    let mut sources = mounts.iter().filter(|mount| mount.volume.get("configMap").is_some());
    let would_run = is_interpreted(scene.container()?, command) || sources.all(|it| can_run(it.volume));
    Some(if would_run { mistake } else { mistake.with_fix(None) })
}

/// The command misspells a mounted script, or leaves out its directory.
fn mounted_script(scene: &Scene, command: &str, mounts: &[Mount]) -> Option<Mistake> {
    let wanted = Path::new(command).file_name()?.to_str()?;
    let mut scripts: Vec<(&Mount, PathBuf)> = Vec::new();
    for mount in mounts {
        let files = mounts::files(scene, mount.volume).unwrap_or_default();
        scripts.extend(files.into_iter().filter_map(|file| Some((mount, mount.place_of(file)?))));
    }
    let path = paths::absolute(scene, command).filter(|_| command.contains('/'));
    if scripts.iter().any(|(_, place)| Some(place) == path.as_ref()) {
        return None;
    }
    let is_near = |name: &str| name == wanted || names::is_a_slip(name, wanted);
    scripts.retain(|(_, place)| place.file_name().is_some_and(|name| is_near(&name.to_string_lossy())));
    let [(mount, place)] = &scripts[..] else { return None };

    let settings = Setting::all(scene)?;
    let naming: Vec<_> = settings.iter().filter(|setting| setting.has_the_argument(command)).collect();
    let [argument] = naming[..] else { return None };
    let place = place.to_str()?;
    let finding = format!("{} is mounted with {place}.", mounts::describe(mount.volume));
    let remedy = format!("Change {command} to {place} in {argument}");
    if !can_run(mount.volume) && !is_interpreted(scene.container()?, command) {
        let volume = mount.volume.name();
        return Some(Mistake::new(finding, format!("{remedy}, and set defaultMode: 0755 on volume {volume}.")));
    }
    let remedy = remedy + ".";
    let proposal = Proposal::exact(&remedy).under(format!("in {argument}:")).removes(command).adds(place);
    let script = place.rsplit('/').next()?;
    let mistake = Mistake::new(finding, remedy).with_fix(argument.fix_word(scene, proposal, command, place));
    Some(mistake.unless_another(script == wanted || names::is_surely_a_slip(script, wanted), script))
}

/// The kernel takes the carriage return for part of the interpreter's name, and reports the script as missing.
pub(super) fn windows_line_ends(scene: &Scene, command: &str) -> Option<Mistake> {
    let path = paths::absolute(scene, command)?;
    let holder = Mount::holding(&Mount::all(scene)?, &path)?;
    let config_map = scene.config_map(holder.volume["configMap"].name())?;
    let key = config_map["data"].keys().into_iter().find(|key| holder.place_of(key).as_ref() == Some(&path))?;
    let (first_line, _) = config_map["data"][key].text().split_once('\n')?;
    let source = format!("key {key} of ConfigMap {}", config_map.name());
    (first_line.starts_with("#!") && first_line.ends_with('\r')).then(|| {
        Mistake::new(format!("The script in {source} has CRLF line ends."), format!("Save {source} with LF line ends."))
    })
}

fn is_interpreted(container: &Value, script: &str) -> bool {
    let items = container["command"].items().iter().chain(container["args"].items());
    let words: Vec<_> = items.flat_map(|item| item.text().split([' ', ';', '\n'])).collect();
    let is_an_interpreter = |word: &str| INTERPRETERS.iter().any(|name| word.rsplit('/').next() == Some(name));
    words.windows(2).any(|pair| is_an_interpreter(pair[0]) && pair[1] == script)
}

fn can_run(volume: &Value) -> bool {
    let Some(source) = mounts::source_field(volume).map(|field| &volume[field]) else { return true };
    let own_modes = source["items"].items().iter().map(|item| &item["mode"]);
    own_modes.chain([&source["defaultMode"]]).filter_map(Value::as_i64).any(|mode| mode & 0o111 != 0)
}

fn one_item_for_a_whole_line(scene: &Scene, line: &str) -> Option<Mistake> {
    let first = scene.container()?["command"].items().first()?.as_str().filter(|first| *first == line)?;
    // Quotes, pipes and variables need a shell, which the image may not have.
    if !first.chars().all(|c| c.is_ascii_alphanumeric() || " -_./=:,".contains(c)) {
        return None;
    }
    let words: Vec<_> = first.split_whitespace().collect();
    let program = words.first()?;
    // Only the one word after -c would be the shell's script.
    let has_a_script = words.iter().rev().skip(2).any(|word| *word == "-c") && program.ends_with("sh");
    if program.contains('=') || SHELL_WORDS.contains(program) || has_a_script {
        return None;
    }
    let remedy = "Give the program and each argument as separate items of command.";
    let proposal = Proposal::exact(remedy)
        .removes(format!("command: [{}]", json!(first)))
        .adds(format!("command: {}", json!(words)));
    let fix = scene.fix_container(proposal, |container| {
        let command =
            container.get_mut("command")?.as_array_mut().filter(|command| command.first() == Some(&json!(first)))?;
        command.splice(..1, words.into_iter().map(Value::from));
        Some(())
    });
    Some(Mistake::new("The first item of its command holds the whole line.", remedy).with_fix(fix))
}

pub(super) fn not_executable(scene: &Scene, command: &str) -> Option<Mistake> {
    let path = paths::absolute(scene, command)?;
    let holder = Mount::holding(&Mount::all(scene)?, &path)?;
    if holder.path() == path
        && let Some(mistake) = paths::not_a_file(scene, holder)
    {
        if can_run(holder.volume) {
            return Some(mistake);
        }
        let remedy = format!("{} Set defaultMode: 0755 on volume {} too.", mistake.remedy?, holder.volume.name());
        return Some(Mistake::new(mistake.finding, remedy));
    }
    let (volume, field) = (holder.volume, mounts::source_field(holder.volume)?);
    let mode = volume[field]["defaultMode"].as_i64().unwrap_or(DEFAULT_MODE);
    let has_a_mode_of_its_own = volume[field]["items"].items().iter().any(|item| item.get("mode").is_some());
    if mode & 0o111 != 0 || has_a_mode_of_its_own {
        return None;
    }
    // Whoever may read it may then run it.
    let executable = mode | (mode & 0o444) >> 2;
    let remedy = format!("Set defaultMode: {executable:04o} on volume {}.", volume.name());
    let proposal = Proposal::widening_access(&remedy).under(format!("volume {}:", volume.name())).changes(
        "defaultMode",
        format!("{mode:04o}"),
        format!("{executable:04o}"),
    );
    let fix = scene.fix_pod(proposal, |spec| {
        let source = spec.get_mut("volumes")?.named_mut(volume.name())?.get_mut(field)?;
        source.as_object_mut()?.insert("defaultMode".into(), json!(executable));
        Some(())
    });
    let finding = format!("It comes from {}, whose files have mode {mode:04o}.", mounts::describe(volume));
    Some(Mistake::new(finding, remedy).with_fix(fix))
}
