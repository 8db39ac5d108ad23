//! Starts a search from a near miss: a model often has the right idea and one slip, and slips are what the search mends.

use std::time::Instant;

use redgreen_core::{Events, Patch, Stats, TestId, TestResult, edits_between};
use redgreen_runners::RunRequest;

use crate::error::EngineError;
use crate::locate::{Site, locate};
use crate::project::Project;
use crate::project::delta_debug::lines_of;
use crate::propose::search::{Search, SearchContext};
use crate::request::Job;

/// The part of the search's budget that one near miss gets.
const SHARE: u32 = 6;

/// `patch` with one more change in its own lines that makes `tests` pass, and that change's title.
pub(super) fn mend(
    project: &Project,
    patch: &Patch,
    tests: &[TestId],
    stats: &mut Stats,
) -> Result<Option<(Patch, String)>, EngineError> {
    // The main search is the one whose progress is shown.
    let job = Job { events: Events::default(), ..project.job.clone() };
    let project = &project.on(&job, project.tree.with(patch));
    let (tree, deadline) = (&project.tree, Some(Instant::now() + project.settings.proof_budget));
    let run = project.run(&RunRequest { coverage: true, deadline, ..project.request(tree, tests) })?;
    let failures: Vec<&TestResult> = run.failures().collect();
    let is_new = |site: &Site| {
        let Some(change) = patch.get(site.file()) else { return false };
        let after = change.text_after();
        let mut written = edits_between(&after, &change.text_before()).into_iter().map(|edit| lines_of(&after, &edit));
        written.any(|lines| lines.start() <= site.lines.end() && site.line() <= *lines.end())
    };
    let Some(mut group) = locate(project, tree, &run, &failures).into_iter().next() else { return Ok(None) };
    group.sites.retain(is_new);
    group.failures = failures.iter().map(|result| result.id.clone()).collect();
    let ground = SearchContext::new(project, tree, &run, std::slice::from_ref(&group));
    let leads = Search::new(project, tree, &run, &ground, vec![group], None)
        .advance(&mut (project.settings.budget / SHARE), stats)?;
    Ok(leads.first().and_then(|lead| {
        Some((patch.then(&tree.edit(&lead.file, &lead.candidate.edits)?), lead.candidate.title.clone()))
    }))
}
