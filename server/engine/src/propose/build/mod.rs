//! The build proposer: mends what keeps a project from loading, compiling or installing, by rule.
//!
//! Invariant: a rule answers an error that a run has shown. A log only says where to look.

mod clean;
mod code_files;
mod declare;
mod dependencies;
mod imports;
mod in_code;
mod mend;
mod names;
mod observed;
mod remedy;
mod spelling;
mod standard;
pub(crate) mod symptom;
mod syntax_errors;

use redgreen_core::{Evidence, EvidenceKind};
use tracing::info;

pub(crate) use self::clean::Installs;
pub(crate) use self::declare::in_manifests;
pub(crate) use self::dependencies::{ecosystem, is_about_a_package, may_install};
use self::in_code::in_code;
pub(crate) use self::mend::mend;
pub(crate) use self::observed::symptoms_in_log;
use self::observed::symptoms_in_run;
use crate::error::EngineError;
use crate::locate::{Mark, Support};
use crate::propose::coordinator::FixCoordinator;

/// How much more suspect a line is for being named by a log.
const LOG_LIFT: f64 = 0.3;

pub(crate) fn propose(coordinator: &FixCoordinator) -> Result<(), EngineError> {
    let project = coordinator.project;
    mark_logged_lines(coordinator);
    mend(coordinator, &|tree, symptom| Ok(in_code(project, tree, symptom)))?;
    if may_install(project) {
        let left = symptoms_in_run(project, coordinator.baseline, &coordinator.still_red());
        if left.iter().any(|symptom| is_about_a_package(project, symptom)) {
            info!("a package is missing, so the dependencies are tried in place of the other proposers");
            // Declaring the package keeps the import that a revert would drop.
            coordinator.close();
        }
    }
    Ok(())
}

fn mark_logged_lines(coordinator: &FixCoordinator) {
    for symptom in symptoms_in_log(coordinator.project) {
        let Some(place) = symptom.place else { continue };
        let Some(source) = coordinator.project.tree.source(&place.file) else { continue };
        coordinator.mark(Mark {
            source,
            lines: place.line..=place.line,
            tests: Vec::new(),
            evidence: Evidence { kind: EvidenceKind::Log, text: format!("the log says: {}", symptom.text) },
            lift: LOG_LIFT,
            support: Support::Nothing,
        });
    }
}
