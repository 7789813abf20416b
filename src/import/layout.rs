//! What each file of a folder or archive holds, going by its path.

use super::log::{LogPlace, WhichRun};
use crate::cluster::Kind;

/// The folder that `poddiag collect` makes.
pub const COLLECTION: &str = "poddiag-collection";

#[derive(Debug, PartialEq)]
pub enum FileRole {
    /// In a must-gather or support bundle.
    Objects(Kind),
    /// A must-gather has each pod twice. With its namespace and name.
    CopyOfAPod(String, String),
    /// Anything else among the objects of a bundle. Secrets are, so they are never opened.
    Unread,
    Log(LogPlace),
    /// Of `kubectl cluster-info dump`.
    DumpedLogs,
    /// With its path within the collection.
    Collected(String),
    /// JSON or YAML, which counts unless it is in a bundle.
    Document,
    /// It counts where there are no objects.
    Text,
    Other,
}

/// `path` starts below the folder that was given, and has the folders above that in `above`.
pub fn role(above: &[&str], path: &[&str]) -> FileRole {
    let whole = [above, path].concat();
    let Some((file, folders)) = path.split_last() else { return FileRole::Other };
    let (stem, ending) = file.rsplit_once('.').unwrap_or((file, ""));
    let ending = ending.to_lowercase();
    if let Some(at) = whole.iter().rposition(|folder| *folder == COLLECTION) {
        return FileRole::Collected(whole[at + 1..].join("/"));
    }
    let is_a_document = matches!(&*ending, "json" | "yaml" | "yml");
    let in_a_bundle = (0..whole.len()).find_map(|at| in_a_bundle(&whole[at..], stem, is_a_document));
    in_a_bundle.unwrap_or_else(|| match &*ending {
        _ if is_a_document => FileRole::Document,
        "log" => log("", folders.last().unwrap_or(&""), stem, WhichRun::Failed),
        "txt" if stem == "logs" => FileRole::DumpedLogs,
        "txt" | "md" => FileRole::Text,
        _ => FileRole::Other,
    })
}

fn in_a_bundle(path: &[&str], stem: &str, is_a_document: bool) -> Option<FileRole> {
    let of_kind =
        |plural: &str| kind_called(plural).filter(|_| is_a_document).map_or(FileRole::Unread, FileRole::Objects);
    let is_a_group =
        |group: &str| group.contains('.') || ["core", "apps", "batch", "autoscaling", "policy"].contains(&group);
    Some(match *path {
        ["namespaces", namespace, "pods", pod, container, _, "logs", file] => match file {
            "current.log" => log(namespace, pod, container, WhichRun::Current),
            "previous.log" => log(namespace, pod, container, WhichRun::Previous),
            _ => FileRole::Unread,
        },
        ["namespaces", namespace, "pods", pod, _] if pod == stem => FileRole::CopyOfAPod(namespace.into(), pod.into()),
        ["namespaces", _, group, plural] | ["namespaces", _, group, plural, _] if is_a_group(group) => of_kind(plural),
        ["cluster-scoped-resources", _, plural, ..] => of_kind(plural),
        ["cluster-resources", ..] if stem.ends_with("-errors") => FileRole::Unread,
        ["cluster-resources", "pods", "logs", namespace, pod, _] => match stem.strip_suffix("-previous") {
            Some(container) => log(namespace, pod, container, WhichRun::Previous),
            None => log(namespace, pod, stem, WhichRun::Current),
        },
        ["cluster-resources", "custom-resources", plural, _] if plural.ends_with(".poddiag.dev") => of_kind(plural),
        ["cluster-resources", plural, ..] => of_kind(plural),
        _ => return None,
    })
}

fn log(namespace: &str, pod: &str, container: &str, run: WhichRun) -> FileRole {
    let [namespace, pod, container] = [namespace, pod, container].map(str::to_lowercase);
    FileRole::Log(LogPlace { namespace, pod, container, run })
}

/// "pods.yaml", or as a support bundle has some: "storage-classes.json" and "pvcs".
fn kind_called(name: &str) -> Option<Kind> {
    let word = name.split('.').next()?.replace('-', "");
    Kind::called(&word).or_else(|| Kind::called(word.strip_suffix('s')?))
}
