//! Starts a search from a near miss: a model often has the right idea and one slip, and slips are what the search mends.

use std::time::Instant;

use redgreen_core::{Events, Patch, Stats, TestId, TestResult, edits_between};
use redgreen_runners::RunRequest;

use crate::locate::{Site, locate};
use crate::pieces::lines_of;
use crate::search::{Ground, Search};
use crate::session::Session;
use crate::{EngineError, Job};

/// The part of the search's budget that one near miss gets.
const SHARE: u32 = 6;

/// `patch` with one more change in its own lines that makes `tests` pass, and that change's title.
pub(super) fn mend(
    session: &Session,
    patch: &Patch,
    tests: &[TestId],
    stats: &mut Stats,
) -> Result<Option<(Patch, String)>, EngineError> {
    // The main search is the one whose progress is shown.
    let job = Job { events: Events::default(), ..session.job.clone() };
    let session = &session.on(&job, session.tree.with(patch));
    let (tree, deadline) = (&session.tree, Some(Instant::now() + session.settings.proof_budget));
    let run = session.run(&RunRequest { coverage: true, deadline, ..session.request(tree, tests) })?;
    let failures: Vec<&TestResult> = run.failures().collect();
    let is_new = |site: &Site| {
        let Some(change) = patch.get(site.file()) else { return false };
        let after = change.text_after();
        let mut written = edits_between(&after, &change.text_before()).into_iter().map(|edit| lines_of(&after, &edit));
        written.any(|lines| lines.start() <= site.lines.end() && site.line() <= *lines.end())
    };
    let Some(mut group) = locate(session, tree, &run, &failures).into_iter().next() else { return Ok(None) };
    group.sites.retain(is_new);
    group.failures = failures.iter().map(|result| result.id.clone()).collect();
    let ground = Ground::new(session, tree, &run, std::slice::from_ref(&group));
    let leads = Search::new(session, tree, &run, &ground, vec![group], None)
        .advance(&mut (session.settings.budget / SHARE), stats)?;
    Ok(leads.first().and_then(|lead| {
        Some((patch.then(&tree.edit(&lead.file, &lead.candidate.edits)?), lead.candidate.title.clone()))
    }))
}
