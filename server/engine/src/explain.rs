//! Ranks root causes. The best evidence for a line is that changing it turns the test green, so this searches briefly too.

use std::collections::BTreeSet;
use std::time::Duration;

use redgreen_core::words::{count, list};
use redgreen_core::{Event, Outcome, Stage, TestError};
use redgreen_runners::{Run, RunRequest};

use crate::locate::{Group, locate, view, widen};
use crate::observe::{self, Purpose};
use crate::search::{Ground, Search, Summary, by_project};
use crate::session::Session;
use crate::tournament::Tournament;
use crate::tree::MAX_SOURCE_BYTES;
use crate::{EngineError, Finished, history};

const EXPERIMENTS: Duration = Duration::from_secs(10);

/// Runs the tests and ranks by that run alone. `None` if there is nothing to explain, and the job has then ended.
pub(crate) fn first_look(
    session: &Session,
    purpose: Purpose,
    finished: &mut Finished,
) -> Result<Option<(Run, Vec<Group>)>, EngineError> {
    let mut run = observe::baseline(session, &session.tree, purpose, finished)?;
    observe::require_tests(session, &run)?;
    if !run.failures().any(|result| observe::is_asked(session, &result.id)) {
        finished.end(Outcome::Passing, observe::all_pass(session, &run));
        return Ok(None);
    }
    session.job.events.stage(Stage::Locate);
    finished.report.warnings.extend(too_large(session, &run));
    let failures = observe::open_failures(session, &run);
    let mut groups = locate(session, &session.tree, &run, &failures);
    session.job.cancel.check()?;
    let left = failures.len() - groups.iter().map(|group| group.failures.len()).sum::<usize>();
    if left > 0 {
        let tests = count(left, "failing test");
        finished.report.warnings.push(format!("No cause was looked for in {tests}; name one with --test."));
    }
    view::publish(&groups, &mut finished.report);
    session.job.events.emit(view::located(&groups));
    crate::exhibit::suspects(session, &finished.report);
    session.job.events.emit(Event::Ranked { hypotheses: finished.report.hypotheses.clone() });

    let alone = |group: &Group| RunRequest { coverage: true, ..session.request(&session.tree, &group.failures[..1]) };
    let is_quick = |group: &&mut Group| run.results[&group.failures[0]].kind() != TestError::TIMEOUT;
    // One round of runs, side by side, is all that this is worth.
    let wide: Vec<&mut Group> = groups.iter_mut().filter(is_quick).take(session.settings.workers).collect();
    let runs = session.run_all(&wide.iter().map(|group| alone(group)).collect::<Vec<_>>())?;
    wide.into_iter().zip(runs).for_each(|(group, alone)| widen(session, &session.tree, &mut run, group, alone));
    Ok(Some((run, groups)))
}

/// A warning about the files that a failing test runs and that are not looked into.
fn too_large(session: &Session, run: &Run) -> Option<String> {
    let ran: BTreeSet<_> = run.failures().flat_map(|test| test.coverage.files()).map(|(file, _)| file).collect();
    let files =
        list(ran.into_iter().filter(|file| session.tree.read(file).is_some_and(|it| it.len() > MAX_SOURCE_BYTES)));
    let limit = MAX_SOURCE_BYTES >> 20;
    (!files.is_empty()).then(|| format!("Not searched, as over {limit} MB: {files}. Split a file to have it searched."))
}

pub(crate) fn explain(session: &Session, finished: &mut Finished) -> Result<(), EngineError> {
    let Some((run, groups)) = first_look(session, Purpose::Causes, finished)? else { return Ok(()) };
    let mut summary = Summary::default();
    Tournament::hold(session, (&run, &groups), &|_, _| None, &mut finished.report, |tournament, stats| {
        let projects = by_project(session, groups.clone());
        let share = session.settings.budget.min(EXPERIMENTS) / projects.len().max(1) as u32;
        tournament.beside(&[history::explain], || {
            for groups in projects {
                let (ground, round) = (Ground::new(session, &session.tree, &run, &groups), tournament.round());
                let mut search = Search::new(session, &session.tree, &run, &ground, groups, Some(&round));
                search.advance(&mut { share }, stats)?;
                search.finish(&mut summary);
            }
            Ok(std::mem::take(&mut summary.groups))
        })
    })?;
    finished.report.warnings.extend(summary.warnings);
    match finished.report.suspects.first().map(view::place) {
        Some(place) => finished.end(Outcome::Explained, format!("The likeliest cause is {place}.")),
        None => match finished.report.breaking_change.as_ref().map(|change| change.summary.clone()) {
            Some(summary) => finished.end(Outcome::Explained, summary),
            None => finished.end(Outcome::Unexplained, NO_CODE),
        },
    }
    Ok(())
}

pub(crate) const NO_CODE: &str = "The failure involves no line of the project's own code that redgreen could see; look at the test and its environment.";
