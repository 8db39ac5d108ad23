//! Writes the choice of a model or an agent to the user's own settings.
//!
//! Invariant: no line of the file is lost. What no longer holds becomes a comment, and so does a consent that was given
//! for another service.

use std::fs;
use std::io::Write;
use std::path::Path;

use redgreen_core::words::list;
use redgreen_core::{Edit, SourceText, apply_edits};
use toml_edit::{Document, Value};

use super::Assistant;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::{is_of_project, user_file};

/// They belong to one service, and would be wrong for another.
const OF_SERVICE: [&str; 5] = ["base_url", "api_version", "temperature", "reasoning_effort", "allow_external"];

/// `None` takes the last choice out. Returns sentences on what was written.
pub fn write_choice(job: &Job, assistant: Option<&Assistant>) -> Result<String, EngineError> {
    let file = user_file(&job.host);
    let bad =
        |why: &dyn std::fmt::Display| EngineError::BadInput(format!("{}: {why}; correct that first", file.display()));
    if file.ancestors().find(|path| path.exists()).is_some_and(|path| is_of_project(path, &job.root, &job.host)) {
        return Err(bad(&"XDG_CONFIG_HOME lies in the project, which cannot choose a model"));
    }
    let old = if file.exists() { fs::read(&file).map_err(|error| bad(&error))? } else { Vec::new() };
    let old = SourceText::decode(&old);
    let settings = assistant.map(Assistant::settings).unwrap_or_default();
    let provider = settings.provider.map(|provider| provider.name().to_owned());
    let chosen =
        [("agent", settings.agent), ("provider", provider), ("model", settings.model), ("base_url", settings.base_url)];
    let (text, dropped) = with_choice(&old, &chosen).map_err(|why| bad(&why))?;
    replace_file(&file, &old.encode(&text).unwrap_or_else(|| text.into_bytes())).map_err(|error| bad(&error))?;
    let comments = if dropped.is_empty() { String::new() } else { format!(" Now comments there: {}.", list(dropped)) };
    Ok(format!("That is written in {}.{comments}", file.display()))
}

/// The new text, and the keys that have become comments.
fn with_choice(old: &SourceText, chosen: &[(&str, Option<String>)]) -> Result<(String, Vec<String>), String> {
    let document = Document::parse(old.as_str()).map_err(|error| error.message().to_owned())?;
    let now = |key: &str| document.get(key).and_then(|item| item.as_str());
    let new = |key: &str| chosen.iter().find(|(name, _)| *name == key).and_then(|(_, text)| text.as_deref());
    let is_same_service = ["agent", "provider"].iter().all(|key| now(key) == new(key))
        && new("base_url").is_none_or(|url| now("base_url") == Some(url));

    let mut edits = Vec::new();
    let mut dropped = Vec::new();
    let mut end = 0;
    for (key, item) in document.iter().filter(|(_, item)| item.is_value()) {
        let Some(span) = item.span() else { continue };
        let lines = old.line_of(span.start)..=old.line_of(span.end);
        end = end.max(old.line_range(*lines.end()).end);
        let is_outdated =
            if OF_SERVICE.contains(&key) { !is_same_service } else { chosen.iter().any(|(name, _)| *name == key) };
        if let Some(text) = new(key) {
            edits.push(Edit::new(span, Value::from(text).to_string()));
        } else if is_outdated {
            dropped.push(format!("`{key}`"));
            edits.extend(lines.map(|line| old.line_range(line).start).map(|start| Edit::new(start..start, "# ")));
        }
    }
    let mut added = String::new();
    for (key, text) in chosen.iter().filter(|(key, _)| !document.contains_key(key)) {
        added.extend(text.iter().map(|text| format!("{key} = {}{}", Value::from(text), old.newline())));
    }
    if end > 0 && !old.as_str()[..end].ends_with('\n') {
        added.insert_str(0, old.newline());
    }
    edits.push(Edit::new(end..end, added));
    Ok((apply_edits(old.as_str(), &edits).ok_or("its keys cannot be told apart")?, dropped))
}

/// All of it or nothing. The file may be a link, as into the user's own repository of settings, and keeps its mode.
pub fn replace_file(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let target = file.canonicalize().unwrap_or_else(|_| file.to_owned());
    let folder = target.parent().unwrap_or(&target);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    if let Ok(old) = target.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(&target)?;
    Ok(())
}
