//! A Helm chart, with the values and the release that it is rendered for.

mod attempts;
mod parts;
mod template;
mod trace;
mod values;

use std::{
    fmt, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
};

use serde_json::Value;
use strum::IntoEnumIterator;
pub(super) use values::ValuesPlace;

use self::parts::ChartParts;
use super::{Edits, Rendered, confinement, files, manifests, shown_path, tool, tree};
use crate::{cluster::Kind, error::Error};

pub const CHART_FILE: &str = "Chart.yaml";
const HEADING: &str = "---\n# Source: ";

/// What Helm would know at the deployment.
#[derive(Clone, Default)]
pub struct Release {
    /// The chart's own name stands in, if there is none.
    pub name: Option<String>,
    pub namespace: String,
    pub kube_version: Option<String>,
    /// Such as `policy/v1` and `policy/v1/PodDisruptionBudget`.
    pub api_versions: Vec<String>,
}

pub struct Chart {
    pub(super) folder: PathBuf,
    pub(super) release: Release,
    /// The values on top of the chart's own. A later one wins.
    pub(super) environment: Vec<ValuesPlace>,
    /// Arguments for `--set`, from an Application.
    pub(super) settings: Vec<String>,
    /// The Application or HelmRelease that deploys it, as `Kind/name`.
    pub(super) deployed_by: Option<String>,
    pub(super) may_fetch: bool,
    parts: OnceLock<ChartParts>,
}

impl Chart {
    pub(super) fn new(folder: &Path, release: &Release, values: &[PathBuf], may_fetch: bool) -> Self {
        let environment = values.iter().map(|file| ValuesPlace::whole(file)).collect();
        let (settings, deployed_by, parts) = Default::default();
        Self {
            folder: folder.to_owned(),
            release: release.clone(),
            environment,
            settings,
            deployed_by,
            may_fetch,
            parts,
        }
    }

    fn parts(&self) -> &ChartParts {
        self.parts.get_or_init(|| ChartParts::of(&self.folder))
    }

    pub fn release_name(&self) -> &str {
        self.release.name.as_deref().unwrap_or_else(|| &self.parts().top().name)
    }

    /// Whether a `crds` folder of it may define kinds of this group. Helm installs those, and `helm template` omits them.
    pub fn has_crds_of(&self, group: &str) -> bool {
        let files = self.parts().all.iter().flat_map(|part| files::below(&part.folder.join("crds")));
        files
            .into_iter()
            .any(|file| files::read_text(&file).is_ok_and(|text| text.contains(&format!("group: {group}"))))
    }

    /// The tags among the environment's values that YAML shortens, each as it is read and as it is written: 1.1 and 1.10.
    pub fn tags_cut_short(&self) -> Vec<(String, String)> {
        let has_a_tag = |place: &ValuesPlace| files::read_text(&place.file).is_ok_and(|text| text.contains("tag:"));
        let values = self.environment.iter().any(has_a_tag).then(|| values::Values::of(self, &Edits::default()).ok());
        let Some(values) = values.flatten() else { return Vec::new() };
        let of_one = |(path, value): (tree::KeyPath, &Value)| {
            let is_a_number = value.is_number() && path.last()? == "tag";
            let line = is_a_number.then(|| values.line_of(&path, 0))?.filter(|line| line.is_of_the_environment)?;
            let text = files::read_text(&line.file).ok()?;
            let after_the_key = text.lines().nth(line.number - 1)?.split_once("tag:")?.1.trim_start();
            let written = after_the_key.split([' ', ',', '}']).next()?;
            let read = value.to_string();
            (written.parse().ok() == value.as_f64() && written != read).then(|| (read, written.into()))
        };
        tree::nodes(&values.merged, &[]).into_iter().filter_map(of_one).collect()
    }

    pub(super) fn reads(&self, file: &Path) -> bool {
        file.starts_with(&self.folder) && !self.is_another_environments(file)
            || self.environment.iter().any(|place| place.file == file)
    }

    /// Such as values-prod.yaml, beside the chart's values.yaml.
    fn is_another_environments(&self, file: &Path) -> bool {
        !file.ends_with("values.yaml") && !file.iter().any(|part| part == "templates")
    }

    /// The keys at the top of its values, those that only its templates name, and the names of its subcharts.
    pub(super) fn top_keys(&self) -> Vec<String> {
        let values = values::Values::of(self, &Edits::default()).map(|it| it.merged).unwrap_or_default();
        let of_subcharts = self.parts().all.iter().filter_map(|part| part.at.first().cloned());
        let templates = files::below(&self.folder.join("templates"));
        let texts = templates.iter().filter_map(|file| files::read_text(file).ok());
        let of_templates = texts.flat_map(|text| template::values_in(&text)).filter_map(|path| path.into_iter().next());
        values
            .as_object()
            .into_iter()
            .flat_map(|it| it.keys().cloned())
            .chain(of_subcharts)
            .chain(of_templates)
            .collect()
    }

    pub(super) fn render(&self, edits: &Edits) -> Result<Vec<Rendered>, Error> {
        self.render_with(edits, None)
    }

    /// `markers` are values on top of all others, which need not fit the chart's schema.
    fn render_with(&self, edits: &Edits, markers: Option<&Value>) -> Result<Vec<Rendered>, Error> {
        confinement::admit_all_in(&self.folder)?;
        let (scratch, mut helm) = (tool::scratch()?, Command::new("helm"));
        let is_in_the_chart =
            |file: &Path| file.starts_with(&self.folder) && self.environment.iter().all(|it| it.file != file);
        let mut folder = self.folder.clone();
        if edits.files().any(is_in_the_chart) {
            folder = scratch.path().join("chart");
            for file in files::below(&self.folder).iter().map(PathBuf::as_path).chain(edits.files()) {
                file.strip_prefix(&self.folder).map_or(Ok(()), |inside| edits.copy(file, &folder.join(inside)))?;
            }
        }
        helm.args(["template", "--skip-tests", &format!("--namespace={}", self.release.namespace)]);
        helm.args(self.release.kube_version.iter().map(|version| format!("--kube-version={version}")));
        helm.arg(format!("--api-versions={}", self.api_versions().join(",")));
        // Helm fetches what a schema refers to.
        let skips_the_schema = markers.is_some() || !self.may_fetch && self.parts().has_a_remote_schema();
        helm.args(skips_the_schema.then_some("--skip-schema-validation"));
        let texts = self.environment.iter().map(|place| place.text_for_helm(edits));
        for (number, text) in texts.chain(markers.map(|it| Ok(it.to_string()))).enumerate() {
            let file = scratch.path().join(format!("values-{number}.yaml"));
            fs::write(&file, text?).map_err(|error| files::unreadable(&file, error.to_string()))?;
            helm.arg("--values").arg(file);
        }
        helm.args(self.settings.iter().map(|setting| format!("--set={setting}")));
        helm.arg("--").arg(self.release_name()).arg(folder);

        let output = tool::output(&mut helm, &self.to_string(), scratch.path())?;
        let mut rendered = Vec::new();
        for (template, text) in output.split(HEADING).filter_map(|part| part.split_once('\n')) {
            let failed =
                |why| Error::Render { what: self.to_string(), why: format!("of what {template} makes, {why}") };
            rendered.extend(manifests::objects_in(text, Path::new(template.trim())).map_err(failed)?);
        }
        Ok(rendered)
    }

    /// Without a cluster Helm knows no kinds, and a chart that asks for one falls back on a version that is long gone.
    fn api_versions(&self) -> Vec<String> {
        let is_everywhere = |kind: &Kind| !kind.is_ours() && !kind.api_version().starts_with("gateway.");
        let built_in = Kind::iter().filter(is_everywhere).map(|kind| format!("{}/{kind}", kind.api_version()));
        if self.release.api_versions.is_empty() { built_in.collect() } else { self.release.api_versions.clone() }
    }
}

impl fmt::Display for Chart {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the chart {}", shown_path(&self.folder))?;
        let mut files: Vec<_> = self.environment.iter().map(|place| shown_path(&place.file)).collect();
        files.dedup();
        if !files.is_empty() {
            write!(formatter, " with {}", files.join(" and "))?;
        }
        self.deployed_by.iter().try_for_each(|deployer| write!(formatter, " ({deployer})"))
    }
}
