//! The objects that are deployed together, and the lines that their mistakes stand on.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    api::{MistakeRecord, ObjectName},
    cluster::Kind,
    commands::sources::LiveCluster,
    diagnose::context::mark_of,
    error::Error,
    model::{Name, ObjectKey, Reference, drop_nulls},
    source::{ObjectSource, Rendered, Spot},
};

#[derive(Default)]
pub struct Batch<'a> {
    pub sources: Vec<(&'a ObjectSource, &'a [Rendered])>,
    pub items: Vec<Item>,
    by_key: HashMap<ObjectKey, usize>,
}

pub struct Item {
    /// Empty for a kind that has none.
    pub namespace: Name,
    pub this: Reference,
    /// Without nulls, and with its namespace.
    pub written: Value,
    /// Its source's place in the batch, and its own in what that renders.
    pub source: usize,
    position: usize,
}

impl Item {
    pub fn key(&self) -> ObjectKey {
        self.this.key(&self.namespace)
    }

    /// `None` for what is not checked: a Secret, and a test that only `helm test` runs.
    fn of(rendered: &Rendered, position: usize, namespace: &str, live: Option<&LiveCluster>) -> Option<Self> {
        let (mut this, mut written) = (rendered.reference(), rendered.object.clone());
        if this.kind == "Secret" && this.api_version == "v1"
            || mark_of(&written, "helm.sh/hook").is_some_and(|it| it.starts_with("test"))
        {
            return None;
        }
        drop_nulls(&mut written);
        if let Some(start) = written["metadata"]["generateName"].as_str().filter(|_| this.name.is_empty()) {
            this.name = start.into();
        }
        let by_the_cluster = live.and_then(|live| live.served.kind_of(&this)).map(|kind| kind.is_namespaced);
        let is_namespaced = by_the_cluster.or(Kind::of(&this).map(Kind::is_namespaced)).unwrap_or(true);
        let namespace = if is_namespaced { rendered.namespace().unwrap_or(namespace) } else { "" };
        if let Some(metadata) = written.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("namespace");
            metadata.extend(is_namespaced.then(|| ("namespace".into(), namespace.into())));
        }
        Some(Self { namespace: namespace.into(), this, written, source: 0, position })
    }
}

impl<'a> Batch<'a> {
    /// Sources that make the same object are deployments of their own, as the overlays of two stages are.
    pub fn all_of(
        sources: &'a [ObjectSource],
        renderings: &'a [Vec<Rendered>],
        namespace: &str,
        live: Option<&LiveCluster>,
    ) -> Result<Vec<Self>, Error> {
        let mut batches: Vec<Self> = Vec::new();
        for (source, rendered) in sources.iter().zip(renderings) {
            // A tool's own settings may have a kind too, as a kustomization does.
            let objects = rendered.iter().enumerate().filter(|(_, it)| it.object["metadata"].is_object());
            let items: Vec<_> = objects.filter_map(|(position, it)| Item::of(it, position, namespace, live)).collect();
            if let Some(item) = items.iter().find(|it| it.this.name.is_empty() || it.this.api_version.is_empty()) {
                let why = format!("a {} in it lacks an apiVersion, or a name that is text", item.this.kind);
                return Err(Error::Input { path: source.to_string(), why });
            }
            let has_room = |batch: &Self| items.iter().all(|item| !batch.by_key.contains_key(&item.key()));
            let place = batches.iter().position(has_room).unwrap_or(batches.len());
            batches.resize_with(batches.len().max(place + 1), Self::default);
            batches[place].add(source, rendered, items);
        }
        batches.retain(|batch| batch.sources.iter().any(|(_, rendered)| !rendered.is_empty()));
        Ok(batches)
    }

    fn add(&mut self, source: &'a ObjectSource, rendered: &'a [Rendered], items: Vec<Item>) {
        for item in items {
            self.by_key.insert(item.key(), self.items.len());
            self.items.push(Item { source: self.sources.len(), ..item });
        }
        self.sources.push((source, rendered));
    }

    pub fn get(&self, key: ObjectKey) -> Option<&Item> {
        Some(&self.items[*self.by_key.get(&key)?])
    }

    /// Where a mistake is between two places, it gets the line that the environment has set.
    pub fn add_lines<'m>(&self, mistakes: impl Iterator<Item = &'m mut MistakeRecord>) {
        let mut spots: Vec<Vec<Spot>> = self.sources.iter().map(|_| Vec::new()).collect();
        let mut spot_of = |object: &ObjectName, field: &str| {
            let Item { source, position, .. } = *self.get(object.key())?;
            spots[source].push(Spot::of(self.sources[source].1, position, field));
            Some((source, spots[source].len() - 1))
        };
        let mut with_its_spots = |mistake: &'m mut MistakeRecord| {
            let other = mistake.counterpart.as_ref().and_then(|it| spot_of(&it.0, &it.1));
            ([spot_of(&mistake.object, &mistake.field), other], mistake)
        };
        let mistakes: Vec<_> = mistakes.map(&mut with_its_spots).collect();

        let mut lines: Vec<_> =
            self.sources.iter().zip(&spots).map(|((it, rendered), spots)| it.lines(rendered, spots)).collect();
        for (places, mistake) in mistakes {
            let found = places.into_iter().flatten().filter_map(|(source, spot)| lines[source].get_mut(spot)?.take());
            mistake.source = found.min_by_key(|line| !line.is_of_the_environment).map(Into::into);
        }
    }
}
