//! Which volume holds a path, and which files a ConfigMap or Secret puts there.

use std::path::{Component, Path, PathBuf};

use super::Subject;
use crate::{
    diagnose::symptoms::{PathTrouble, Symptom},
    model::{
        Field, Mount, VolumeSource,
        spec::{ContainerSpec, PodSpec, Volume, VolumeMount},
    },
};

#[derive(Clone, Copy)]
pub struct MountedVolume<'a> {
    pub mount: &'a VolumeMount,
    pub volume: &'a Volume,
    pub container: &'a ContainerSpec,
    spec: &'a PodSpec,
}

impl<'a> MountedVolume<'a> {
    pub fn all_of(spec: &'a PodSpec, container: &'a ContainerSpec) -> impl Iterator<Item = Self> {
        let mounts = container.volume_mounts.iter();
        mounts.filter_map(move |mount| Some(Self { mount, volume: spec.volume(&mount.name)?, container, spec }))
    }

    /// The innermost one that holds this path.
    pub fn holding(mounts: impl IntoIterator<Item = Self>, path: &Path) -> Option<Self> {
        mounts.into_iter().filter(|it| path.starts_with(it.path())).max_by_key(|it| it.path().iter().count())
    }

    pub fn field(&self) -> Field {
        self.spec.field_of(self.container).at("volumeMounts").item_by("mountPath", &*self.mount.mount_path)
    }

    pub fn path(&self) -> &'a Path {
        Path::new(&self.mount.mount_path)
    }

    pub fn sub_path(&self) -> Option<&'a str> {
        Some(&*self.mount.sub_path).filter(|sub_path| !sub_path.is_empty())
    }

    /// Where this file of the volume appears in the container, if it does.
    pub fn place_of(&self, file: &str) -> Option<PathBuf> {
        match self.sub_path() {
            None => Some(self.path().join(file)),
            Some(sub_path) => (sub_path == file).then(|| self.path().into()),
        }
    }

    /// What a program meets if a directory is at the mount's path, where it expects a file.
    pub fn as_a_directory(&self) -> [Symptom; 2] {
        let path = &self.mount.mount_path;
        [Symptom::Path(path.clone(), PathTrouble::IsADirectory), Symptom::CommandNotExecutable(path.clone())]
    }

    /// False if the kubelet writes its files without the mode to run.
    pub fn can_run(&self) -> bool {
        let Some((_, source)) = self.volume.written_from() else { return true };
        let sources = self.volume.projections().filter_map(|(part, _)| Some(part.written_from()?.1)).chain([source]);
        sources
            .flat_map(|it| it.items())
            .map(|item| item.mode)
            .chain([source.default_mode])
            .flatten()
            .any(|mode| mode & 0o111 != 0)
    }
}

impl<'a> Subject<'a> {
    /// Those of the failing container.
    pub fn mounts(&self) -> Option<Vec<MountedVolume<'a>>> {
        Some(MountedVolume::all_of(self.spec()?, self.container()?).collect())
    }

    /// The absolute path that the program had this trouble with, and the mount that holds it.
    pub fn troubled_path(
        &self,
        symptom: &Symptom,
        trouble: PathTrouble,
    ) -> Option<(PathBuf, Option<MountedVolume<'a>>)> {
        let path = match symptom {
            Symptom::Path(path, how) if *how == trouble => path,
            // Only in a volume that may be written to is the owner sure to be what is wrong.
            Symptom::Path(path, PathTrouble::Unusable) if trouble == PathTrouble::Denied => self
                .failed
                .mount_of(path)
                .filter(|it| !it.is_read_only && it.source.object().is_none())
                .and(Some(path))?,
            Symptom::CommandMissing(path)
                if trouble == PathTrouble::Missing && path.contains('/') && !path.contains(' ') =>
            {
                path
            }
            _ => return None,
        };
        let path = absolute(self.container()?, path)?;
        let holder = MountedVolume::holding(self.mounts()?, &path);
        Some((path, holder))
    }

    /// What the cached pod tells of a denial: the claim's mount, and words for how sure that is.
    pub fn claim_it_was_denied(&self, symptom: &Symptom) -> Option<(&Mount, &'static str)> {
        let claims: Vec<_> =
            self.failed.container?.mounts.iter().filter(|it| it.source == VolumeSource::Claim).collect();
        match (symptom, &claims[..]) {
            (Symptom::Path(path, PathTrouble::Denied | PathTrouble::Unusable), _) if path.starts_with('/') => {
                Some((self.failed.mount_of(path).filter(|mount| claims.contains(mount))?, "That is"))
            }
            (Symptom::Path(_, PathTrouble::Denied) | Symptom::AccessDenied, [only]) => {
                Some((only, "That is most likely"))
            }
            _ => None,
        }
    }

    /// Each program that a container starts from a volume: the first item of its command, or one that has failed.
    pub fn mounted_programs(&self) -> Option<Vec<(&'a str, PathBuf, MountedVolume<'a>)>> {
        let spec = self.spec()?;
        let failed = self.symptoms.all.iter().filter_map(|symptom| match symptom {
            Symptom::CommandMissing(command) | Symptom::CommandNotExecutable(command) => {
                Some((self.container()?, command))
            }
            _ => None,
        });
        let first_items = spec.all_containers().filter_map(|container| Some((container, container.command.first()?)));
        let with_its_mount = |(container, command): (&'a ContainerSpec, &'a String)| {
            let path = absolute(container, command).filter(|_| command.contains('/'))?;
            let holder = MountedVolume::holding(MountedVolume::all_of(spec, container), &path)?;
            Some((&**command, path, holder))
        };
        Some(failed.chain(first_items).filter_map(with_its_mount).collect())
    }

    /// Whether a file from this volume would do for the symptom. A program that is put in its place may lack the mode to run.
    pub fn would_run(&self, symptom: &Symptom, mount: &MountedVolume) -> bool {
        /// They read the file that follows them, which so needs no mode to run.
        const INTERPRETERS: [&str; 10] =
            ["sh", "bash", "ash", "python", "python3", "node", "ruby", "php", "source", "."];
        let Symptom::CommandMissing(script) = symptom else { return true };
        let words: Vec<_> = mount.container.arguments().flat_map(|item| item.split([' ', ';', '\n'])).collect();
        let is_an_interpreter = |word: &str| INTERPRETERS.iter().any(|name| word.rsplit('/').next() == Some(name));
        mount.can_run() || words.windows(2).any(|pair| is_an_interpreter(pair[0]) && pair[1] == script)
    }

    /// The files in a volume, where they are known. Those of a Secret are known only from `items`.
    pub fn files_in(&self, volume: &'a Volume) -> Option<Vec<&'a str>> {
        if volume.projected.is_some() {
            let parts = volume.projections().map(|(part, _)| self.files_in(part));
            return Some(parts.collect::<Option<Vec<_>>>()?.concat());
        }
        let source = volume.config_map.as_ref().or(volume.secret.as_ref()).or(volume.downward_api.as_ref())?;
        if !source.items().is_empty() {
            return Some(source.items().iter().map(|item| &*item.path).collect());
        }
        Some(self.world.config_map(&volume.config_map.as_ref()?.name)?.keys())
    }
}

/// A path from a log may go into a mount, so it must go nowhere but down, and stay out of the kernel's files.
fn absolute(container: &ContainerSpec, path: &str) -> Option<PathBuf> {
    let joined = Path::new(&container.working_dir).join(path);
    let goes_up = joined.components().any(|part| part == Component::ParentDir);
    let is_of_the_kernel = joined.starts_with("/proc") || joined.starts_with("/sys");
    (joined.is_absolute() && !goes_up && !is_of_the_kernel).then(|| joined.components().collect())
}

/// Many programs have their own directories in these.
pub fn is_a_shared_directory(path: &Path) -> bool {
    ["/", "/home", "/var", "/var/lib"].iter().any(|shared| path == Path::new(shared))
}

/// Some programs keep their data in a place for scratch files, as Kafka does in /tmp/kafka-logs.
pub fn speaks_of_data(path: &Path) -> bool {
    const OF_DATA: &str = "aof audit backup backups bitnami data database db journal kafka lib rdb sqlite \
                           sqlite3 storage uploads wal zookeeper";
    super::names::words(&path.to_string_lossy()).iter().any(|word| OF_DATA.split(' ').any(|it| it == word))
}
