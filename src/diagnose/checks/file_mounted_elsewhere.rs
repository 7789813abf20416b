//! A file that a volume of the pod has, but not at the path where the program looks.

use std::path::Path;

use super::prelude::*;

pub const CHECK: Check = Check::Symptom(find);

/// The most files that a fix mounts one by one.
const FILE_MOUNTS: usize = 5;
const OF_A_CREDENTIAL: [&str; 8] = ["cert", "credentials", "crt", "key", "kubeconfig", "password", "pem", "token"];

fn find<'a>(subject: &Subject<'a>, symptom: &Symptom) -> Option<Mistake> {
    let Some((path, holder)) = subject.troubled_path(symptom, PathTrouble::Missing) else {
        return relative(subject, symptom);
    };
    let (file, spec) = (path.file_name()?.to_str()?, subject.spec()?);
    let has_it = |volume: &&'a Volume| subject.files_in(volume).is_some_and(|files| files.contains(&file));
    let mistake = match spec.volumes.iter().filter(has_it).collect::<Vec<_>>()[..] {
        _ if holder.is_some_and(|holder| holder.volume.written_from().is_some()) => return None,
        [] => return None,
        [volume] => in_one_volume(subject, symptom, volume, &path, holder)?,
        ref several => Mistake::new(
            subject.field().at("volumeMounts"),
            format!("{} each have a file {file}.", names::list(several)),
            format!("Mount the one that is meant at {}.", path.display()),
        ),
    };
    Some(mistake.given(format!("There is no {}.", path.display())))
}

fn in_one_volume<'a>(
    subject: &Subject<'a>,
    symptom: &Symptom,
    volume: &'a Volume,
    path: &Path,
    holder: Option<MountedVolume>,
) -> Option<Mistake> {
    let (file, spec, mounts) = (path.file_name()?.to_str()?, subject.spec()?, subject.mounts()?);
    let place_in = |mount: MountedVolume| mount.place_of(file).filter(|_| mount.volume.name == volume.name);
    let place = mounts.iter().copied().find_map(place_in);
    // Many programs call their file config.yaml.
    let has_it_elsewhere =
        |it: &&'a ContainerSpec| MountedVolume::all_of(spec, it).filter_map(place_in).any(|place| place != path);
    if let Some(other) = spec.all_containers().find(has_it_elsewhere).filter(|_| place.is_none()) {
        return Some(Mistake::clue(format!("{volume} has a file {file}, but it is mounted for {}.", other.name)));
    }
    let finding = match &place {
        Some(place) => format!("{volume} has that file, but it is mounted at {}.", place.display()),
        None => format!("{volume} has that file, but {} does not mount it.", subject.name()),
    };
    let field = subject.field().at("volumeMounts");
    let mistake = Mistake::new(field.clone(), finding, format!("Mount {file} of {volume} at {}.", path.display()));

    // Two certificates, or two stages' settings, often have files of the same names. And a file that is mounted
    // into stored data leaves an empty one behind there.
    let is_a_credential = names::words(file).iter().any(|word| OF_A_CREDENTIAL.contains(&&**word));
    let stages = |path: &Path| names::words(&path.to_string_lossy()).into_iter().filter(|word| names::is_a_stage(word));
    let is_in_use =
        |place: &Path| subject.settings().iter().any(|it| !it.offsets_of_word(&place.to_string_lossy()).is_empty());
    let may_be_another =
        place.as_ref().is_some_and(|place| is_a_credential || !stages(place).eq(stages(path)) || is_in_use(place));
    if may_be_another || holder.is_some_and(|holder| holder.volume.empty_dir.is_none()) {
        return Some(mistake.only_if("that is the file that is meant, and not one of the same name"));
    }
    // Its other files are likely to be wanted beside it. Mounting each by itself hides nothing of the image.
    let files = subject.files_in(volume).filter(|files| files.len() <= FILE_MOUNTS).unwrap_or(vec![file]);
    let places = files.into_iter().map(|file| (file, path.with_file_name(file)));
    let free = places.filter(|(_, path)| mounts.iter().all(|mount| mount.path() != path));
    let as_a_mount = |(file, path)| json!({"name": volume.name, "mountPath": path, "subPath": file, "readOnly": true});
    let edit: Edit = free.map(|it| Edit::append(field.clone(), as_a_mount(it))).collect();
    let has_a_secret = volume.secret.is_some() || volume.projections().any(|(part, _)| part.secret.is_some());
    let is_mounted_whole = mounts.iter().any(|it| it.volume.name == volume.name && it.sub_path().is_none());
    let kind = if has_a_secret && !is_mounted_whole { WidensAccess } else { Exact };
    let is_in_the_template = subject.template().is_some_and(|template| template.volume(&volume.name).is_some());
    let would_run = !matches!(symptom, Symptom::CommandMissing(_));
    Some(mistake.with_fix(kind, edit).fixed_only_if(is_in_the_template && would_run))
}

/// A relative path starts from the image's WORKDIR, which no object shows, so there is no fix.
fn relative(subject: &Subject, symptom: &Symptom) -> Option<Mistake> {
    let Symptom::Path(path, PathTrouble::Missing) = symptom else { return None };
    let file = Path::new(path).file_name().filter(|_| !path.starts_with('/'))?.to_str()?;
    let mount = subject
        .mounts()?
        .into_iter()
        .find(|it| subject.files_in(it.volume).is_some_and(|files| files.contains(&file)))?;
    let place = mount.place_of(file)?;
    let mistake = Mistake::new(
        mount.field(),
        format!("That path is relative, and {} puts the file at {}.", mount.volume, place.display()),
        format!("Give {} the path {}, or mount the file in its working directory.", subject.name(), place.display()),
    );
    Some(mistake.given(format!("There is no {path}.")))
}

#[cfg(test)]
pub fn examples() -> Vec<Example> {
    use crate::testing::examples::*;
    let in_any_words = |path: &str| {
        [
            format!("2025/06/15 12:00:00 failed to load config: open {path}: no such file or directory"),
            traceback(&format!("FileNotFoundError: [Errno 2] No such file or directory: '{path}'")),
            format!("Error: ENOENT: no such file or directory, open '{path}'\n    at Object.openSync (node:fs:573:18)"),
            format!("/app/a.rb:3:in `read': No such file or directory @ rb_sysopen - {path} (Errno::ENOENT)"),
            format!("Exception in thread \"main\" java.io.FileNotFoundException: {path} (No such file or directory)"),
            format!("Exception in thread \"main\" java.nio.file.NoSuchFileException: {path}\n\tat a.B.c(B.java:3)"),
            format!("Unhandled exception. System.IO.FileNotFoundException: Could not find file '{path}'.\n   at A.B()"),
            format!("cat: can't open '{path}': No such file or directory"),
        ]
    };
    let nginx =
        "nginx: [emerg] open() \"/etc/shop/app.yaml\" failed (2: No such file or directory) in /etc/nginx/a.conf:3";
    let mounted = ["+ - {name: files, mountPath: /etc/shop/app.yaml, readOnly: true, subPath: app.yaml}"];
    let web = mounting("/config", &["app.yaml"]);
    let of_a_sidecar = |path: &str| {
        let sidecar = json!({"name": "shipper", "volumeMounts": [{"name": "files", "mountPath": path}]});
        web.clone().app(json!({"volumeMounts": null})).sidecar(sidecar).logs(NO_FILE)
    };
    let secret = json!({"secret": {"name": "s", "items": [{"key": "k", "path": "app.yaml"}]}});
    let projected = on_a_volume(json!({"projected": {"sources": [secret]}}), "/config");
    let mounts = json!([{"name": "files", "mountPath": "/config"}, {"name": "data", "mountPath": "/etc/shop"}]);
    let volumes = json!([{"name": "files", "configMap": {"name": "settings"}}, {"name": "data", "nfs": {"path": "/"}}]);
    let on_nfs = app(json!({"volumeMounts": mounts})).pod(json!({"volumes": volumes}));
    let mut all = vec![
        on_nfs.beside([config_map("settings", &[("app.yaml", "a")])]).logs(NO_FILE).says("but only if"),
        web.clone().app(json!({"args": ["--otel-config=/config/app.yaml"]})).logs(NO_FILE).says("but only if"),
        web.logs(nginx).fixed_by(&mounted),
        of_a_sidecar("/etc/shipper").says("it is mounted for shipper"),
        of_a_sidecar("/etc/shop").says("app does not mount it").fixed_by(&mounted),
        projected.logs(NO_FILE).says("mounted at /config/app.yaml").fixed_by(&[]),
        projected.app(json!({"volumeMounts": null})).logs(NO_FILE).has_fix("WidensAccess", "Deployment/web", &[]),
        mounting("/config", &["other.yaml"]).logs(NO_FILE).never_says("ConfigMap settings"),
        web.logs("FATAL open /etc/../app.yaml: no such file or directory"),
        mounting("/config/staging", &["app.yaml"]).logs(NO_FILE).says("but only if"),
        mounting("/etc/server", &["tls.key"]).logs(&NO_FILE.replace("app.yaml", "tls.key")).says("but only if"),
    ];
    all.extend(
        in_any_words("/etc/shop/app.yaml").map(|log| web.logs(&log).says("at /config/app.yaml").fixed_by(&mounted)),
    );
    for log in ["shop/app.yaml", "./shop/app.yaml"].into_iter().flat_map(in_any_words) {
        all.push(web.clone().app(json!({"workingDir": "/etc"})).logs(&log).fixed_by(&mounted));
        all.push(web.logs(&log).says("That path is relative"));
    }
    all
}
