//! Writes the choice of a model or an agent to the user's own settings.
//!
//! Invariant: the rest of the file stays as it is, comments included. Consent is never written: it is given for a project.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use redgreen_core::SourceText;
use redgreen_sandbox::Host;
use toml_edit::{DocumentMut, value};

use super::Assistant;
use crate::error::EngineError;
use crate::settings::user_file;

/// They belong to one provider, and would be wrong for another.
const OF_PROVIDER: [&str; 4] = ["base_url", "api_version", "temperature", "reasoning_effort"];

/// `None` takes the last choice out. Returns the file.
pub fn write_choice(host: &Host, assistant: Option<&Assistant>) -> Result<PathBuf, EngineError> {
    let file = user_file(host);
    // The file may be a link into the user's own repository of settings.
    let target = file.canonicalize().unwrap_or_else(|_| file.clone());
    let bad =
        |why: &dyn std::fmt::Display| EngineError::BadInput(format!("{}: {why}; correct that first", file.display()));
    let old = if target.exists() { fs::read(&target).map_err(|error| bad(&error))? } else { Vec::new() };
    let old = SourceText::decode(&old);
    let mut document: DocumentMut =
        old.as_str().parse().map_err(|error: toml_edit::TomlError| bad(&error.message()))?;

    let settings = assistant.map(Assistant::settings).unwrap_or_default();
    let provider = settings.provider.map(|provider| provider.name().to_owned());
    if document.get("provider").and_then(|item| item.as_str()) != provider.as_deref() {
        document.retain(|key, _| !OF_PROVIDER.contains(&key));
    }
    for (key, chosen) in [("agent", settings.agent), ("provider", provider), ("model", settings.model)] {
        match chosen {
            Some(text) => document[key] = value(text),
            None => drop(document.remove(key)),
        }
    }
    if let Some(url) = settings.base_url {
        document["base_url"] = value(url);
    }
    let text = document.to_string().replace("\r\n", "\n").replace('\n', old.newline());
    replace(&target, &old.encode(&text).unwrap_or_else(|| text.into_bytes())).map_err(|error| bad(&error))?;
    Ok(file)
}

fn replace(file: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(bytes)?;
    new.persist(file)?;
    Ok(())
}
