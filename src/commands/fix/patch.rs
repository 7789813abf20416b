//! A fix as it goes into Git.

use serde_json::{Value, json};

use crate::{
    api,
    diagnose::investigate::{Edit, Resource},
    error::Error,
    text,
};

pub fn for_git(fix: &api::Fix, edit: &Edit) -> Result<String, Error> {
    match edit {
        Edit::Replace { pointer, before, after, .. } => {
            let mut operations = json!(json_patch::diff(before, after));
            for operation in operations.as_array_mut().into_iter().flatten() {
                operation["path"] = json!(format!("{pointer}{}", operation["path"].as_str().unwrap_or_default()));
            }
            let heading = text::sanitize(&format!("# A JSON patch for {}/{}", fix.object.kind, fix.object.name));
            Ok(format!("{heading}\n{}", text::yaml(&operations).map_err(Error::Output)?))
        }
        Edit::Create(objects) => {
            let document =
                |(_, object): &(Resource, Value)| Ok(format!("---\n{}", text::yaml(object).map_err(Error::Output)?));
            objects.iter().map(document).collect()
        }
    }
}
