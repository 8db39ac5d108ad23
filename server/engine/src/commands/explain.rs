//! Ranks root causes. The best evidence for a line is that changing it turns the test green, so this searches briefly too.

use std::time::Duration;

use redgreen_core::Outcome;

use super::Finished;
use super::first_run::{FirstLook, first_look, no_suspect, set_up_problem};
use crate::error::EngineError;
use crate::locate::view;
use crate::observe::Purpose;
use crate::project::Project;
use crate::propose::coordinator::{FixCoordinator, Start};
use crate::propose::history;
use crate::propose::search::{Search, SearchContext, Summary, by_runner};

const EXPERIMENTS: Duration = Duration::from_secs(10);

pub(crate) fn explain(project: &Project, finished: &mut Finished) -> Result<(), EngineError> {
    let Some(FirstLook { run, groups, workers }) = first_look(project, Purpose::Causes, finished)? else {
        return Ok(());
    };
    let mut summary = Summary::default();
    let start = Start { baseline: &run, groups: &groups, workers };
    FixCoordinator::run(project, start, &|_, _| None, &[], &mut finished.report, |coordinator, stats| {
        let runners = by_runner(project, groups.clone());
        let share = project.settings.budget.min(EXPERIMENTS) / runners.len().max(1) as u32;
        coordinator.beside(&[&history::explain], || {
            for groups in runners {
                let context = SearchContext::new(project, &project.tree, &run, &groups);
                let round = coordinator.round();
                let mut search = Search::new(project, &project.tree, &run, &context, groups, Some(&round));
                let mut time = share;
                search.advance(&mut time, stats)?;
                search.finish(&mut summary);
            }
            Ok(std::mem::take(&mut summary.groups))
        })
    })?;
    finished.report.warnings.extend(summary.warnings);
    let report = &mut finished.report;
    if let Some(place) = report.suspects.first().map(view::place) {
        report.end(Outcome::Explained, format!("The likeliest cause is {place}."));
    } else if let Some(problem) = set_up_problem(project, &run) {
        report.end(Outcome::Explained, problem);
    } else if let Some(change) = &report.breaking_change {
        report.end(Outcome::Explained, change.summary.clone());
    } else {
        report.end(Outcome::Unexplained, no_suspect(project, &run));
    }
    Ok(())
}
