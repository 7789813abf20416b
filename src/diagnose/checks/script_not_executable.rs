//! A program in a volume that lacks the mode to run.

use std::path::{Path, PathBuf};

use super::prelude::*;
use crate::model::VolumeSource;

pub const CHECK: Check = Check::Spec(find);

const DEFAULT_MODE: i64 = 0o644;

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let by_its_mode = subject.mounted_programs().into_iter().flatten().filter_map(|it| without_the_mode(subject, it));
    let by_the_failure = subject.symptoms.all.iter().filter_map(|symptom| in_any_volume(subject, symptom));
    Some(by_its_mode.chain(by_the_failure).collect())
}

fn without_the_mode<'a>(
    subject: &Subject<'a>,
    (command, path, holder): (&str, PathBuf, MountedVolume<'a>),
) -> Option<Mistake> {
    let (volume, (source_field, source)) = (holder.volume, holder.volume.written_from()?);
    let symptom = Symptom::CommandNotExecutable(command.into());
    let has_the_file =
        |files: Vec<&str>| files.iter().any(|file| holder.place_of(file).as_deref() == Some(Path::new(&path)));
    let is_started = holder.container.command.first().is_some_and(|first| first == command);
    let is_there = subject.symptoms.has(&symptom) || is_started && subject.files_in(volume).is_some_and(has_the_file);
    if !is_there || holder.can_run() || source.items().iter().any(|item| item.mode.is_some()) {
        return None;
    }
    // Whoever may read it may then run it.
    let mode = source.default_mode.unwrap_or(DEFAULT_MODE);
    let (executable, field) = (mode | (mode & 0o444) >> 2, volume.field().at(source_field).at("defaultMode"));
    let mistake = Mistake::new(
        field.clone(),
        format!("It comes from {volume}, whose files have mode {mode:04o}."),
        format!("Set defaultMode: {executable:04o} on volume {}.", volume.name),
    );
    let mistake = mistake.given(format!("{} runs {command}.", holder.container.name)).proven().predicting([symptom]);
    Some(mistake.with_fix(WidensAccess, Edit::set(field, executable)))
}

/// What the cached pod tells, where the volume's mode is unknown or not in the spec.
fn in_any_volume(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::CommandNotExecutable(command) = symptom else { return None };
    let mount = subject.failed.mount_of(command)?;
    let remedy = match mount.source {
        VolumeSource::ConfigMap(_) | VolumeSource::Secret(_) if subject.spec().is_some() => return None,
        VolumeSource::ConfigMap(_) | VolumeSource::Secret(_) => {
            format!("Set defaultMode: 0755 on volume {}, which {command} comes from.", mount.volume)
        }
        _ => format!("Run chmod +x on {command} in volume {}, which must not be noexec.", mount.volume),
    };
    Some(
        Mistake::new(mount.volume_field(), "", remedy)
            .given(format!("{command} cannot be run."))
            .predicting([symptom.clone()]),
    )
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let denied = |mode| {
        running(json!(["/scripts/start.sh"]), mode).cannot_start("exec: \"/scripts/start.sh\": permission denied")
    };
    vec![
        denied(0o644).has_fix("WidensAccess", "Deployment/web", &["-   defaultMode: 0644", "+   defaultMode: 0755"]),
        denied(0o755),
    ]
}
