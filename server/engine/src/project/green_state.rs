//! The green state that was seen while editing: it is nearer than any commit, and needs no git.
//!
//! Invariant: it is only a place to look. History believes that it is green only once the tests have passed on it again.

use std::collections::BTreeSet;

use redgreen_core::{FileChange, Patch, RelPath, TestId, digest};
use redgreen_runners::Run;
use tracing::{debug, warn};

use crate::error::EngineError;
use crate::project::secrets::is_env_file;
use crate::project::{Project, git};
use crate::store::{GreenState, Store};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_BYTES: usize = 32 << 20;

/// Keeps the files that a run of the project's tree has used, unless a test fails that passed last time.
///
/// Losing them loses no result, so an error is only logged.
pub(crate) fn note(project: &Project, run: &Run) {
    if let Err(error) = try_note(project, run) {
        warn!(%error, "the green state is not kept");
    }
}

fn try_note(project: &Project, run: &Run) -> Result<(), EngineError> {
    if run.passes().next().is_none() {
        return Ok(());
    }
    let root = project.mirror.root();
    let store = Store::open(&project.job.host)?;
    let known = store.green(root)?;
    // The id of a test can hold a secret among its parameters.
    let is_storable = |id: &&TestId| project.mask.apply(id.as_str()) == id.as_str();
    let failing = || run.failures().map(|test| &test.id).filter(is_storable);
    if known.as_ref().is_some_and(|known| failing().any(|id| !known.red.contains(id))) {
        debug!("a test is newly red, so the last green state stays");
        return Ok(());
    }
    let known = known.unwrap_or_default();
    let still_red = known.red.iter().filter(|id| !run.is_green(id)).filter(is_storable);
    let red = still_red.chain(failing()).cloned().collect();
    let mut green = GreenState { head: git::head(project), red, ..GreenState::default() };

    let mut files: BTreeSet<RelPath> = run.results.keys().map(TestId::file).collect();
    files.extend(run.loaded.iter().chain(known.files.keys()).cloned());
    files.retain(|file| !project.mirror.is_ignored(file) && !is_env_file(file.name()));
    let mut changed = Vec::new();
    let mut room = MAX_BYTES;
    for file in files {
        let content = project.tree.read(&file).filter(|content| content.len() <= MAX_FILE_BYTES.min(room));
        if let Some(content) = &content {
            room -= content.len();
            green.files.insert(file.clone(), digest(content));
        }
        if green.files.get(&file) != known.files.get(&file) {
            changed.push((file, content));
        }
    }
    if green == known { Ok(()) } else { store.keep_green(root, &green, &changed) }
}

/// The kept state, and the patch that leads back to it.
pub(crate) fn recall(project: &Project) -> Result<Option<(GreenState, Patch)>, EngineError> {
    let root = project.mirror.root();
    let store = Store::open(&project.job.host)?;
    let Some(green) = store.green(root)? else { return Ok(None) };
    let mut back = Patch::default();
    for (file, name) in green.files.iter().filter(|(file, _)| project.mirror.can_write(file)) {
        let now = project.tree.read(file);
        if now.as_ref().is_none_or(|now| digest(now) != *name) {
            let Some(then) = store.green_file(root, file, name)? else { return Ok(None) };
            back.push(file.clone(), FileChange::new(now, Some(then)));
        }
    }
    Ok(Some((green, back)))
}
