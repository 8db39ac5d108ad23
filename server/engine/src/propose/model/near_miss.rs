//! Starts a search from a near miss. A model often has the right idea and one small mistake, which a search can undo.

use std::time::Instant;

use redgreen_core::{Events, Patch, TestId, TestResult, edits_between};
use redgreen_runners::RunRequest;

use super::rounds::Round;
use crate::error::EngineError;
use crate::locate::{Site, locate};
use crate::project::delta_debug::lines_of;
use crate::propose::search::{Search, SearchContext};
use crate::request::Job;

/// The part of the search's budget that one near miss gets.
const SHARE: u32 = 6;

/// `patch` with one more change in its own lines that makes `tests` pass, and that change's title.
pub(super) fn repair_near_miss(
    round: Round,
    patch: &Patch,
    tests: &[TestId],
) -> Result<Option<(Patch, String)>, EngineError> {
    let project = round.project();
    // The main search is the one whose progress is shown.
    let job = Job { events: Events::default(), ..project.job.clone() };
    let project = &project.on(&job, project.tree.with(patch));
    let tree = &project.tree;
    let deadline = Some(Instant::now() + project.settings.proof_budget);
    let run = project.run(&RunRequest { coverage: true, deadline, ..project.request(tree, tests) })?;
    let failures: Vec<&TestResult> = run.failures().collect();
    let Some(mut group) = locate(project, tree, &run, &failures).into_iter().next() else { return Ok(None) };
    group.sites.retain(|site| is_written_by(patch, site));
    group.failures = failures.iter().map(|result| result.id.clone()).collect();
    let context = SearchContext::new(project, tree, &run, std::slice::from_ref(&group));
    let mut search = Search::new(project, tree, &run, &context, vec![group], None);
    let found = search.find_pinned(round.coordinator, &round.earlier.then(patch), project.settings.budget / SHARE)?;
    Ok(found.map(|found| (patch.then(&found.contender.patch), found.contender.title)))
}

fn is_written_by(patch: &Patch, site: &Site) -> bool {
    let Some(change) = patch.get(site.file()) else { return false };
    let after = change.text_after();
    let mut written = edits_between(&after, &change.text_before()).into_iter().map(|edit| lines_of(&after, &edit));
    written.any(|lines| lines.start() <= site.lines.end() && site.line() <= *lines.end())
}
