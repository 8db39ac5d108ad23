//! What keeps a step from giving a result of its own: a fault in the report's code, or an earlier step's error.

use redgreen_core::words::brief;

use crate::claim::Claimed;
use crate::claim::ExpectedOrActual::{Actual, Expected};
use crate::compare::Fit;
use crate::observation::Observation;
use crate::resolve::ResolvedReport;

const MAX_MESSAGE: usize = 120;

/// What keeps a step from showing anything about the project.
pub(crate) enum Obstacle {
    /// A name that the project does not have.
    Missing(String),
    /// A name that the report does not define.
    Undefined(String),
    FailedImport {
        module: String,
        message: String,
    },
    /// An error that comes from a mistake in the snippet itself.
    SnippetError(String),
}

impl ResolvedReport {
    /// The first obstacle in a step or in those that it needs.
    pub(crate) fn obstacle(&self, step: usize, observation: &Observation) -> Option<Obstacle> {
        self.script.sources_of(step).into_iter().find_map(|source| self.own_obstacle(source, observation))
    }

    fn own_obstacle(&self, index: usize, observation: &Observation) -> Option<Obstacle> {
        let step = &self.script.steps[index];
        let seen = &observation.steps[index];
        let has_run = seen.changed.is_some();
        if (!has_run || seen.error.is_some())
            && let Some(name) = step.uses.iter().chain(&step.calls).find(|name| self.missing.contains_key(*name))
        {
            return Some(Obstacle::Missing(name.clone()));
        }
        for (import, raised) in self.script.imports.iter().zip(&observation.imports) {
            if let Some(raised) = raised
                && step.uses.contains(&import.local)
            {
                let message = brief(&raised.shown, MAX_MESSAGE);
                return Some(Obstacle::FailedImport { module: import.module.clone(), message });
            }
        }
        for name in step.uses.intersection(&self.unknown) {
            if !has_run || seen.error.as_ref().is_some_and(|raised| raised.message.contains(name)) {
                return Some(Obstacle::Undefined(name.clone()));
            }
        }
        let raised = seen.error.as_ref()?;
        if !self.dialect.table().snippet_errors.contains(&raised.kind()) {
            return None;
        }
        // The same error in the project's own code is a bug like any other.
        if self.claims.iter().filter_map(|claim| claim.error()).any(|thrown| thrown.name() == Some(raised.kind())) {
            return None;
        }
        // A name is missing as a matter of course once the statement that binds it has raised.
        if self.blocker(index, observation).is_some() {
            return None;
        }
        Some(Obstacle::SnippetError(format!("{}: {}", raised.kind(), brief(&raised.shown, MAX_MESSAGE))))
    }

    /// The earlier step whose error keeps this one from giving anything.
    pub(crate) fn blocker(&self, step: usize, observation: &Observation) -> Option<usize> {
        let sources = self.script.sources_of(step);
        let mut raising = (0..step).filter(|&earlier| observation.steps[earlier].error.is_some());
        raising.find(|&earlier| sources.contains(&earlier) || self.is_reported_set_up(earlier, step, observation))
    }

    /// Whether `earlier` works on a variable that `step` reads, and fails as the report says that something does.
    fn is_reported_set_up(&self, earlier: usize, step: usize, observation: &Observation) -> bool {
        let steps = &self.script.steps;
        let shares_variable = steps[earlier].uses.intersection(&steps[step].uses).any(|name| self.script.defines(name));
        let has_expectation =
            self.claims_on(earlier).any(|claim| claim.side == Expected || claim.what == Claimed::Fine);
        if !shares_variable || has_expectation || steps[earlier].is_shown() {
            return false;
        }
        let reported = self.claims_where(|claim| claim.side == Actual);
        reported.into_iter().any(|claim| self.fit(claim, &observation.steps[earlier]) > Fit::No)
    }
}
