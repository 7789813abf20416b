//! The chart and values that an Argo CD Application or a Flux HelmRelease deploys, where they are in the same repository.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Chart, Release, Rendered, Search,
    chart::{CHART_FILE, ValuesPlace},
    files, shown_path, tree,
};
use crate::error::Error;

/// `None` for any other object, and for a chart that is not here. `root` is the top of the repository.
pub fn chart_of(object: &Rendered, root: &Path, search: &Search) -> Option<Result<Chart, Error>> {
    let (this, deployer) = (object.reference(), GitOpsObject { object, root });
    let chart = match (this.api_version.split('/').next()?, &*this.kind) {
        ("argoproj.io", "Application") => deployer.of_an_application(search)?,
        ("helm.toolkit.fluxcd.io", "HelmRelease") => deployer.of_a_helm_release(search)?,
        _ => return None,
    };
    Some(chart.map(|mut chart| {
        chart.deployed_by = Some(this.to_string());
        chart
    }))
}

struct GitOpsObject<'a> {
    object: &'a Rendered,
    root: &'a Path,
}

impl GitOpsObject<'_> {
    fn at(&self, path: &str) -> &Value {
        tree::get(&self.object.object, &tree::path(path)).unwrap_or(&Value::Null)
    }

    fn place(&self, path: &str) -> ValuesPlace {
        let Rendered { file, document, inside, .. } = self.object;
        ValuesPlace { document: *document, inside: tree::joined(inside, &tree::path(path)), ..ValuesPlace::whole(file) }
    }

    fn chart_at(&self, path: &str) -> Option<PathBuf> {
        Some(self.root.join(self.at(path).as_str()?.trim_start_matches('/'))).filter(|it| it.join(CHART_FILE).is_file())
    }

    /// A manifest in a repository must not lead to the other files of whoever runs this.
    fn within_the_repository(&self, path: &Path) -> Result<PathBuf, Error> {
        let why =
            format!("{} names {}, which is outside {}", self.object.reference(), path.display(), shown_path(self.root));
        Some(files::real_path(path)?)
            .filter(|it| it.starts_with(self.root))
            .ok_or_else(|| files::unreadable(&self.object.file, why))
    }

    fn chart(&self, folder: &Path, files: &[PathBuf], release: Release, search: &Search) -> Result<Chart, Error> {
        let files: Result<Vec<_>, _> = files.iter().map(|file| self.within_the_repository(file)).collect();
        Ok(Chart::new(&self.within_the_repository(folder)?, &release, &files?, search.may_fetch))
    }

    fn release(&self, name: &str, namespace: Option<&str>, search: &Search) -> Release {
        let namespace = namespace.unwrap_or(&search.release.namespace).into();
        Release { name: Some(name.into()), namespace, ..search.release.clone() }
    }

    fn of_an_application(&self, search: &Search) -> Option<Result<Chart, Error>> {
        let several =
            (0..self.at("spec.sources").as_array().map_or(0, Vec::len)).map(|it| format!("spec.sources.{it}"));
        let mut sources = ["spec.source".to_owned()].into_iter().chain(several);
        let (source, folder) =
            sources.find_map(|source| Some((source.clone(), self.chart_at(&format!("{source}.path"))?)))?;
        let helm = self.at(&format!("{source}.helm"));

        // `$values/envs/prod.yaml` is in another source, which is taken to be this repository.
        let file_of = |name: &str| match name.strip_prefix('$').and_then(|it| it.split_once('/')) {
            Some((_, inside)) => self.root.join(inside),
            None => name.strip_prefix('/').map_or(folder.join(name), |inside| self.root.join(inside)),
        };
        let mut files: Vec<_> = items(&helm["valueFiles"]).filter_map(Value::as_str).map(file_of).collect();
        files.retain(|file| file.exists() || helm["ignoreMissingValueFiles"] != true);
        let name = helm["releaseName"].as_str().or(self.at("metadata.name").as_str())?;
        let release = self.release(name, self.at("spec.destination.namespace").as_str(), search);

        Some(self.chart(&folder, &files, release, search).map(|mut chart| {
            let as_text = ValuesPlace { is_text: true, ..self.place(&format!("{source}.helm.values")) };
            let has_text = helm["valuesObject"].is_null() && helm["values"].is_string();
            if has_text || !helm["valuesObject"].is_null() || files.is_empty() {
                chart.environment.push(if has_text {
                    as_text
                } else {
                    self.place(&format!("{source}.helm.valuesObject"))
                });
            }
            for (position, parameter) in items(&helm["parameters"]).enumerate() {
                let [name, value] = ["name", "value"].map(|key| tree::text_of(&parameter[key]).unwrap_or_default());
                // Helm gives these a type or a place that only its own --set can tell.
                let is_typed = parameter["forceString"] != true && (value.parse::<bool>().is_ok() || value == "null");
                if is_typed || name.contains(['[', '\\']) {
                    chart.settings.push(format!("{name}={}", value.replace(',', "\\,")));
                } else {
                    let place = self.place(&format!("{source}.helm.parameters.{position}.value"));
                    chart.environment.push(ValuesPlace { at: tree::path(&name), ..place });
                }
            }
            chart
        }))
    }

    fn of_a_helm_release(&self, search: &Search) -> Option<Result<Chart, Error>> {
        let folder = self.chart_at("spec.chart.spec.chart")?;
        let named =
            items(self.at("spec.chart.spec.valuesFiles")).filter_map(|name| Some(self.root.join(name.as_str()?)));
        let files: Vec<_> = named.filter(|file| *file != folder.join("values.yaml")).collect();
        let (own, target) = (self.at("metadata.name").as_str()?, self.at("spec.targetNamespace").as_str());
        let usual = target.map_or(own.to_owned(), |target| format!("{target}-{own}"));
        let name = self.at("spec.releaseName").as_str().unwrap_or(&usual);
        let release = self.release(name, target.or(self.object.namespace()), search);
        Some(self.chart(&folder, &files, release, search).map(|mut chart| {
            chart.environment.push(self.place("spec.values"));
            chart
        }))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
