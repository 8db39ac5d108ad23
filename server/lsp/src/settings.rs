//! The editor's settings: `initializationOptions`, and over them the section `redgreen` of its configuration.

use redgreen_engine::{EditorModel, Overrides};
use redgreen_workspace::Configuration;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::client::Client;

pub const SECTION: &str = "redgreen";

#[derive(Deserialize)]
struct Section {
    /// Whether a failure gets a search that nobody has asked for.
    search: Option<bool>,
    /// Whether changed lines get hints while the tests pass.
    review: Option<bool>,
    /// No setting: the editor's own models, which it lists along with its settings.
    #[serde(default, rename = "editorModels")]
    editor_models: Vec<EditorModel>,
    #[serde(flatten)]
    overrides: Overrides,
}

#[derive(Default)]
pub struct EditorSettings {
    initial: Map<String, Value>,
    /// What an editor that does not answer `workspace/configuration` has last sent by itself.
    pub pushed: Value,
    /// The last complaint, so that it is made once.
    complaint: Option<String>,
}

impl EditorSettings {
    pub fn new(options: Option<Value>) -> EditorSettings {
        EditorSettings { initial: fields(&options.unwrap_or_default()), ..EditorSettings::default() }
    }

    /// `None` for settings that are wrong, of which the user is told.
    pub fn read(&mut self, settings: &Value, client: &Client) -> Option<Configuration> {
        let mut merged = self.initial.clone();
        merged.extend(fields(settings));
        match Section::deserialize(Value::Object(merged)) {
            Ok(Section { search, review, editor_models, overrides }) => {
                self.complaint = None;
                Some(Configuration {
                    overrides,
                    searches_in_background: search != Some(false),
                    reviews_in_background: review != Some(false),
                    asks_models: true,
                    editor_models,
                    editor_chat: client.abilities.has_models.then(|| client.chat()),
                })
            }
            Err(error) => {
                let complaint = format!(
                    "The editor's redgreen settings are ignored, and tests run only on command, until this is corrected: {error}"
                );
                if self.complaint.as_ref() != Some(&complaint) {
                    client.warn(&complaint);
                    self.complaint = Some(complaint);
                }
                None
            }
        }
    }
}

/// Editors differ in whether the settings come inside their section, and send `null` for one that is not set.
fn fields(settings: &Value) -> Map<String, Value> {
    let mut fields = settings.get(SECTION).unwrap_or(settings).as_object().cloned().unwrap_or_default();
    fields.retain(|_, value| !value.is_null());
    fields
}
