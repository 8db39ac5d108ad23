//! Facts about a project's files that several stages need.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use redgreen_core::{FileChange, Patch, RelPath};

const MANIFESTS: [&str; 8] = [
    "package.json",
    "package-lock.json",
    "pyproject.toml",
    "setup.cfg",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "libs.versions.toml",
];

pub(crate) fn declares_dependencies(file: &RelPath) -> bool {
    MANIFESTS.contains(&file.name())
        || (file.extension() == Some("txt") && file.parts().any(|part| part.contains("requirements")))
}

/// A diff says nothing of the mode of a file that it renames, and `undo` must know that of one that it deletes.
pub(crate) fn with_modes(root: &Path, patch: &Patch) -> Patch {
    let runs = |file: &RelPath| file.under(root).metadata().is_ok_and(|meta| meta.mode() & 0o111 != 0);
    let programs: Vec<_> = patch.files().filter(|(file, change)| change.after.is_none() && runs(file)).collect();
    let told = |(file, change): (&RelPath, &FileChange)| {
        let is_it = |(old, gone): &(&RelPath, &FileChange)| old.name() == file.name() || gone.before == change.after;
        let is_program = (change.before.is_none() || change.after.is_none()) && programs.iter().any(is_it);
        let executable = change.executable.or(is_program.then_some(change.after.is_some()));
        (file.clone(), FileChange { executable, ..change.clone() })
    };
    patch.files().map(told).collect()
}
