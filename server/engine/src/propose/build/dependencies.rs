//! Tells whether a project's dependencies may be why it fails, and whether redgreen can install them.

use redgreen_core::RelPath;

use super::imports::Family;
use super::manifests;
use super::symptom::{Fault, Symptom};
use crate::project::Project;

/// Their managers are not run, so they could not follow a change.
const OTHER_LOCKS: [&str; 6] =
    ["pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Pipfile.lock", "gradle.lockfile"];

pub(crate) fn may_install(project: &Project) -> bool {
    project.settings.allow_network && !project.job.background && family(project, None).is_some()
}

/// The ecosystem at the project's root, if redgreen can install for it.
pub(crate) fn family(project: &Project, symptom: Option<&Symptom>) -> Option<Family> {
    let (files, placed) = (project.mirror.files(), symptom.and_then(|it| Family::of(&it.place.as_ref()?.file)));
    let is_locked = files.iter().any(|file| OTHER_LOCKS.contains(&file.as_str()));
    let all = manifests::all(&project.tree, files);
    let naming = all.iter().find(|it| symptom.is_some_and(|symptom| it.declared(&symptom.name).is_some()));
    naming
        .or(all.iter().find(|it| placed.is_none_or(|placed| placed == it.family)))
        .filter(|_| !is_locked)
        .map(|it| it.family)
}

pub(crate) fn is_about_a_package(project: &Project, symptom: &Symptom) -> bool {
    let top = symptom.name.split(['.', '/']).next().unwrap_or_default();
    let is_own = |file: &RelPath| {
        Family::of(file) == Some(Family::Python) && file.parts().any(|part| part.trim_end_matches(".py") == top)
    };
    match symptom.fault {
        Fault::Module => !top.is_empty() && !top.starts_with("node:") && !project.mirror.files().iter().any(is_own),
        fault => matches!(fault, Fault::Package | Fault::Lock),
    }
}
