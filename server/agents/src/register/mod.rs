//! Works out what to change in a project's files so that an agent starts the server and the hook, or no longer does.
//!
//! Invariant: all else in a file stays as it was, with its comments, line ends and encoding. A file that cannot be read
//! is refused, and never replaced.

mod json;
mod toml;

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use redgreen_core::{FileChange, Patch, RelPath, SourceText};
use redgreen_engine::{EngineError, replace_file};

use crate::clients::Client;

pub struct SettingsChange {
    path: PathBuf,
    name: RelPath,
    /// `None` for no file.
    old: Option<Vec<u8>>,
    new: Option<Vec<u8>>,
}

/// With `program`, the path of this binary, it is registered; without, it is taken out. Files that need no change are
/// left out.
pub fn registration(client: Client, root: &Path, program: Option<&str>) -> Result<Vec<SettingsChange>, EngineError> {
    let traits = client.traits();
    let mut names = vec![traits.servers.0, traits.hooks_file];
    names.dedup();
    let mut changes = Vec::new();
    for name in names {
        let bad = |why: String| EngineError::BadInput(format!("{name}: {why}; correct that first"));
        let path = root.join(name);
        let old = read(&path).map_err(|error| bad(error.to_string()))?;
        let text = SourceText::decode(old.as_deref().unwrap_or_default());
        let edited = if name.ends_with(".toml") {
            toml::edit(&text, traits.servers.1, program)
        } else {
            json::edit(text.as_str(), name, client, program)
        };
        let edited = edited.map_err(bad)?;
        if edited != text.as_str() {
            // A link stays, with an empty file of settings behind it.
            let is_left_empty = ["", "{}"].contains(&edited.split_whitespace().collect::<String>().as_str());
            let new =
                (!is_left_empty || path.is_symlink()).then(|| text.encode(&edited).unwrap_or(edited.into_bytes()));
            changes.push(SettingsChange {
                path,
                name: RelPath::new(name).map_err(|it| bad(it.to_string()))?,
                old,
                new,
            });
        }
    }
    Ok(changes)
}

fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

impl SettingsChange {
    pub fn diff(&self) -> String {
        let mut patch = Patch::default();
        patch.push(
            self.name.clone(),
            FileChange::new(self.old.clone().map(Into::into), self.new.clone().map(Into::into)),
        );
        patch.to_readable_diff()
    }

    /// Where the file really is, if a link leads out of `root`, which is canonical.
    pub fn place_outside(&self, root: &Path) -> Option<PathBuf> {
        self.path.ancestors().find_map(|path| path.canonicalize().ok()).filter(|real| !real.starts_with(root))
    }

    pub fn write(&self) -> Result<(), EngineError> {
        let name = &self.name;
        let failed = |error| EngineError::BadInput(format!("cannot write {name} ({error}); check its permissions"));
        if read(&self.path).map_err(failed)? != self.old {
            return Err(EngineError::BadInput(format!("{name} has changed meanwhile; run this again")));
        }
        let Some(new) = &self.new else {
            fs::remove_file(&self.path).map_err(failed)?;
            for folder in self.path.ancestors().skip(1).take(name.parts().count() - 1) {
                if fs::remove_dir(folder).is_err() {
                    break;
                }
            }
            return Ok(());
        };
        replace_file(&self.path, new).map_err(failed)
    }
}
