//! Finds the sources in a folder, and among them the one that makes a live object.

use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use super::{
    Chart, Edits, Manifests, ObjectSource, Overlay, Release, Rendered, chart::CHART_FILE, difference, files, gitops,
    in_parallel, mend, overlay::kustomization_in, shown_path, yaml,
};
use crate::{cluster::comparison, diagnose::edit::Patch, error::Error, model::Reference};

const MOST_FILES: usize = 50_000;
const MOST_RENDERS: usize = 100;

#[derive(Default)]
pub struct Search {
    pub values: Vec<PathBuf>,
    pub release: Release,
    pub may_fetch: bool,
}

/// The sources of one folder, each with what it renders.
pub struct Sources {
    folder: PathBuf,
    all: Vec<(ObjectSource, Vec<Rendered>)>,
    /// Why the others could not be read.
    pub faults: Vec<Error>,
}

/// The source of one live object.
pub struct Found<'a> {
    pub source: &'a ObjectSource,
    pub rendered: &'a [Rendered],
    /// The object's place among them.
    pub position: usize,
    /// The other sources in the folder, which may share files with it.
    pub(super) others: Vec<&'a (ObjectSource, Vec<Rendered>)>,
}

#[derive(Default)]
struct Contents {
    charts: Vec<PathBuf>,
    overlays: Vec<Overlay>,
    /// Those that no kustomization reads.
    files: Vec<Manifests>,
    /// Those that one does. They may hold an Application or a HelmRelease.
    resources: Vec<Manifests>,
    faults: Vec<Error>,
}

impl Search {
    /// A chart or a kustomization is one source. Any other folder has its manifests, its charts, and its
    /// kustomizations that no other builds on.
    pub fn sources_at(&self, path: &Path) -> Result<Vec<ObjectSource>, Error> {
        let path = if path == Path::new("-") { path.to_owned() } else { files::real_path(path)? };
        let is_the_key_file =
            |folder: &&Path| path == folder.join(CHART_FILE) || kustomization_in(folder).as_ref() == Some(&path);
        let path = path.parent().filter(is_the_key_file).unwrap_or(&path);
        if !path.is_dir() {
            return Ok(vec![ObjectSource::Manifests(Manifests::read(path)?)]);
        } else if kustomization_in(path).is_some() && !path.join(CHART_FILE).is_file() {
            return Ok(vec![ObjectSource::Overlay(Overlay::read(path, self.may_fetch)?)]);
        }
        let Contents { charts, overlays, files, faults, .. } = self.contents(path)?;
        faults.into_iter().next().map_or(Ok(()), Err)?;
        let values = self.real_values()?;
        let charts =
            charts.iter().map(|it| ObjectSource::Chart(Chart::new(it, &self.release, &values, self.may_fetch).into()));
        let files = files.into_iter().filter(Manifests::may_be_one).map(ObjectSource::Manifests);
        Ok(files.chain(tops(overlays)).chain(charts).collect())
    }

    fn real_values(&self) -> Result<Vec<PathBuf>, Error> {
        self.values.iter().map(|file| files::real_path(file)).collect()
    }

    fn contents(&self, folder: &Path) -> Result<Contents, Error> {
        let (mut contents, mut paths) = (Contents::default(), Vec::new());
        let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".") || name == "node_modules";
        let is_in_a_chart = |path: &Path| path.parent().is_some_and(|parent| parent.join(CHART_FILE).is_file());
        let is_entered = |it: &walkdir::DirEntry| {
            let is_the_charts_own = ["templates", "charts", "crds", "ci"].iter().any(|name| it.file_name() == *name);
            it.depth() == 0 || !(is_hidden(it.file_name()) || is_the_charts_own && is_in_a_chart(it.path()))
        };
        for (count, entry) in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_entered).enumerate()
        {
            let path = entry.map_err(|error| files::unreadable(folder, error.to_string()))?.into_path();
            if count > MOST_FILES {
                return Err(files::unreadable(
                    folder,
                    format!("it has over {MOST_FILES} files. Name a folder within it"),
                ));
            } else if path.join(CHART_FILE).is_file() {
                contents.charts.push(path);
            } else if kustomization_in(&path).is_some() {
                match Overlay::read(&path, self.may_fetch) {
                    Ok(overlay) => contents.overlays.push(overlay),
                    Err(error) => contents.faults.push(error),
                }
            } else if files::is_yaml(&path) && path.is_file() {
                paths.push(path);
            }
        }
        for path in paths {
            let is_a_resource = path
                .ancestors()
                .take_while(|it| it.starts_with(folder))
                .any(|it| kustomization_in(it).is_some())
                && contents.overlays.iter().any(|overlay| overlay.files.contains(&path) || !contents.faults.is_empty());
            let is_of_a_chart = contents.charts.iter().any(|chart| path.starts_with(chart));
            let list = if is_a_resource || is_of_a_chart { &mut contents.resources } else { &mut contents.files };
            match Manifests::read(&path) {
                Ok(manifests) => list.push(manifests),
                Err(refusal @ Error::Render { .. }) => contents.faults.push(refusal),
                Err(error) => return Err(error),
            }
        }
        Ok(contents)
    }

    /// Renders all that could make an object. `deployer` is its Application or HelmRelease, as `Kind/name`.
    pub fn everything_in(&self, folder: &Path, deployer: Option<&str>) -> Result<Sources, Error> {
        let (folder, values) = (files::real_path(folder)?, self.real_values()?);
        if !folder.is_dir() {
            return Err(files::unreadable(&folder, "--source takes a folder".into()));
        }
        let Contents { charts, overlays, files, resources, mut faults } = self.contents(&folder)?;
        let chart = |folder: &PathBuf, values: &[PathBuf]| Chart::new(folder, &self.release, values, self.may_fetch);
        let mut sources = Vec::new();
        if values.is_empty() {
            let mut deployed = self.deployed_charts(files.iter().chain(&resources), &folder, &mut faults);
            if deployed.iter().any(|it| it.deployed_by.as_deref() == deployer) {
                deployed.retain(|it| it.deployed_by.as_deref() == deployer);
            }
            for bare in
                charts.iter().filter(|it| deployed.iter().all(|chart| chart.folder != **it)).map(|it| chart(it, &[]))
            {
                let for_it = values_files(files.iter().chain(&resources), &bare);
                sources.extend(for_it.into_iter().map(|file| ObjectSource::Chart(chart(&bare.folder, &[file]).into())));
                sources.push(ObjectSource::Chart(bare.into()));
            }
            sources.extend(deployed.into_iter().map(|chart| ObjectSource::Chart(chart.into())).chain(tops(overlays)));
        } else if charts.is_empty() {
            return Err(Error::Usage(format!("--values is for a chart, and {} holds none", shown_path(&folder))));
        } else {
            sources.extend(charts.iter().map(|folder| ObjectSource::Chart(chart(folder, &values).into())));
        }
        if sources.len() > MOST_RENDERS {
            let why = format!(
                "it would take over {MOST_RENDERS} renders. Name the chart's or overlay's own folder, and --values"
            );
            return Err(files::unreadable(&folder, why));
        }
        sources
            .extend(files.into_iter().filter(|it| values.is_empty() && it.may_be_one()).map(ObjectSource::Manifests));

        let mut all = Vec::new();
        for (rendered, source) in
            in_parallel(&sources, |source| source.render(&Edits::default())).into_iter().zip(sources)
        {
            match rendered {
                Ok(rendered) => all.push((source, rendered)),
                Err(error) => faults.push(error),
            }
        }
        Ok(Sources { folder, all, faults })
    }

    fn deployed_charts<'a>(
        &self,
        files: impl Iterator<Item = &'a Manifests>,
        folder: &Path,
        faults: &mut Vec<Error>,
    ) -> Vec<Chart> {
        let files = files.filter(|it| it.text.contains("HelmRelease") || it.text.contains("Application"));
        let objects: Vec<_> = files.flat_map(|it| it.render(&Edits::default()).unwrap_or_default()).collect();
        let charts =
            objects.iter().filter_map(|object| gitops::chart_of(object, files::top_of_the_repository(folder), self));
        charts.filter_map(|chart| chart.map_err(|error| faults.push(error)).ok()).collect()
    }
}

/// A base or a component is deployed only through the overlays that build on it.
fn tops(overlays: Vec<Overlay>) -> impl Iterator<Item = ObjectSource> {
    let bases: Vec<_> = overlays.iter().flat_map(|overlay| overlay.files[1..].to_vec()).collect();
    overlays.into_iter().filter(move |overlay| !bases.contains(&overlay.files[0])).map(ObjectSource::Overlay)
}

/// The files that hold no object, and mostly keys that this chart knows.
fn values_files<'a>(files: impl Iterator<Item = &'a Manifests>, chart: &Chart) -> Vec<PathBuf> {
    let known = chart.top_keys();
    let fits = |it: &&Manifests| {
        let documents = yaml::documents(&it.text).unwrap_or_default();
        let [Value::Object(values)] = &documents[..] else { return false };
        let is_a_charts_own = it.file.ends_with("values.yaml") && it.file.with_file_name(CHART_FILE).is_file();
        !is_a_charts_own
            && !values.contains_key("apiVersion")
            && 2 * values.keys().filter(|key| known.contains(key)).count() > values.len()
    };
    files
        .filter(|it| it.file.extension().is_some_and(|it| it != "json"))
        .filter(fits)
        .map(|it| it.file.clone())
        .collect()
}

impl Sources {
    /// `Ok(None)` if none makes it. `patch` is its fix, which the right source may have already.
    pub fn of(&self, live: &Value, patch: Option<&Patch>) -> Result<Option<Found<'_>>, Error> {
        let (this, namespace) = (Reference::of(live), live["metadata"]["namespace"].as_str());
        let is_it = |it: &Rendered| {
            let own = it.reference();
            let is_named_so = own.name == this.name
                || it.is_generated && difference::without_a_hash(&own.name) == difference::without_a_hash(&this.name);
            own.kind == this.kind && is_named_so && it.namespace().zip(namespace).is_none_or(|(own, live)| own == live)
        };
        let mut fitting: Vec<_> = self.all.iter().filter_map(|it| Some((it, it.1.iter().position(is_it)?))).collect();
        let is_of_helm = live["metadata"]["annotations"].get("meta.helm.sh/release-name").is_some();
        narrow(&mut fitting, |((source, _), _)| matches!(source, ObjectSource::Chart(_)) == is_of_helm || !is_of_helm);
        narrow(&mut fitting, |((_, rendered), at)| rendered[*at].namespace().is_some());
        let (fixed_fields, fixed) = patch.map(|patch| mend::fields_of(patch, live)).unzip();
        let is_as_deployed = |written: &Value| {
            let is_the_fix = |field: &String| fixed_fields.iter().flatten().any(|it| difference::overlap(it, field));
            let from_fixed =
                fixed.as_ref().map(|fixed| comparison::from_the_cluster(written, fixed)).unwrap_or_default();
            comparison::from_the_cluster(written, live)
                .iter()
                .all(|field| is_the_fix(field) && !from_fixed.contains(field))
        };
        narrow(&mut fitting, |((_, rendered), at)| is_as_deployed(&rendered[*at].object));
        narrow(&mut fitting, |((_, rendered), at)| {
            patch.is_none_or(|patch| !mend::lacks_the_wrong_value(&rendered[*at].object, live, patch))
        });
        // A chart's defaults often have the right value or none, which says nothing beside values that match the cluster.
        let mut matching = fitting.clone();
        matching.retain(|((_, rendered), at)| comparison::from_the_cluster(&rendered[*at].object, live).is_empty());
        narrow(&mut fitting, |((source, own), at)| {
            let mut with_values = matching.iter().filter(|((other, _), _)| is_only_a_part(source, other));
            with_values.all(|((_, rendered), position)| rendered[*position].object == own[*at].object)
        });

        // What could not be read may be the right source. So may what does not render, unless one fits in every field.
        let is_sure = fitting.iter().any(|((_, rendered), at)| is_as_deployed(&rendered[*at].object));
        if let Some(fault) = self.faults.iter().find(|fault| !is_sure || !matches!(fault, Error::Render { .. })) {
            return Err(Error::Usage(fault.to_string()));
        }
        match fitting[..] {
            [] => Ok(None),
            [(chosen, position)] => {
                let others = self
                    .all
                    .iter()
                    .filter(|other| !std::ptr::eq(*other, chosen) && !is_only_a_part(&other.0, &chosen.0));
                Ok(Some(Found { source: &chosen.0, rendered: &chosen.1, position, others: others.collect() }))
            }
            _ => Err(Error::Usage(format!(
                "several sources in {} make {this}. Name the one that is deployed, by its own folder for --source or with --values:{}",
                shown_path(&self.folder),
                fitting.iter().map(|((source, _), _)| format!("\n  {source}")).collect::<String>()
            ))),
        }
    }
}

/// Keeps those that pass, unless none does.
fn narrow<T>(all: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if all.iter().any(&passes) {
        all.retain(passes);
    }
}

/// A chart without values is no deployment of its own beside one with values, and nor is an Application's manifest.
fn is_only_a_part(other: &ObjectSource, chosen: &ObjectSource) -> bool {
    match (other, chosen) {
        (ObjectSource::Chart(other), ObjectSource::Chart(chosen)) => {
            other.folder == chosen.folder && other.environment.is_empty()
        }
        (_, ObjectSource::Chart(chosen)) => chosen.environment.iter().any(|place| other.reads(&place.file)),
        _ => false,
    }
}
