//! Edits as tools take them.

use redgreen_models::Change;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::object;

#[derive(Clone, Debug, Deserialize)]
pub struct TextEdit {
    file: String,
    #[serde(default)]
    old: String,
    new: String,
}

impl TextEdit {
    pub const FORMAT: &str = "`old` is text that occurs once in the file, without line numbers, and `new` takes its \
        place. With an empty `old`, `new` goes to the end of the file, at its top level, or makes a new one.";

    /// For a list of them.
    pub fn schema(description: &str) -> Value {
        let edit = object(&["file", "old", "new"].map(|name| (name, json!({"type": "string"}))), &[]);
        json!({"type": "array", "items": edit, "description": description})
    }

    pub fn changes(edits: &[TextEdit]) -> Vec<Change> {
        edits.iter().cloned().map(|TextEdit { file, old, new }| Change::Text { file, old, new }).collect()
    }
}
