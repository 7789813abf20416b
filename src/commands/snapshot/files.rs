//! Reads the files, folders and archives that are given to `explain -f`.

use std::{
    collections::BTreeMap,
    io::Read,
    path::{Path, PathBuf},
};

use super::{
    Collection, Notes, Snapshot, Supplier,
    archive::{self, FileContent, FileInput},
    documents,
    objects::FoundObjects,
    saved::Saved,
    yaml,
};
use crate::{
    cluster::{Cluster, Kind, policy::Policy},
    error::Error,
    import::{
        self, Known, Texts,
        layout::{self, FileRole},
        log::{LogPlace, WhichRun},
    },
    model::{self, Seconds},
    source::decode_text,
    text,
};

/// No bundle takes longer to list its objects, so a quiet namespace was saved at most this long before the newest time.
const COLLECTING_TAKES: Seconds = 600;

const WHAT_IS_ACCEPTED: &str = "poddiag reads a log that has an error, the output of `kubectl describe`, tables of pods and \
    Events, objects as `kubectl get pods,events -o yaml` prints them, and support bundles";

#[derive(Default)]
struct Reader {
    objects: FoundObjects,
    texts: Texts,
    saved: Saved,
    /// The files of a collection, by their paths in it.
    collected: BTreeMap<String, String>,
    has_read_a_bundle: bool,
    /// The likely reason, should a folder yield nothing.
    first_skipped: Option<Error>,
}

/// The files of one folder or archive that must wait until all of it has been seen.
#[derive(Default)]
struct Pending {
    documents: Vec<(PathBuf, FileContent)>,
    texts: Vec<(PathBuf, FileContent)>,
    copies_of_pods: Vec<((String, String), PathBuf, FileContent)>,
    is_a_bundle: bool,
    /// How many files hold nothing of use.
    unread: usize,
}

/// `-` is standard input. Without `logs`, folders among the inputs are searched for logs too.
pub fn read(inputs: &[PathBuf], logs: Option<&Path>, home: &str) -> Result<Snapshot, Error> {
    let mut reader = Reader { objects: FoundObjects::new(), ..Reader::default() };
    for path in inputs {
        match archive::open(path)? {
            FileInput::One(source) => reader.file(source).map_err(|why| Error::input(path, why))?,
            FileInput::Many(files) => reader.many(path, files, logs.is_none())?,
        }
    }
    logs.map_or(Ok(()), |folder| reader.logs_in(folder))?;
    snapshot_of(reader, &inputs[0], home)
}

/// For what was pasted.
pub fn read_text(text: &str, home: &str) -> Result<Snapshot, Error> {
    let (mut reader, name) = (Reader { objects: FoundObjects::new(), ..Reader::default() }, Path::new("the text"));
    reader.file(text.as_bytes()).map_err(|why| Error::input(name, why))?;
    snapshot_of(reader, name, home)
}

fn snapshot_of(mut reader: Reader, first_input: &Path, home: &str) -> Result<Snapshot, Error> {
    let failed = |why| Error::input(first_input, why);
    if !reader.collected.is_empty() {
        let mut snapshot = Collection::open(reader.collected, home).map_err(failed)?;
        reader.objects.decoded.into_iter().for_each(|object| snapshot.pipeline.load(object, snapshot.now));
        return Ok(snapshot);
    }
    let (has_objects, is_timeless) = (!reader.objects.names.is_empty(), reader.finish_the_texts().map_err(failed)?);
    match reader.objects.why_it_is_useless() {
        None => Ok(reader.into_a_snapshot(home, is_timeless)),
        Some(_) if !has_objects && !reader.saved.is_empty() && reader.first_skipped.is_none() => {
            Err(failed(format!("it shows no error and no pod. {WHAT_IS_ACCEPTED}")))
        }
        Some(advice) => Err(reader.first_skipped.unwrap_or_else(|| failed(advice))),
    }
}

fn idle_policies(cluster: &Cluster) -> Vec<String> {
    let is_in_use =
        |policy: &Policy| cluster.pods().any(|pod| policy.applies(&cluster.home, pod.namespace(), &pod.labels));
    let idle = cluster.policies().filter(|policy| !is_in_use(policy));
    idle.map(|policy| format!("{policy} selects none of these pods")).collect()
}

impl Reader {
    fn file(&mut self, source: impl Read) -> Result<(), String> {
        let text = decode_text(source)?;
        if import::holds_only_objects(&text) { self.documents(&text, None) } else { self.text(&text) }
    }

    fn text(&mut self, text: &str) -> Result<(), String> {
        let (documents, has_other_parts) = self.texts.add(text)?;
        documents.iter().try_for_each(|text| self.documents(text, None))?;
        match () {
            _ if has_other_parts || !documents.is_empty() => Ok(()),
            _ if text.trim().is_empty() => Err(format!("it is empty. {WHAT_IS_ACCEPTED}")),
            _ => Err(format!("it shows no error and no pod. {WHAT_IS_ACCEPTED}")),
        }
    }

    /// `kind` is that of the objects which name none.
    fn documents(&mut self, text: &str, kind: Option<Kind>) -> Result<(), String> {
        for part in self.saved.take_dumped_logs(text) {
            documents::for_each_of(kind, part, &mut |kind, value| self.objects.add(kind, &value))?;
        }
        Ok(())
    }

    fn many(&mut self, root: &Path, files: archive::Files, takes_logs: bool) -> Result<(), Error> {
        // The folder that was given may itself be within a bundle.
        let real = root.canonicalize().ok().filter(|path| path.is_dir()).unwrap_or_default();
        let above: Vec<_> = real.iter().filter_map(|name| name.to_str()).collect();
        let above = &above[above.len().saturating_sub(3)..];
        let mut pending = Pending::default();
        files
            .for_each(|path, file| {
                let shown = root.join(path.join("/"));
                match layout::role(above, path) {
                    FileRole::Objects(kind) => {
                        pending.is_a_bundle = true;
                        self.within(&shown, &file.text()?, Some(kind));
                    }
                    FileRole::CopyOfAPod(namespace, name) => {
                        pending.copies_of_pods.push(((namespace, name), shown, file.keep()?))
                    }
                    FileRole::Log(place) if takes_logs || !place.namespace.is_empty() => {
                        self.saved.add(place, file.keep_its_end()?)
                    }
                    FileRole::DumpedLogs => drop(self.saved.take_dumped_logs(&file.text()?)),
                    FileRole::Collected(name) => {
                        if self.collected.insert(name, file.text()?).is_some() {
                            return Err("it is a second collection, and one can be explained at a time".into());
                        }
                    }
                    FileRole::Document => pending.documents.push((shown, file.keep()?)),
                    FileRole::Text => pending.texts.push((shown, file.keep()?)),
                    FileRole::Unread | FileRole::Other | FileRole::Log(_) => pending.unread += 1,
                }
                Ok(())
            })
            .map_err(|why| Error::input(root, why))?;
        self.has_read_a_bundle |= pending.is_a_bundle;
        self.finish(root, pending)
    }

    fn finish(&mut self, root: &Path, pending: Pending) -> Result<(), Error> {
        let Pending { documents, mut texts, copies_of_pods, is_a_bundle, mut unread } = pending;
        let text_of = |path: &Path, content: &FileContent| content.text().map_err(|why| Error::input(path, why));
        for ((namespace, name), path, content) in copies_of_pods {
            if !self.objects.names.contains(&(namespace, Kind::Pod.named(&name))) {
                self.within(&path, &text_of(&path, &content)?, Some(Kind::Pod));
            }
        }
        if is_a_bundle {
            unread += documents.len() + texts.len();
        } else {
            // What lies beside the objects, such as a README, is of no interest.
            unread = 0;
            for (path, content) in documents {
                match text_of(&path, &content)? {
                    text if import::holds_only_objects(&text) => self.within(&path, &text, None),
                    _ => {
                        unread += 1;
                        texts.push((path, content));
                    }
                }
            }
        }
        if !is_a_bundle && !self.objects.has_subjects {
            for (path, content) in texts {
                match self.text(&text_of(&path, &content)?) {
                    Ok(()) => unread = unread.saturating_sub(1),
                    Err(why) => drop(self.first_skipped.get_or_insert(Error::input(&path, why))),
                }
            }
        }
        if unread > 0 {
            let files = text::count(unread as u64, "file");
            self.objects.notes.push(format!("passed over {files} in {} with no objects that it reads", root.display()));
        }
        Ok(())
    }

    /// One broken file does not spoil its folder.
    fn within(&mut self, path: &Path, text: &str, kind: Option<Kind>) {
        // Only the checks of a ConfigMap ask who owns which key.
        let shortened = kind.filter(|kind| *kind != Kind::ConfigMap).map(|_| yaml::without_owned_fields(text));
        if let Err(why) = self.documents(shortened.as_deref().unwrap_or(text), kind) {
            self.objects.notes.push(format!("stopped reading {}: {why}", path.display()));
            self.objects.is_partial |= kind.is_none_or(|kind| kind == Kind::Pod);
            self.first_skipped.get_or_insert(Error::input(path, why));
        }
    }

    fn logs_in(&mut self, folder: &Path) -> Result<(), Error> {
        let advice = "--logs takes a folder that holds <container>.log or <pod>/<container>.log";
        let Some(FileInput::Many(files)) = archive::open(folder).ok() else {
            return Err(Error::input(folder, advice.into()));
        };
        let read = files.for_each(|path, file| {
            if let FileRole::Log(place) = layout::role(&[], path) {
                self.saved.add(place, file.keep_its_end()?);
            }
            Ok(())
        });
        read.map_err(|why| Error::input(folder, why))
    }

    /// Says whether no input has a time.
    fn finish_the_texts(&mut self) -> Result<bool, String> {
        let now = self.objects.newest.values().copied().max().filter(|&time| time > 0);
        let known = Known { objects: std::mem::take(&mut self.objects.names), now };
        let imported = std::mem::take(&mut self.texts).finish(&known, model::now());
        let is_timeless = imported.now.is_none() && !imported.objects.is_empty();
        for mut object in imported.objects {
            super::tidy(&mut object);
            self.objects.add(&object["kind"].as_str().map(String::from).unwrap_or_default(), &object)?;
        }
        self.objects.newest.extend(imported.now.map(|now| (Default::default(), now)));
        for (place, text) in imported.logs {
            // Nothing says whether such a log was asked for with --previous.
            let run = if place.pod.is_empty() { WhichRun::Failed } else { place.run };
            self.saved.add(LogPlace { run, ..place }, FileContent::of(&text));
        }
        Ok(is_timeless)
    }

    fn into_a_snapshot(self, home: &str, is_timeless: bool) -> Snapshot {
        let Self { objects, saved, has_read_a_bundle, .. } = self;
        let now = objects.newest.values().copied().max().unwrap_or_default();
        let mut cluster = Cluster::new(home);
        cluster.is_saved = true;
        let of_a_bundle = objects.newest.into_iter().filter(|_| has_read_a_bundle);
        cluster.saved_at =
            of_a_bundle.map(|(namespace, newest)| (namespace, newest.max(now - COLLECTING_TAKES))).collect();

        let mut snapshot = Snapshot::new(cluster, Supplier::Files(saved), now);
        *snapshot.objects() = objects.whole;
        for object in objects.decoded {
            snapshot.pipeline.load(object, now);
        }
        snapshot.notes = Notes([objects.notes, idle_policies(snapshot.cluster())].concat());
        (snapshot.is_partial, snapshot.is_timeless) = (objects.is_partial, is_timeless);
        snapshot
    }
}
