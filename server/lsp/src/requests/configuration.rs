//! The editor's settings: `initializationOptions`, and over them the section `redgreen` of its configuration.
//!
//! Invariant: nothing runs unasked until they have been read, since they may say that nothing shall.

use redgreen_engine::Overrides;
use serde::Deserialize;
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::request::WorkspaceConfiguration;
use tower_lsp_server::ls_types::{ConfigurationItem, ConfigurationParams, MessageType};

use crate::session::Session;
use crate::uri::Root;

const SECTION: &str = "redgreen";

#[derive(Deserialize)]
struct Section {
    /// Whether a failure gets a search that nobody has asked for.
    search: Option<bool>,
    #[serde(flatten)]
    overrides: Overrides,
}

#[derive(Default)]
pub struct Source {
    initial: Map<String, Value>,
    /// Whether the editor answers `workspace/configuration`.
    pulls: bool,
    /// What an editor that does not has last sent by itself.
    pushed: Value,
    /// The last complaint, so that it is made once.
    complaint: Option<String>,
}

impl Source {
    pub fn new(options: Option<Value>, pulls: bool) -> Source {
        Source { initial: fields(&options.unwrap_or_default()), pulls, ..Source::default() }
    }
}

pub fn pull(session: &mut Session) {
    let roots: Vec<Root> = session.workspaces.iter().map(|workspace| workspace.files.root.clone()).collect();
    if !session.settings.pulls {
        let pushed = session.settings.pushed.clone();
        return roots.iter().for_each(|root| take(session, root, &pushed));
    }
    let item = |root: &Root| {
        let scope_uri = root.uri(&Default::default()).filter(|_| roots.len() > 1);
        ConfigurationItem { scope_uri, section: Some(SECTION.to_owned()) }
    };
    let items = roots.iter().map(item).collect();
    session.editor.request::<WorkspaceConfiguration>(ConfigurationParams { items }, move |session, answer| {
        let answers = answer.unwrap_or_default();
        for (index, root) in roots.iter().enumerate() {
            take(session, root, answers.get(index).or(answers.first()).unwrap_or(&Value::Null));
        }
    });
}

pub fn changed(session: &mut Session, settings: Value) {
    session.settings.pushed = settings;
    pull(session);
}

fn take(session: &mut Session, root: &Root, settings: &Value) {
    let mut merged = session.settings.initial.clone();
    merged.extend(fields(settings));
    let section = Section::deserialize(Value::Object(merged));
    let complaint = section.as_ref().err().map(|error| {
        format!("The editor's redgreen settings are ignored, and tests run only on command, until this is corrected: {error}")
    });
    if let Some(new) = complaint.as_ref().filter(|_| complaint != session.settings.complaint) {
        session.editor.say(MessageType::WARNING, new);
    }
    session.settings.complaint = complaint;
    if let Some(workspace) = session.rooted(&root.real) {
        workspace.searches_unasked = section.as_ref().is_ok_and(|section| section.search != Some(false));
        let old = std::mem::replace(&mut workspace.overrides, section.ok().map(|section| section.overrides));
        workspace.read_model();
        // A worker has the settings that it was started with.
        if old.is_some() && old != workspace.overrides {
            workspace.end_workers();
            // The command or the variables of the tests may be among what has changed.
            workspace.schedule.run_later(std::time::Instant::now());
        }
    }
}

/// Editors differ in whether the settings come inside their section, and send `null` for one that is not set.
fn fields(settings: &Value) -> Map<String, Value> {
    let fields = settings.get(SECTION).unwrap_or(settings).as_object().into_iter().flatten();
    fields.filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.clone(), value.clone())).collect()
}
