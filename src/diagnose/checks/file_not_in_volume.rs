//! A path in the directory of a ConfigMap or Secret that has no such file.

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

fn find(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let (path, Some(holder)) = subject.troubled_path(symptom, PathTrouble::Missing)? else { return None };
    let (volume, directory) = (holder.volume, holder.path().display());
    volume.written_from().filter(|_| holder.sub_path().is_none())?;
    let file = path.strip_prefix(holder.path()).ok()?.to_str().filter(|file| !file.is_empty())?;
    let mistake = |finding: String, remedy: String| Mistake::new(volume.field(), finding, remedy);
    let Some(files) = subject.files_in(volume) else {
        return volume
            .secret
            .as_ref()
            .map(|_| mistake(format!("{directory} is {volume}."), format!("Give {volume} a key {file}.")));
    };
    let config_map = volume.config_map.as_ref().and_then(|source| subject.world.config_map(&source.name));
    let instead = |near: &str| format!("{volume}, which is mounted at {directory}, has {near} instead.");
    let mistake = match names::misspellings(file, files.clone()) {
        _ if files.contains(&file) => return None,
        _ if config_map.is_some_and(|it| it.keys().contains(&file)) => mount_again_as(
            subject,
            volume,
            file,
            file,
            format!("{volume} has that key, but the volume's items leave it out."),
        )?,
        Closest::One(near) => mount_again_as(subject, volume, near, file, instead(near))?
            .unless_another(names::is_surely_a_slip(file, near), near),
        Closest::Several(near) => {
            mistake(instead(&names::list(near)), format!("Rename the one that is meant to {file}."))
        }
        Closest::None => mistake(
            format!(
                "{directory} is {volume}, which has only {} and hides the image's files there.",
                names::list(files)
            ),
            format!(
                "Add a key {file} to {volume}. If the image has that file, mount each key by itself, with subPath."
            ),
        ),
    };
    Some(
        mistake
            .given(format!("There is no {}.", path.display()))
            .proven()
            .fixed_only_if(subject.would_run(symptom, &holder)),
    )
}

/// Gives a file or key of the volume a further name.
fn mount_again_as<'a>(
    subject: &Subject<'a>,
    volume: &'a Volume,
    existing: &str,
    file: &str,
    finding: String,
) -> Option<Mistake> {
    // In a projected volume, each source has items of its own.
    let has_it =
        |(part, _): &(&'a Volume, Field)| subject.files_in(part).is_some_and(|files| files.contains(&existing));
    let (part, field) = volume.projections().find(has_it).unwrap_or((volume, volume.field()));
    let (source_field, source) = part.written_from()?;
    let key = source.items().iter().find(|item| item.path == existing).map_or(existing, |item| &item.key);
    // Once there are items, a key that is not among them is no longer mounted.
    let kept = subject.files_in(part)?.into_iter().filter(|_| source.items().is_empty()).map(|key| (key, key));
    let items = field.at(source_field).at("items");
    let append = |(key, path)| Edit::append(items.clone(), json!({"key": key, "path": path}));
    let edit: Edit = kept.chain([(key, file)]).map(append).collect();
    Some(
        Mistake::new(items, finding, format!("Mount key {key} as {file}, with the volume's items."))
            .with_fix(Exact, edit),
    )
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let renamed = ["+ - {key: app.yml, path: app.yaml}"];
    let projecting = |other: Value| {
        let sources = json!({"projected": {"sources": [{"secret": other}, {"configMap": {"name": "settings"}}]}});
        on_a_volume(sources, "/etc/shop").beside([config_map("settings", &[("app.yml", "text")])]).logs(NO_FILE)
    };
    vec![
        mounting("/etc/shop", &["app.yml"]).logs(NO_FILE).fixed_by(&renamed),
        mounting("/etc/shop", &["app.yml", "App.yaml"]).logs(NO_FILE).says("App.yaml and app.yml instead"),
        mounting("/etc/shop", &["db.yaml"]).logs(NO_FILE).says("has only db.yaml"),
        projecting(json!({"name": "s", "items": [{"key": "k", "path": "token"}]})).fixed_by(&renamed),
        projecting(json!({"name": "s"})).never_says("instead"),
    ]
}
