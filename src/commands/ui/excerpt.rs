//! An object as YAML, unfolded along the way to one field.
//!
//! Any text in an object can be a secret, so only that under a few known keys is shown.

use serde_json::Value;

use crate::{
    api::ObjectName,
    model::{Field, Step},
    text,
};

const LEFT_OUT: &str = "…";
/// How many entries are shown on each side of the field.
const NEIGHBOURS: usize = 4;
const MOST_MARKED_LINES: usize = 30;
const LINE_BYTES: usize = 200;

#[rustfmt::skip]
const HARMLESS: [&str; 29] = [
    "name", "namespace", "kind", "apiVersion", "image", "port", "targetPort", "protocol", "scheme", "type", "key", "operator",
    "effect", "mountPath", "subPath", "claimName", "secretName", "serviceName", "serviceAccountName", "storageClassName",
    "ingressClassName", "dnsPolicy", "schedule", "pathType", "topologyKey", "imagePullPolicy", "concurrencyPolicy",
    "minAvailable", "maxUnavailable",
];
/// All under these keys is harmless.
const OF_HARMLESS: [&str; 9] =
    ["labels", "matchLabels", "selector", "nodeSelector", "limits", "requests", "hard", "accessModes", "policyTypes"];
/// Nothing under these is, whatever its own key.
const OF_DATA: [&str; 4] = ["data", "binaryData", "stringData", "annotations"];

/// All of it is sanitized.
#[derive(Default)]
pub struct Excerpt {
    pub lines: Vec<ExcerptLine>,
}

pub struct ExcerptLine {
    pub text: String,
    pub is_wrong: bool,
}

/// Where a value stands: the start of its first line, and what is known of the keys above it.
#[derive(Clone, Default)]
struct ExcerptPosition {
    start: String,
    indent: usize,
    shows_text: bool,
    shows_all: bool,
    is_data: bool,
}

impl Excerpt {
    /// `None` for a mistake of the object as a whole.
    pub fn of(name: &ObjectName, object: &Value, field: &str, mask: impl Fn(&str) -> String) -> Option<Self> {
        let steps = Field::read(field, object).0;
        let top = steps.first()?.as_key()?;
        let mut excerpt = Self::default();
        excerpt.add(format!("apiVersion: {}", name.api_version), false);
        excerpt.add(format!("kind: {}", name.kind), false);
        if top != "metadata" {
            excerpt.add("metadata:".into(), false);
            excerpt.add(format!("  name: {}", name.name), false);
        }
        let only_that = Value::Object(object.get(top).map(|part| (top.to_owned(), part.clone())).into_iter().collect());
        excerpt.along(&only_that, &steps, &ExcerptPosition::default());
        for line in &mut excerpt.lines {
            line.text = text::clip(&mask(&text::sanitize(&line.text.replace('\n', " "))), LINE_BYTES);
        }
        Some(excerpt)
    }

    fn add(&mut self, text: String, is_wrong: bool) {
        self.lines.push(ExcerptLine { text, is_wrong });
    }

    /// The entries around the next step, with only that one unfolded.
    fn along(&mut self, value: &Value, steps: &[Step], spot: &ExcerptPosition) {
        let Some((step, rest)) = steps.split_first() else { return self.whole(value, spot) };
        let next = step.take_from(value).map(|(_, child)| child);
        let entries = entries(value);
        let position = entries.iter().position(|(_, child)| next.is_some_and(|next| std::ptr::eq(*child, next)));
        let middle = position.unwrap_or(entries.len());
        let (is_at_the_field, mut spot) = (rest.is_empty() || position.is_none(), self.open(spot, false));
        for (number, (key, child)) in entries.into_iter().enumerate() {
            let is_near = is_at_the_field && number.abs_diff(middle) <= NEIGHBOURS;
            if Some(number) == position {
                self.along(child, rest, &spot.next(key));
            } else if key == Some("name") || is_near {
                self.folded(child, key, &mut spot);
            }
        }
        if position.is_none() {
            self.add(format!("{}# not set: {}", " ".repeat(spot.indent), Field(steps.to_vec())), true);
        }
    }

    /// The field itself, all of which is marked.
    fn whole(&mut self, value: &Value, spot: &ExcerptPosition) {
        let entries = entries(value);
        if entries.is_empty() {
            return self.add(format!("{} {}", spot.start, spot.scalar(value)), true);
        }
        let mut spot = self.open(spot, true);
        for (key, child) in entries {
            if self.lines.iter().filter(|line| line.is_wrong).count() >= MOST_MARKED_LINES {
                return self.add(format!("{}# {LEFT_OUT}", " ".repeat(spot.indent)), true);
            }
            self.whole(child, &spot.next(key));
        }
    }

    /// On one line, and only if that would tell anything.
    fn folded(&mut self, value: &Value, key: Option<&str>, parent: &mut ExcerptPosition) {
        let spot = parent.clone().next(key);
        let name = value["name"].as_str().filter(|_| key.is_none() && !spot.is_data);
        let inside = name.map_or_else(|| spot.scalar(value), |name| format!("{{name: {name}, {LEFT_OUT}}}"));
        if name.is_some() || parent.is_data || inside != LEFT_OUT && !value.is_object() && !value.is_array() {
            self.add(format!("{} {inside}", parent.next(key).start), false);
        }
    }

    /// Writes the line of a key that has entries, and gives the place of the first. An item's first entry shares its line.
    fn open(&mut self, spot: &ExcerptPosition, is_wrong: bool) -> ExcerptPosition {
        if spot.start.is_empty() {
            return spot.clone();
        }
        let indent = spot.indent + 2;
        if spot.is_an_item() {
            return ExcerptPosition { start: format!("{} ", spot.start), indent, ..spot.clone() };
        }
        self.add(spot.start.clone(), is_wrong);
        ExcerptPosition { start: " ".repeat(indent), indent, ..spot.clone() }
    }
}

impl ExcerptPosition {
    /// The place of the next entry. An item of a list has no key.
    fn next(&mut self, key: Option<&str>) -> Self {
        let start = std::mem::replace(&mut self.start, " ".repeat(self.indent));
        let Some(key) = key else { return Self { start: format!("{start}-"), ..self.clone() } };
        let is_harmless = HARMLESS.contains(&key) || OF_HARMLESS.contains(&key);
        Self {
            start: format!("{start}{key}:"),
            indent: self.indent,
            shows_text: is_harmless || self.shows_all,
            is_data: self.is_data || OF_DATA.contains(&key),
            shows_all: self.shows_all || OF_HARMLESS.contains(&key),
        }
    }

    fn is_an_item(&self) -> bool {
        self.start.ends_with('-')
    }

    fn scalar(&self, value: &Value) -> String {
        match value {
            Value::Array(items) => format!("[{}]", if items.is_empty() { "" } else { LEFT_OUT }),
            Value::Object(fields) => format!("{{{}}}", if fields.is_empty() { "" } else { LEFT_OUT }),
            _ if self.is_data => LEFT_OUT.into(),
            Value::String(text) if self.shows_text => text.clone(),
            Value::String(_) => LEFT_OUT.into(),
            _ => value.to_string(),
        }
    }
}

/// Its name first, as people write it.
fn entries(value: &Value) -> Vec<(Option<&str>, &Value)> {
    let of_a_map = value.as_object().into_iter().flatten().map(|(key, child)| (Some(&**key), child));
    let mut entries: Vec<_> = of_a_map.chain(value.as_array().into_iter().flatten().map(|item| (None, item))).collect();
    entries.sort_by_key(|(key, _)| *key != Some("name"));
    entries
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::Kind;

    fn shown(object: Value, field: &str) -> Vec<String> {
        let name = ObjectName::of(&Kind::Deployment.named("web"), "shop");
        let lines = Excerpt::of(&name, &object, field, |line| line.replace("tenant-7", "***")).unwrap().lines;
        lines
            .into_iter()
            .skip(4)
            .map(|line| format!("{}{}", if line.is_wrong { '>' } else { ' ' }, line.text))
            .collect()
    }

    #[test]
    fn the_field_is_marked_and_no_value_is_shown() {
        let env = json!([{"name": "MODE", "value": "plain"}, {"name": "DATABASE_ULR", "value": "postgres://db/shop"}]);
        let app = json!({"env": env, "image": "web:1", "name": "app"});
        let expected = [
            " spec:",
            "   containers:",
            "     - name: app",
            "       env:",
            "         - {name: MODE, …}",
            ">        - name: DATABASE_ULR",
            ">          value: …",
        ];
        assert_eq!(
            shown(json!({"spec": {"containers": [app], "replicas": 2}}), "spec.containers[app].env[DATABASE_ULR]"),
            expected
        );
    }

    #[test]
    fn a_neighbour_is_shown_only_if_it_is_harmless_and_then_masked() {
        let app = json!({"args": ["--pin", "1234"], "image": "tenant-7/web:1", "tty": true, "workingDir": "/srv"});
        assert_eq!(shown(json!({"spec": app}), "spec.tty"), [" spec:", "   image: ***/web:1", ">  tty: true"]);
    }

    #[test]
    fn data_is_never_shown_and_a_missing_field_is_named() {
        let object = json!({"data": {"name": "hunter", "port": 5432}});
        assert_eq!(shown(object.clone(), "data"), [">data:", ">  name: …", ">  port: …"]);
        assert_eq!(shown(object, "data.url"), [" data:", "   name: …", "   port: …", ">  # not set: url"]);
    }
}
