//! The change that `verify --since` judges: what differs from a revision, and the untracked files that belong to it.
//!
//! An untracked file that does not belong to it lies beside both trees, as an ignored one does.

use std::collections::BTreeSet;

use redgreen_core::words::list;
use redgreen_core::{FileChange, MAX_DIFF_BYTES, Patch, RelPath, SourceText, out_files};
use redgreen_runners::Role;
use redgreen_runners::manifests::declares_dependencies;
use redgreen_syntax::Language;
use tracing::debug;

use crate::error::EngineError;
use crate::project::secrets::{is_env_file, is_named_as_secret};
use crate::project::{Project, git};

/// A larger untracked file that is no code is a data set or an output.
const MAX_DATA_BYTES: u64 = 1 << 20;

pub(crate) struct Since {
    pub patch: Patch,
    pub warning: Option<String>,
}

pub(crate) fn changes_since(project: &Project, revision: &str) -> Result<Since, EngineError> {
    let git::Changes { mut patch, staged, untracked } = git::compare(project, revision)?;
    let tracked = git::tracked_files(project);
    let mut names = None;
    let mut left_out = Vec::new();
    let mut bytes = 0;
    for file in staged.iter().chain(&untracked).filter(|file| !is_own_output(project, file)) {
        let belongs = match classify(project, file) {
            FileKind::Variables => false,
            _ if staged.contains(file) => true,
            FileKind::Code => true,
            FileKind::LargeOrSecret => false,
            FileKind::Data => {
                has_tracked_sibling(file, tracked)
                    || names.get_or_insert_with(|| names_in_code(project)).contains(file.name())
            }
        };
        if !belongs {
            debug!(%file, "a new file is not taken as part of the change");
            left_out.push(file);
            continue;
        }
        let content = project.tree.read(file);
        bytes += content.as_ref().map_or(0, |content| content.len());
        if bytes > MAX_DIFF_BYTES {
            return Err(too_large(revision));
        }
        patch.push(file.clone(), FileChange::new(None, content));
    }
    if patch.to_diff().len() > MAX_DIFF_BYTES {
        return Err(too_large(revision));
    }
    let remedy = "`git add` makes a file part of it";
    if patch.is_empty() {
        return Err(EngineError::BadInput(if left_out.is_empty() {
            format!("nothing has changed since `{revision}`; name the revision before the change")
        } else {
            format!("nothing has changed since `{revision}` but the untracked {}; {remedy}", list(left_out))
        }));
    }
    left_out.retain(|file| !is_env_file(file.name()));
    let mut warning = None;
    if !left_out.is_empty() {
        warning = Some(format!("Untracked, and not taken as part of the change: {}; {remedy}.", list(left_out)));
    }
    Ok(Since { patch, warning })
}

fn too_large(revision: &str) -> EngineError {
    let remedy = "name a later revision, or list generated files in .gitignore";
    EngineError::BadInput(format!("the change since `{revision}` is larger than {} MB; {remedy}", MAX_DIFF_BYTES >> 20))
}

/// What a new file is, as far as that decides whether it belongs to the change.
enum FileKind {
    /// Such as `.env`.
    Variables,
    /// Code, and whatever else decides how the tests run or what they expect.
    Code,
    LargeOrSecret,
    Data,
}

fn classify(project: &Project, file: &RelPath) -> FileKind {
    let size = file.under(project.mirror.root()).metadata().map_or(0, |meta| meta.len());
    if is_env_file(file.name()) {
        FileKind::Variables
    } else if Language::of(file).is_some() {
        FileKind::Code
    } else if size > MAX_DATA_BYTES || is_named_as_secret(file.name()) {
        FileKind::LargeOrSecret
    } else if project.suite.role(file) != Role::Source || declares_dependencies(file) || holds_settings(project, file) {
        FileKind::Code
    } else {
        FileKind::Data
    }
}

fn holds_settings(project: &Project, file: &RelPath) -> bool {
    let text = SourceText::decode(&project.tree.read(file).unwrap_or_default());
    project.suite.test_settings(file, text.as_str()).iter().any(|settings| !settings.is_empty())
}

/// Whether an earlier run has written this file for `--out`.
fn is_own_output(project: &Project, file: &RelPath) -> bool {
    let is_beside = |name: &&str| file.parent().join(name).is_ok_and(|other| project.mirror.has(&other));
    let has_name = file.name() == out_files::PATCH || out_files::REPORTS.contains(&file.name());
    has_name && out_files::REPORTS.iter().all(is_beside)
}

/// Whether git tracks a file with the same extension in its folder. Code finds one more template or translation by
/// listing that folder.
fn has_tracked_sibling(file: &RelPath, tracked: &BTreeSet<RelPath>) -> bool {
    let folder = file.parent();
    let mut below = tracked.range(folder.clone()..).take_while(|other| other.as_str().starts_with(folder.as_str()));
    !folder.is_root() && below.any(|other| other.parent() == folder && other.extension() == file.extension())
}

/// Every word of the project's code that could be the name of a file.
fn names_in_code(project: &Project) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for file in project.mirror.files().iter().filter(|file| Language::of(file).is_some()) {
        let text = SourceText::decode(&project.tree.read(file).unwrap_or_default());
        for word in text.as_str().split(['"', '\'', '`', '/', '\\', '\n']) {
            if word.contains('.') && !names.contains(word) {
                names.insert(word.to_owned());
            }
        }
    }
    names
}
