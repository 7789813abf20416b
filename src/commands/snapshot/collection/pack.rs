//! Writes a collection as a .tar.gz.

use std::io::{self, Write};

use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use super::{
    CollectedReply, Collection, CollectionIndex, INDEX,
    mask::{Masker, Secrets},
};
use crate::{
    api,
    cluster::{Cluster, Kind},
    import::layout::COLLECTION,
    model, text,
};

impl Collection {
    /// Masks all of it on the way. Says in words what it has written.
    pub fn pack(mut self, cluster: &Cluster, output: impl Write) -> io::Result<String> {
        let mut archive = tar::Builder::new(GzEncoder::new(output, Compression::fast()));
        let mut secrets = Secrets::default();
        self.lists
            .values()
            .flatten()
            .try_for_each(|text| serde_json::from_str(text).map(|object| secrets.search(object)))?;
        self.index.objects_read_later().for_each(|object| secrets.search(object.clone()));
        let (ended, mut masker, mut objects) =
            (model::now(), Masker::new(cluster, secrets).map_err(io::Error::other)?, 0_u64);
        let mut add = |path: &str, content: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            header.set_mode(0o600);
            header.set_mtime(ended.unsigned_abs());
            archive.append_data(&mut header, format!("{COLLECTION}/{path}"), content)
        };
        for list in &self.index.lists {
            let (Some(path), Ok(kind)) = (&list.path, list.kind.parse::<Kind>()) else { continue };
            let texts = self.lists.remove(path).unwrap_or_default();
            let mut content =
                format!(r#"{{"apiVersion": "{}", "kind": "{kind}List", "items": ["#, kind.api_version()).into_bytes();
            for (number, text) in texts.iter().enumerate() {
                let mut object: Value = serde_json::from_str(text)?;
                masker.object(&mut object);
                content.extend(if number == 0 { "\n" } else { ",\n" }.as_bytes());
                serde_json::to_writer_pretty(&mut content, &object)?;
            }
            content.extend(b"]}\n");
            add(path, &content)?;
            objects += texts.len() as u64;
        }
        self.index.objects_read_later().for_each(|object| masker.object(object));
        for (path, log) in &self.logs {
            add(path, masker.log(log).as_bytes())?;
        }
        self.index.ended = api::stamp(ended);
        add(INDEX, format!("{:#}\n", json!(self.index)).as_bytes())?;
        archive.into_inner()?.finish()?;
        Ok(format!("{} and {}", text::count(objects, "object"), text::count(self.logs.len() as u64, "log")))
    }
}

impl CollectionIndex {
    fn objects_read_later(&mut self) -> impl Iterator<Item = &mut Value> {
        let answered = self
            .answers
            .values_mut()
            .filter_map(|it| if let CollectedReply::Objects(all) = it { Some(all) } else { None });
        answered.flatten().chain(&mut self.objects)
    }
}
