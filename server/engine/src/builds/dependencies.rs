//! Holds a second tournament, on clean installs, where a project's dependencies may be why it fails.
//!
//! Invariant: nothing is installed without the user's consent.

use std::sync::Arc;

use redgreen_core::words::brief;
use redgreen_core::{Outcome, Patch, RelPath, Report};

use super::clean::Installs;
use super::declare::remedies;
use super::imports::Family;
use super::manifests;
use super::symptom::{self, Fault, Symptom};
use crate::observe::{self, Purpose};
use crate::session::Session;
use crate::tournament::Tournament;
use crate::{EngineError, Finished};

/// Their managers are not run, so they could not follow a change.
const OTHER_LOCKS: [&str; 6] =
    ["pnpm-lock.yaml", "yarn.lock", "uv.lock", "poetry.lock", "Pipfile.lock", "gradle.lockfile"];

pub(super) fn may_install(session: &Session) -> bool {
    session.settings.allow_network && !session.job.unasked && family(session, None).is_some()
}

/// The ecosystem at the project's root, if redgreen can install for it.
fn family(session: &Session, symptom: Option<&Symptom>) -> Option<Family> {
    let (files, placed) = (session.mirror.files(), symptom.and_then(|it| Family::of(&it.place.as_ref()?.file)));
    let is_locked = files.iter().any(|file| OTHER_LOCKS.contains(&file.as_str()));
    let all = manifests::all(&session.tree, files);
    let naming = all.iter().find(|it| symptom.is_some_and(|symptom| it.declared(&symptom.name).is_some()));
    naming
        .or(all.iter().find(|it| placed.is_none_or(|placed| placed == it.family)))
        .filter(|_| !is_locked)
        .map(|it| it.family)
}

pub(super) fn is_about_a_package(session: &Session, symptom: &Symptom) -> bool {
    let top = symptom.name.split(['.', '/']).next().unwrap_or_default();
    let is_own = |file: &RelPath| {
        Family::of(file) == Some(Family::Python) && file.parts().any(|part| part.trim_end_matches(".py") == top)
    };
    match symptom.fault {
        Fault::Module => !top.is_empty() && !top.starts_with("node:") && !session.mirror.files().iter().any(is_own),
        fault => matches!(fault, Fault::Package | Fault::Lock),
    }
}

/// Takes over where a fix has `ended` without a patch and the dependencies may be why: here, or by the log.
pub(crate) fn follow_up(
    session: &Session,
    ended: Result<(), EngineError>,
    finished: &mut Finished,
) -> Result<(), EngineError> {
    let (report, log) = (&mut finished.report, super::logged(session));
    if session.job.log.is_some() && log.is_empty() {
        report
            .warnings
            .push("The log shows no error of a build that redgreen knows, so only the tests were used.".to_owned());
    }
    let is_unset =
        ended.as_ref().is_err_and(|error| matches!(error.outcome(), Outcome::SetupFailure | Outcome::ToolFailure));
    if finished.verified.is_some() || (ended.is_err() && !is_unset) {
        return ended;
    }
    let failures = report.failures.iter().filter(|failure| !crate::denial::explains(session, failure));
    let messages = failures.flat_map(|failure| symptom::read(&failure.message, session.mirror.files()));
    let about = messages.chain(log.iter().cloned()).find(|symptom| is_about_a_package(session, symptom));
    let family = family(session, about.as_ref()).filter(|_| may_install(session) && (is_unset || about.is_some()));
    let Some(family) = family else {
        let remedy = match session.settings.allow_network {
            true => "redgreen changes dependencies only for npm, pip, Maven and Gradle, at the project's root",
            false => "add --allow-network to have a change of dependencies tried and proven by a clean install",
        };
        let elsewhere = log.first().filter(|_| ended.is_ok() && report.outcome == Outcome::Passing);
        let elsewhere = elsewhere.map(|it| format!("The tests do not meet the log's error here ({}).", it.text));
        report.warnings.extend(about.map(|it| format!("`{}` cannot be found; {remedy}.", it.name)).or(elsewhere));
        return ended;
    };

    let clean = Session {
        installs: Some(Arc::new(Installs::new(family))),
        ..session.on(session.job, session.tree.with(&Patch::default()))
    };
    let mut fresh = Finished { report: Report { hypotheses: Vec::new(), ..report.clone() }, ..Finished::default() };
    let baseline = observe::baseline(&clean, &clean.tree, Purpose::Proof, &mut fresh)?;
    let Some(first) = fresh.report.failures.first().map(|failure| failure.message.clone()) else {
        if ended.is_ok() && report.outcome == Outcome::Passing {
            report
                .warnings
                .push("The tests pass after a clean install too, so the log's error does not show here.".to_owned());
            return ended;
        }
        let lacking = "the tests pass after a clean install, so the project is sound; install its dependencies again";
        return if baseline.results.is_empty() { ended } else { Err(EngineError::Setup(lacking.to_owned())) };
    };
    let standing = Tournament::hold(&clean, (&baseline, &[]), &|_, _| None, &mut fresh.report, |tournament, _| {
        tournament.take_cores(0.0);
        super::cure(tournament, &|tree, symptom| remedies(session, tree, family, symptom)).map(|()| Vec::new())
    })?;
    if let (None, [dismissal, ..]) = (&standing.proven, &standing.dismissals[..]) {
        *finished = fresh;
        finished.end(Outcome::NoFix, dismissal.summary());
        return Ok(());
    }
    let Some(proven) = standing.proven else {
        let cause = symptom::read(&first, &[])
            .first()
            .map_or_else(|| brief(&first.replace('\n', ": "), 200), |it| it.text.clone());
        if is_unset && fresh.report.hypotheses.is_empty() {
            report.warnings.push(format!("After a clean install: {cause}"));
            return ended;
        }
        *finished = fresh;
        finished.end(
            Outcome::NoFix,
            format!("No change of dependencies was found that makes a clean install pass ({cause})."),
        );
        return Ok(());
    };
    *finished = fresh;
    let is_all = baseline.failures().all(|test| proven.targets().contains(&test.id));
    let (outcome, shown) =
        if is_all { (Outcome::Verified, "the tests pass") } else { (Outcome::Partial, "more of the tests pass") };
    finished.end(
        outcome,
        format!("With the patch a clean install succeeds, and {shown}. Install again once it is applied."),
    );
    finished.offer(proven);
    Ok(())
}
