//! The editor's settings: `initializationOptions`, and over them the section `redgreen` of its configuration.
//!
//! Invariant: nothing runs unasked until they have been read, since they may say that nothing shall.

use redgreen_engine::Overrides;
use serde::Deserialize;
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::request::WorkspaceConfiguration;
use tower_lsp_server::ls_types::{ConfigurationItem, ConfigurationParams, MessageType};

use crate::session::Session;

const SECTION: &str = "redgreen";

#[derive(Default)]
pub struct Source {
    initial: Map<String, Value>,
    /// Whether the editor answers `workspace/configuration`.
    pulls: bool,
    /// The last complaint, so that it is made once.
    complaint: Option<String>,
}

impl Source {
    pub fn new(options: Option<Value>, pulls: bool) -> Source {
        Source { initial: fields(&options.unwrap_or_default()), pulls, complaint: None }
    }
}

pub fn pull(session: &mut Session) {
    if !session.settings.pulls {
        return take(session, &Value::Null);
    }
    let items = vec![ConfigurationItem { scope_uri: None, section: Some(SECTION.to_owned()) }];
    session.editor.request::<WorkspaceConfiguration>(ConfigurationParams { items }, |session, answer| {
        take(session, answer.unwrap_or_default().first().unwrap_or(&Value::Null));
    });
}

pub fn changed(session: &mut Session, settings: &Value) {
    if session.settings.pulls { pull(session) } else { take(session, settings) }
}

fn take(session: &mut Session, settings: &Value) {
    let mut merged = session.settings.initial.clone();
    merged.extend(fields(settings));
    let overrides = Overrides::deserialize(Value::Object(merged));
    let complaint = overrides.as_ref().err().map(|error| {
        format!("The editor's redgreen settings are ignored, and tests run only on command, until this is corrected: {error}")
    });
    if let Some(new) = complaint.as_ref().filter(|_| complaint != session.settings.complaint) {
        session.editor.say(MessageType::WARNING, new);
    }
    session.settings.complaint = complaint;
    for workspace in &mut session.workspaces {
        workspace.overrides = overrides.as_ref().ok().cloned();
    }
}

/// Editors differ in whether the settings come inside their section, and send `null` for one that is not set.
fn fields(settings: &Value) -> Map<String, Value> {
    let fields = settings.get(SECTION).unwrap_or(settings).as_object().into_iter().flatten();
    fields.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())).collect()
}
