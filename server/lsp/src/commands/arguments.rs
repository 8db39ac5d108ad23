//! A command's arguments: plain words, as typed after `:Redgreen`, or the fields of an object.

use std::path::{Path, PathBuf};

use redgreen_core::{Failure, RelPath, TestId};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::Uri;

use crate::uri;
use crate::workspace::Workspace;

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

    /// The tests named by the words, by `tests`, or by `file` or `uri` and `line`. None means all.
    pub fn tests(&self, workspace: &Workspace) -> Result<Vec<TestId>, String> {
        let inside = |path: &Path| {
            let outside = || format!("{} is outside the project; name a file in it", path.display());
            workspace.files.root.file(path).ok_or_else(outside)
        };
        let mut tests: Vec<TestId> = self.get("tests")?.unwrap_or_default();
        for word in &self.words {
            // Editors expand the current file's name to a whole path.
            let (path, name) = word.split_at(word.find("::").unwrap_or(word.len()));
            tests.push(TestId::new(&format!("{}{name}", inside(Path::new(path))?)));
        }
        // The URI of a folder only says which workspace is meant.
        if let Some(path) =
            self.get::<PathBuf>("file")?.or_else(|| uri::to_path(&self.uri()?).filter(|it| !it.is_dir()))
        {
            tests.extend(failing_at(workspace, &inside(&path)?, self.get("line")?));
        }
        Ok(tests)
    }

    /// The failures of [`Arguments::tests`]. Without any, those that the most recent file is about, or else all.
    pub fn failures<'w>(&self, workspace: &'w Workspace) -> Result<Vec<&'w Failure>, String> {
        let mut tests = self.tests(workspace)?;
        if let Some(recent) = workspace.recent.as_ref().filter(|_| tests.is_empty()) {
            tests = failing_at(workspace, recent, None);
        }
        let is_meant = |failure: &&Failure| match tests.as_slice() {
            [] => !workspace.choices.muted.contains(&failure.id),
            tests => tests.iter().any(|test| test.includes(&failure.id)),
        };
        let failures: Vec<&Failure> = workspace.view.failures.iter().filter(is_meant).collect();
        if failures.is_empty() {
            Err("No such test is known to fail; start a run with `runTests`".to_owned())
        } else {
            Ok(failures)
        }
    }
}

/// The failures that a line is about, or else those that its file is about.
fn failing_at(Workspace { view, .. }: &Workspace, file: &RelPath, line: Option<u32>) -> Vec<TestId> {
    let on_line = line.map(|line| view.marks_in(file, line, line)).filter(|marks| !marks.is_empty());
    let marks = on_line.unwrap_or_else(|| view.marks_in(file, 1, u32::MAX));
    view.failures_of(&marks).iter().map(|failure| failure.id.clone()).collect()
}
