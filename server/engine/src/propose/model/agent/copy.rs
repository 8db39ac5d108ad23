//! The copy of a project that an agent works on.
//!
//! Invariant: it holds what a model may see, masked, and nothing that would configure the agent. Whatever the agent
//! leaves there is data, and comes back only as edits of the true text.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use redgreen_core::{Patch, RelPath, SourceText};
use redgreen_models::Change;
use redgreen_sandbox::{CloneDir, clear_way, read_plain};
use redgreen_syntax::Language;

use crate::error::EngineError;
use crate::project::tree::MAX_SOURCE_BYTES;
use crate::settings::cache_dir;
use crate::tools::RedactedProject;

/// Every other agent keeps a project's settings, which can start commands, in hidden files.
const AGENT_SETTINGS: [&str; 2] = ["opencode.json", "opencode.jsonc"];
/// What an agent that runs commands unasked may leave.
const BY_PRODUCTS: [&str; 5] = ["__pycache__", "node_modules", "venv", "target", "build"];

pub(crate) struct Copy<'a> {
    redacted: &'a RedactedProject<'a>,
    folder: PathBuf,
    /// The text that each file was given.
    given: BTreeMap<RelPath, String>,
    _owner: CloneDir,
}

impl<'a> Copy<'a> {
    pub fn new(redacted: &'a RedactedProject<'a>) -> Result<Copy<'a>, EngineError> {
        let project = redacted.project;
        let owner = CloneDir::new(&cache_dir(&project.job.host))?;
        let folder = owner.path().join("tree").join(project.mirror.root().file_name().unwrap_or_default());
        fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        let mut given = BTreeMap::new();
        for file in redacted.files.iter().filter(|file| is_for_agents(file)) {
            given.extend(redacted.text(file).map(|text| (file.clone(), text.as_str().to_owned())));
        }
        Ok(Copy { redacted, folder, given, _owner: owner })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Makes the files those of the project, whatever has been done to them.
    pub fn reset(&self) -> Result<(), EngineError> {
        for file in self.files().into_iter().filter(|file| !self.given.contains_key(file)) {
            let path = file.under(&self.folder);
            fs::remove_file(&path).map_err(|error| unwritable(&path, &error))?;
        }
        for (file, text) in self.given.iter().filter(|(file, text)| self.read(file).as_ref() != Some(text)) {
            let path = file.under(&self.folder);
            let written = clear_way(&self.folder, &path)
                .and_then(|()| fs::create_dir_all(file.parent().under(&self.folder)))
                .and_then(|()| fs::write(&path, text));
            written.map_err(|error| unwritable(&path, &error))?;
        }
        Ok(())
    }

    /// What the agent has done, as a patch of the project. An error is a clause for the agent.
    pub fn changes(&self) -> Result<Patch, String> {
        let mut changes = Vec::new();
        for (file, given) in &self.given {
            let text = self.read(file).ok_or_else(|| format!("{file} is gone, and a fix cannot delete a file"))?;
            if !text.lines().map(str::trim_end).eq(given.lines().map(str::trim_end)) {
                changes.push(Change::Whole { file: file.to_string(), text });
            }
        }
        let is_new_code = |file: &RelPath| {
            !self.given.contains_key(file)
                && Language::of(file).is_some()
                && !file.parts().any(|part| BY_PRODUCTS.contains(&part) && !self.has_folder(part))
        };
        for file in self.files().into_iter().filter(is_new_code) {
            changes.extend(self.read(&file).map(|text| Change::Whole { file: file.to_string(), text }));
        }
        if changes.is_empty() { Ok(Patch::default()) } else { self.redacted.patch(changes) }
    }

    fn has_folder(&self, name: &str) -> bool {
        self.given.keys().any(|file| file.parts().any(|part| part == name))
    }

    fn read(&self, file: &RelPath) -> Option<String> {
        let bytes = read_plain(&file.under(&self.folder), 2 * MAX_SOURCE_BYTES)?;
        Some(SourceText::decode(&bytes).as_str().to_owned())
    }

    /// Without hidden ones.
    fn files(&self) -> Vec<RelPath> {
        let entries = WalkBuilder::new(&self.folder).standard_filters(false).hidden(true).build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files.filter_map(|entry| RelPath::below(&self.folder, entry.path())).collect()
    }
}

fn is_for_agents(file: &RelPath) -> bool {
    !file.parts().any(|part| part.starts_with('.')) && !AGENT_SETTINGS.contains(&file.name())
}

fn unwritable(path: &Path, error: &std::io::Error) -> EngineError {
    EngineError::Setup(format!("cannot write the agent's copy at {} ({error}); free some space there", path.display()))
}
