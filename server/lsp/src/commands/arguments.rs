//! A command's arguments: plain words, as typed after `:Redgreen`, or the fields of an object.

use std::path::{Path, PathBuf};

use redgreen_core::{Failure, RelPath, TestId};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::Uri;

use crate::folder::Folder;
use crate::protocol::uri;

#[derive(Default)]
pub struct Arguments {
    pub words: Vec<String>,
    fields: Map<String, Value>,
}

impl Arguments {
    pub fn parse(values: Vec<Value>) -> Result<Arguments, String> {
        let mut arguments = Arguments::default();
        for value in values {
            match value {
                Value::String(word) => arguments.words.push(word),
                Value::Object(fields) => arguments.fields.extend(fields),
                // A Lua client cannot tell an empty object from an empty list.
                Value::Array(items) if items.is_empty() => {}
                Value::Null => {}
                other => return Err(format!("`{other}` is no argument; give a string or an object")),
            }
        }
        Ok(arguments)
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, String> {
        let value = self.fields.get(name).unwrap_or(&Value::Null);
        Option::deserialize(value).map_err(|error| format!("The argument `{name}` is wrong: {error}"))
    }

    pub fn uri(&self) -> Option<Uri> {
        self.get("uri").ok().flatten()
    }

    /// The file that `uri` names. The URI of a folder only says which workspace is meant.
    pub fn file_of_uri(&self) -> Option<PathBuf> {
        uri::to_path(&self.uri()?).filter(|path| !path.is_dir())
    }

    /// The tests named by the words, by `tests`, or by `file` or `uri` and `line`. None means all.
    pub fn tests(&self, folder: &Folder) -> Result<Vec<TestId>, String> {
        let mut tests: Vec<TestId> = self.get("tests")?.unwrap_or_default();
        for word in &self.words {
            // Editors expand the current file's name to a whole path.
            let (path, name) = word.split_at(word.find("::").unwrap_or(word.len()));
            tests.push(TestId::new(&format!("{}{name}", file_in(folder, Path::new(path))?)));
        }
        if let Some(path) = self.get::<PathBuf>("file")?.or_else(|| self.file_of_uri()) {
            let file = file_in(folder, &path)?;
            tests.extend(folder.workspace.view().annotations.failing_at(&file, self.get("line")?));
        }
        Ok(tests)
    }

    /// The failures of [`Arguments::tests`]. Without any, those that the most recent file is about, or else all.
    pub fn failures<'f>(&self, folder: &'f Folder) -> Result<Vec<&'f Failure>, String> {
        let view = folder.workspace.view();
        let mut tests = self.tests(folder)?;
        if tests.is_empty()
            && let Some(recent) = view.recent_file
        {
            tests = view.annotations.failing_at(recent, None);
        }
        let is_meant = |failure: &&Failure| match tests.as_slice() {
            [] => !view.choices.muted.contains(&failure.id),
            tests => tests.iter().any(|test| test.includes(&failure.id)),
        };
        let failures: Vec<&Failure> = view.annotations.failures.iter().filter(is_meant).collect();
        if failures.is_empty() {
            return Err("No such test is known to fail; start a run with “Run All Tests” (`runTests`)".to_owned());
        }
        Ok(failures)
    }
}

fn file_in(folder: &Folder, path: &Path) -> Result<RelPath, String> {
    folder.files.file(path).ok_or_else(|| format!("{} is outside the project; name a file in it", path.display()))
}
