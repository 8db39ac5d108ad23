//! Tells whether a project's dependencies may be why it fails, and whether redgreen can install them.

use redgreen_core::RelPath;
use redgreen_runners::install::has_other_manager;
use redgreen_runners::manifests::Manifest;
use redgreen_syntax::Ecosystem;

use super::symptom::{Fault, Symptom};
use crate::project::Project;
use crate::project::tree::Tree;

pub(crate) fn may_install(project: &Project) -> bool {
    project.settings.allow_network && !project.job.background && ecosystem(project, None).is_some()
}

/// The ecosystem at the project's root, if redgreen can install for it. Of several, the one that `symptom` is about.
pub(crate) fn ecosystem(project: &Project, symptom: Option<&Symptom>) -> Option<Ecosystem> {
    if has_other_manager(project.mirror.files()) {
        return None;
    }
    let all = Manifest::all(project.mirror.files(), |file| project.tree.read(file));
    if let Some(symptom) = symptom
        && let Some(naming) = all.iter().find(|manifest| manifest.declaration(&symptom.name).is_some())
    {
        return Some(naming.ecosystem());
    }
    let placed = symptom.and_then(|symptom| Ecosystem::of(&symptom.place.as_ref()?.file));
    all.iter().map(Manifest::ecosystem).find(|ecosystem| placed.is_none_or(|placed| placed == *ecosystem))
}

/// The manifests of one ecosystem in `tree`, the main one first.
pub(super) fn manifests(project: &Project, tree: &Tree, ecosystem: Ecosystem) -> Vec<Manifest> {
    let mut all = Manifest::all(project.mirror.files(), |file| tree.read(file));
    all.retain(|manifest| manifest.ecosystem() == ecosystem);
    all
}

pub(crate) fn is_about_a_package(project: &Project, symptom: &Symptom) -> bool {
    match symptom.fault {
        Fault::Package | Fault::Lock => true,
        Fault::Name | Fault::Syntax => false,
        Fault::Module => {
            let top = symptom.name.split(['.', '/']).next().unwrap_or_default();
            let is_own = |file: &RelPath| {
                Ecosystem::of(file) == Some(Ecosystem::Python)
                    && file.parts().any(|part| part.trim_end_matches(".py") == top)
            };
            !top.is_empty() && !top.starts_with("node:") && !project.mirror.files().iter().any(is_own)
        }
    }
}
