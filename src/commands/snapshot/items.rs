//! Hands on the objects of a document while it is being parsed, so that a large List is never in memory as a whole.

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::documents::WHAT_TO_RUN;

pub type OnObject<'a> = dyn FnMut(&str, Value) -> Result<(), String> + 'a;

pub struct ItemVisitor<'a> {
    found: &'a mut OnObject<'a>,
    /// For an object that names none, and is in no typed List.
    kind: &'static str,
    /// Whether any document had a kind or was a list.
    pub has_met_kubernetes: bool,
    /// Why we stopped the parser. Its own error would blame the syntax.
    pub refusal: Option<String>,
}

/// An object, a List or an array.
pub struct Document<'a, 'b>(pub &'a mut ItemVisitor<'b>);

/// A List's `items`. Yields, as JSON, those that must wait for the List's kind, which YAML puts after them.
struct ListItems<'a, 'b> {
    visit: &'a mut ItemVisitor<'b>,
    list_kind: Option<&'a str>,
}

impl<'a> ItemVisitor<'a> {
    pub fn new<'b: 'a>(found: &'a mut OnObject<'b>, kind: &'static str) -> Self {
        Self { found, kind, has_met_kubernetes: false, refusal: None }
    }

    fn take<E: de::Error>(&mut self, value: Value, list_kind: &str) -> Result<(), E> {
        self.refusal = self.hand_on(value, item_kind(list_kind)).err();
        self.refusal.as_ref().map_or(Ok(()), |why| Err(E::custom(why)))
    }

    fn hand_on(&mut self, mut value: Value, implied_kind: &str) -> Result<(), String> {
        let kind = kind_of(&value).unwrap_or(if implied_kind.is_empty() { self.kind } else { implied_kind }).to_owned();
        if let Some(items) = value.get_mut("items") {
            return self.hand_on(items.take(), item_kind(&kind));
        }
        match value {
            Value::Null => Ok(()),
            Value::Array(items) => items.into_iter().try_for_each(|item| self.hand_on(item, implied_kind)),
            // What `kubectl get --watch --output-watch-events` prints.
            Value::Object(mut fields) if kind.is_empty() && fields.contains_key("object") => {
                self.hand_on(fields["object"].take(), "")
            }
            Value::Object(_) if !kind.is_empty() => {
                self.has_met_kubernetes = true;
                tidy(&mut value);
                (self.found)(&kind, value)
            }
            _ => Err(format!(
                "it holds something that is not a Kubernetes object, since it has no `kind`. {WHAT_TO_RUN}"
            )),
        }
    }
}

fn kind_of(object: &Value) -> Option<&str> {
    Some(object.get("kind")?.as_str()?.trim())
}

/// The items of a PodList carry no kind of their own.
fn item_kind(list_kind: &str) -> &str {
    list_kind.strip_suffix("List").unwrap_or_default()
}

impl<'de> DeserializeSeed<'de> for Document<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Document<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a Kubernetes object or a list of them")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        ListItems { visit: self.0, list_kind: Some("List") }.visit_seq(items).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        let (mut object, mut waiting_items) = (Value::Object(Map::new()), None);
        while let Some(key) = fields.next_key::<String>()? {
            if key == "items" {
                waiting_items = Some(fields.next_value_seed(ListItems { visit: self.0, list_kind: kind_of(&object) })?);
            } else {
                object[key] = fields.next_value()?;
            }
        }
        let Some(waiting_items) = waiting_items else { return self.0.take(object, "") };
        self.0.has_met_kubernetes = true;
        for json in waiting_items {
            let item = serde_json::from_str(&json).map_err(de::Error::custom)?;
            self.0.take(item, kind_of(&object).unwrap_or_default())?;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for ListItems<'_, '_> {
    type Value = Vec<Box<str>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ListItems<'_, '_> {
    type Value = Vec<Box<str>>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list of Kubernetes objects")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Vec::new())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut waiting = Vec::new();
        while let Some(item) = items.next_element::<Value>()? {
            if self.list_kind.is_none() && kind_of(&item).is_none() {
                waiting.push(item.to_string().into());
            } else {
                self.visit.take(item, self.list_kind.unwrap_or_default())?;
            }
        }
        Ok(waiting)
    }
}

/// Drops nulls, and restores the quotes that people leave off labels, variables, keys and arguments.
pub fn tidy(value: &mut Value) {
    let quote = |value: &mut Value| {
        if value.is_number() || value.is_boolean() {
            *value = value.to_string().into();
        }
    };
    match value {
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            for (key, value) in fields {
                match (key.as_str(), value) {
                    ("labels" | "annotations" | "matchLabels" | "nodeSelector" | "data", Value::Object(map))
                        if !map.values().any(Value::is_object) =>
                    {
                        map.retain(|_, value| !value.is_null());
                        map.values_mut().for_each(quote);
                    }
                    ("managedFields", _) => {}
                    ("matchExpressions", Value::Array(terms)) => {
                        let values = terms.iter_mut().filter_map(|term| term.get_mut("values")?.as_array_mut());
                        values.flatten().for_each(quote);
                    }
                    ("command" | "args", Value::Array(words)) => words.iter_mut().for_each(quote),
                    (
                        "name" | "namespace" | "uid" | "resourceVersion" | "message" | "key" | "path" | "value",
                        value,
                    ) => quote(value),
                    (_, value) => tidy(value),
                }
            }
        }
        _ => {}
    }
}
