//! Carries a change through the project: a rename, a new signature, a moved module, or the replacement that an error
//! names.
//!
//! Invariant: a place is changed because its name resolves to what was changed, or because a run shows that it does.
//! A place that only has the same name is left, and listed.

mod changes;
mod modules;
mod moves;
mod places;
mod receivers;
mod replacement;
mod signature;
#[cfg(test)]
mod tests;
mod uses;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Instant;

use redgreen_core::{Location, Patch, TestId, TestResult};
use redgreen_runners::Run;
use redgreen_syntax::{Kind, Language, Source};

use self::changes::Change;
pub(crate) use self::changes::is_renamed;
use self::modules::Code;
use self::places::{Certainty, Place};
use crate::error::EngineError;
use crate::project::delta_debug::reduce;
use crate::project::{Project, Trial};

/// More than this is a redesign, and no slip.
const MAX_CHANGES: usize = 12;
/// Each run shows the first place at which each test fails.
const MAX_ROUNDS: usize = 12;
/// The [`progress`] of a test that passes.
const GREEN: usize = 2;

pub(crate) struct Completion {
    /// "Finish renaming `a` to `b`".
    pub title: String,
    /// "The rename of `a` missed a use".
    pub cause: String,
    pub patch: Patch,
    /// The lines that it changes.
    pub changed: Vec<Location>,
    /// Those that may be meant too, and that it leaves.
    pub doubtful: Vec<Location>,
}

/// What `change`, from an earlier state to a later one, has left undone. `None` unless that helps one of the `red` tests.
pub(crate) fn of_change(
    project: &Project,
    baseline: &Run,
    change: &Patch,
    red: &[TestId],
    trial: Trial,
) -> Result<Option<Completion>, EngineError> {
    complete(project, baseline, changes::in_patch(change), red, trial)
}

/// The same for the replacements that the errors of the `red` tests name.
pub(crate) fn of_errors(
    project: &Project,
    baseline: &Run,
    red: &[TestId],
    trial: Trial,
) -> Result<Option<Completion>, EngineError> {
    let failures = red.iter().filter_map(|id| baseline.failure(id));
    let named: BTreeSet<_> = failures.filter_map(|test| replacement::named_by(&project.tree, test)).collect();
    complete(
        project,
        baseline,
        named.into_iter().map(|(symbol, new)| Change::Rename { symbol, new }).collect(),
        red,
        trial,
    )
}

fn complete(
    project: &Project,
    baseline: &Run,
    changes: Vec<Change>,
    red: &[TestId],
    trial: Trial,
) -> Result<Option<Completion>, EngineError> {
    if changes.is_empty() || changes.len() > MAX_CHANGES {
        return Ok(None);
    }
    let code = code_of(project, &changes);
    let places: Vec<Place> = changes.iter().flat_map(|change| change.places(&code, baseline)).collect();
    let patch_of = |chosen: &[&Place]| places::patch(&project.tree, chosen);
    let progress = |run: &Run| red.iter().map(|id| progress(baseline, run, id)).sum::<usize>();
    let deadline = Instant::now() + project.settings.budget;

    let mut chosen: Vec<&Place> = places.iter().filter(|place| place.certainty == Certainty::Sure).collect();
    let mut run = if chosen.is_empty() { Arc::new(baseline.clone()) } else { trial(&patch_of(&chosen), red)? };
    for _ in 0..MAX_ROUNDS {
        let is_shown = |place: &&Place| !place.is_among(&chosen) && run.failures().any(|test| place.fails(test));
        let shown: Vec<&Place> = places.iter().filter(is_shown).collect();
        if shown.is_empty() || Instant::now() > deadline {
            break;
        }
        chosen.extend(shown);
        run = trial(&patch_of(&chosen), red)?;
    }

    // A missing key or field need not raise an error where it is read.
    let is_open = |place: &&Place| {
        // What a compiler has passed is settled.
        let is_checked = place.node.source().language().rules.is_compiled && !place.node.is(Kind::Characters);
        place.certainty == Certainty::Doubtful && !is_checked && !place.is_among(&chosen)
    };
    let mut doubtful: Vec<&Place> = places.iter().filter(is_open).collect();
    if !doubtful.is_empty() && progress(&run) < red.len() * GREEN {
        let progress_with =
            |more: &[&Place]| trial(&patch_of(&[&chosen, more].concat()), red).map(|run| progress(&run));
        let most = progress_with(&doubtful)?;
        if most > progress(&run) {
            let mut rounds = 0..MAX_ROUNDS;
            let needed = reduce(doubtful.clone(), |more| {
                rounds.next().map(|_| progress_with(more).map(|progress| progress >= most)).transpose()
            })?;
            if needed.is_minimal {
                doubtful.retain(|place| !place.is_among(&needed.pieces));
                chosen.extend(needed.pieces);
                run = trial(&patch_of(&chosen), red)?;
            }
        }
    }
    let patch = patch_of(&chosen);
    let Some(first) = chosen.first().filter(|_| !patch.is_empty() && progress(&run) > 0) else { return Ok(None) };
    let (mut title, cause) = first.change.words();
    if chosen.iter().any(|place| place.change.words().0 != title) {
        title += ", and your other changes";
    }
    Ok(Some(Completion { title, cause, patch, changed: lines(&chosen), doubtful: lines(&doubtful) }))
}

/// It is some progress if a file loads, or if a test has got as far as comparing a result.
fn progress(before: &Run, after: &Run, id: &TestId) -> usize {
    let compares =
        |test: Option<&TestResult>| test.and_then(|it| it.error.as_ref()).is_some_and(|it| it.is_assertion());
    let loads = id.name().is_none() && after.failure(id).is_none() && after.passes().any(|it| id.includes(&it.id));
    let has_got_further = loads || (!compares(before.failure(id)) && compares(after.failure(id)));
    if after.is_green(id) { GREEN } else { usize::from(has_got_further) }
}

/// The project's code and tests. Those without a word of the changes matter only for what they pass on.
fn code_of<'a>(project: &'a Project, changes: &[Change]) -> Code<'a> {
    let words: Vec<&str> = changes.iter().flat_map(Change::words_to_look_for).collect();
    let mut sources: Vec<Arc<Source>> = Vec::new();
    for file in project.mirror.files() {
        if Language::of(file).is_none() || project.mirror.is_ignored(file) || !project.mirror.can_write(file) {
            continue;
        }
        let bytes = project.tree.read(file).unwrap_or_default();
        let text = redgreen_core::SourceText::decode(&bytes);
        let is_home = changes.iter().any(|change| change.is_in(file));
        if is_home || modules::is_index(file) || words.iter().any(|word| text.as_str().contains(word)) {
            sources.extend(project.tree.source(file));
        }
    }
    Code { sources, read: Box::new(|file| project.tree.read(file)) }
}

fn lines(places: &[&Place]) -> Vec<Location> {
    let lines: BTreeSet<Location> = places.iter().map(|place| place.location()).collect();
    lines.into_iter().collect()
}
