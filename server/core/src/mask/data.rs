//! Masks structured data. Every text is masked unless its field is known to hold none, so a new field is safe.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Mask;
use crate::event::TimedEvent;
use crate::outcome::Outcome;
use crate::report::Report;

/// The fields that hold a variant's name, a path or a digest. Masked, they could not be read back.
const STRUCTURE: [&str; 17] = [
    "dir",
    "event",
    "file",
    "files",
    "fingerprint",
    "fingerprints",
    "folder",
    "investigator",
    "kind",
    "name",
    "outcome",
    "result",
    "risk",
    "signals",
    "stage",
    "state",
    "status",
];
const DIFFERS: &str = " (differs in the masked part)";
const PATCH_LEFT_OUT: &str = "The patch is left out here, as it holds the value of one of your secrets.";

impl Mask {
    /// `None` if the masked form cannot be read back. Fields that are not serialised come back as their default.
    pub fn data<T: Serialize + DeserializeOwned>(&self, data: &T) -> Option<T> {
        let mut json = serde_json::to_value(data).ok()?;
        self.walk(&mut json);
        serde_json::from_value(json).ok()
    }

    /// A masked patch would not apply, so it is kept whole, or left out if it would give a secret away.
    pub fn report(&self, report: &Report) -> Report {
        let Some(mut masked) = self.data(&Report { patch: None, ..report.clone() }) else {
            return Report::new(Outcome::ToolFailure, "The result could not be masked; please report this bug.");
        };
        match &report.patch {
            Some(patch) if self.is_given_away_by(patch) => masked.warnings.push(PATCH_LEFT_OUT.to_owned()),
            patch => masked.patch.clone_from(patch),
        }
        masked
    }

    pub fn events(&self, events: &[TimedEvent]) -> Vec<TimedEvent> {
        events.iter().filter_map(|event| self.data(event)).collect()
    }

    fn walk(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.apply(text),
            Value::Array(items) => {
                for item in items {
                    self.walk(item);
                }
            }
            Value::Object(fields) => {
                let differed = fields.get("expected") != fields.get("actual");
                // A key may be a test's id, which holds the test's parameters.
                for (key, mut value) in std::mem::take(fields) {
                    if !STRUCTURE.contains(&key.as_str()) {
                        self.walk(&mut value);
                    }
                    fields.insert(if key.contains("::") { self.apply(&key) } else { key }, value);
                }
                if differed
                    && fields.get("expected") == fields.get("actual")
                    && let Some(Value::String(actual)) = fields.get_mut("actual")
                {
                    *actual += DIFFERS;
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}
