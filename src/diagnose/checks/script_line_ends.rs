//! A script with CRLF line ends. The kernel takes the carriage return for part of the interpreter's name.

use std::path::PathBuf;

use super::prelude::*;

pub const CHECK: Check = Check::Spec(find);

fn find(subject: &Subject) -> Option<Vec<Mistake>> {
    let check = |(command, path, holder): (&str, PathBuf, MountedVolume)| {
        let config_map = subject.world.config_map(&holder.volume.config_map.as_ref()?.name)?;
        let key = config_map.keys().into_iter().find(|key| holder.place_of(key).as_ref() == Some(&path))?;
        config_map
            .value(key)?
            .split_once('\n')
            .filter(|(first, _)| first.starts_with("#!") && first.ends_with('\r'))?;
        let source = format!("key {key} of ConfigMap {}", config_map.name());
        let mistake = Mistake::new(
            Place::in_object(Kind::ConfigMap.named(config_map.name()), Field::of("data").key(key)),
            format!("The script in {source} has CRLF line ends."),
            format!("Save {source} with LF line ends."),
        );
        Some(mistake.proven().predicting([Symptom::CommandMissing(command.into())]))
    };
    Some(subject.mounted_programs()?.into_iter().filter_map(check).collect())
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let with_text = |text| {
        let web = on_a_volume(json!({"configMap": {"name": "scripts", "defaultMode": 0o755}}), "/scripts");
        let web =
            web.app(json!({"command": ["/scripts/start.sh"]})).beside([config_map("scripts", &[("start.sh", text)])]);
        web.logs("exec /scripts/start.sh: no such file or directory")
    };
    vec![
        with_text("#!/bin/sh\r\nserve\r\n").says("has CRLF line ends"),
        with_text("#!/bin/zsh\nserve\n").never_says("has CRLF"),
    ]
}
