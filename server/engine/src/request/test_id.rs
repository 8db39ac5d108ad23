//! Reads the name of a test as people and agents type it.

use std::path::Path;

use redgreen_core::{RelPath, TestId};

/// Takes an id as a shell completes it: with `./`, a closing slash, or the project's folder in front.
pub fn test_id(typed: &str, project: &Path) -> TestId {
    let (file, name) = typed.split_at(typed.find("::").unwrap_or(typed.len()));
    match project_file(file, project) {
        Some(file) => TestId::new(&format!("{file}{name}")),
        None => TestId::new(typed),
    }
}

/// `typed` starts at the project or, failing that, at the current folder.
fn project_file(typed: &str, project: &Path) -> Option<RelPath> {
    if let Ok(file) = RelPath::new(typed)
        && file.under(project).exists()
    {
        return Some(file);
    }
    RelPath::below(&project.canonicalize().ok()?, &Path::new(typed).canonicalize().ok()?)
}
