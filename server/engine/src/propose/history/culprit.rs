//! Narrows the changes between a green and a red state to the few that break the test.
//!
//! Invariant: what comes out has been seen to turn the tests green when it is taken back.

use std::collections::HashMap;
use std::time::Duration;

use redgreen_core::{Patch, RelPath, SourceText, TestId};
use redgreen_runners::Role;
use redgreen_syntax::Source;

use super::runner::{HANG_LIMIT, StateRunner};
use crate::error::EngineError;
use crate::project::delta_debug::{Piece, assemble, hunks};
use crate::propose::revert::cut;

/// Patches of the red state that take a part of the change back.
pub(super) struct Culprit {
    /// Just what is needed.
    pub undo: Patch,
    /// The whole hunks that it lies in. They show what the change was about, and may hold innocent work.
    pub hunks: Patch,
    /// How many changes there were to choose from.
    pub among: usize,
    /// There was time to show that each part of `undo` is needed.
    pub is_minimal: bool,
}

/// `red` and `green` lead to their states. `guards` are passing tests that must pass too.
pub(super) fn narrow(
    runner: &StateRunner,
    red: &Patch,
    green: &Patch,
    tests: &[TestId],
    guards: &[TestId],
) -> Result<Culprit, EngineError> {
    let all = red.reversed().then(green);
    let suspects = suspects(runner, &all, tests);
    let suspicion = |file: &RelPath, function: Option<&str>| {
        let (of_file, functions) = &suspects[file];
        of_file + functions.get(&function).copied().unwrap_or(0.0)
    };
    // Half of a loop seldom ends.
    let limit = HANG_LIMIT + Duration::from_secs_f64(2.0 * runner.slowest_green());
    let found = cut(&all, &suspicion, |part| {
        if runner.is_out_of_budget() {
            return Ok::<_, EngineError>(None);
        }
        let run = runner.run_within(&red.then(part), guards, Some(limit))?;
        Ok(Some(tests.iter().chain(guards).all(|id| run.is_green(id))))
    })?;
    let hunks = hunks_around(&all, &found.patch);
    Ok(Culprit { undo: found.patch, hunks, among: found.among, is_minimal: found.is_minimal })
}

/// For each changed file, its own suspicion and that of its functions. Code comes before tests.
type Suspects<'a> = HashMap<&'a RelPath, (f64, HashMap<Option<&'a str>, f64>)>;

fn suspects<'a>(runner: &StateRunner<'a>, all: &'a Patch, tests: &[TestId]) -> Suspects<'a> {
    let coordinator = runner.coordinator;
    let mut suspects = Suspects::new();
    for file in all.paths() {
        let of_file = match (runner.matters(file), coordinator.project.suite.role(file)) {
            (false, _) => -2.0,
            (true, Role::Source) => 0.0,
            (true, _) => -1.0,
        };
        suspects.insert(file, (of_file, HashMap::new()));
    }
    let groups = coordinator.groups.iter().filter(|group| group.failures.iter().any(|id| tests.contains(id)));
    for site in groups.flat_map(|group| &group.sites) {
        if let Some((_, functions)) = suspects.get_mut(site.file()) {
            let best = functions.entry(site.function.as_ref().map(|function| function.name.as_str())).or_insert(0.0);
            *best = site.score.max(*best);
        }
    }
    suspects
}

/// The hunks of `all` that `part` touches.
fn hunks_around(all: &Patch, part: &Patch) -> Patch {
    let needed = hunks(part);
    let touches = |one: &Piece, other: &Piece| match (&one.edit, &other.edit) {
        _ if one.file != other.file => false,
        (Some(one), Some(other)) => one.range.start <= other.range.end && other.range.start <= one.range.end,
        _ => true,
    };
    let mut around = hunks(&all.only(|file, _| part.get(file).is_some()));
    around.retain(|hunk| needed.iter().any(|piece| touches(hunk, piece)));
    assemble(all, &around)
}

/// The tokens of a piece of a file, without comments.
pub(super) fn tokens(file: &RelPath, text: &str) -> Vec<String> {
    match Source::parse(file.clone(), SourceText::from(text)) {
        Some(source) => source.root().tokens().filter(|it| !it.trim().is_empty()).map(str::to_owned).collect(),
        None => text.split_whitespace().map(str::to_owned).collect(),
    }
}
