//! The schemas of tools' arguments, and their reading.
//!
//! Invariant: a schema uses only what every model service takes, so no references, unions or formats.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

pub(crate) fn property(kind: &str, description: &str) -> Value {
    json!({"type": kind, "description": description})
}

pub(crate) fn object(required: &[(&str, Value)], optional: &[(&str, Value)]) -> Value {
    let all = required.iter().chain(optional);
    let properties: Map<String, Value> = all.map(|(name, schema)| ((*name).to_owned(), schema.clone())).collect();
    let names: Vec<&str> = required.iter().map(|(name, _)| *name).collect();
    json!({"type": "object", "properties": properties, "required": names})
}

pub(super) fn test() -> (&'static str, Value) {
    ("test", property("string", "A test's id. By default the failing test."))
}

/// An error is a clause for whoever has called.
pub(crate) fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, String> {
    if !arguments.is_object() {
        return Err("the arguments are no JSON object".to_owned());
    }
    T::deserialize(arguments).map_err(|error| format!("the arguments do not fit the tool's schema ({error})"))
}
