//! Groups failures by their likely cause.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use redgreen_core::{RelPath, TestId, TestResult};
use redgreen_runners::{Role, Run};
use tracing::debug;

use super::find::{sites_of, tests_only_itself};
use super::rank::{self, OVERRATED};
use super::site::{Mark, Site, Support};
use super::spectrum::Spectrum;
use crate::project::Project;
use crate::project::tree::Tree;

/// Failures past this many causes are reported, but not looked into.
const MAX_GROUPS: usize = 40;
/// However small the budget, causes are looked for this long.
const MIN_TIME: Duration = Duration::from_secs(3);
/// From this many tests on, declaring those of a file takes longer than running one.
const LARGE_FILE_TESTS: usize = 500;

/// Failing tests that seem to share a cause, with the statements that could be it, best first.
#[derive(Clone)]
pub(crate) struct Group {
    /// The one that trials are tried against comes first.
    pub failures: Vec<TestId>,
    pub sites: Vec<Site>,
    /// Whether that one fails when it runs alone too, if that has been tried.
    pub fails_alone: Option<bool>,
}

impl Group {
    /// Lines that an experiment has singled out become a suspect even if no test ran them.
    pub fn mark(&mut self, mark: &Mark) {
        if !mark.tests.is_empty() && !self.failures.iter().any(|test| mark.tests.contains(test)) {
            return;
        }
        let (first, last) = mark.lines.clone().into_inner();
        let is_hit =
            |site: &Site| site.file() == mark.source.path() && site.line() <= last && first <= *site.lines.end();
        if mark.support > Support::Nothing && !self.sites.iter().any(is_hit) {
            self.sites.push(Site::not_covered(&mark.source, first));
        }
        for site in self.sites.iter_mut().filter(|site| is_hit(site)) {
            site.mark(mark);
        }
    }
}

/// Takes the failure that says most about its cause, gives it the failures that share its best suspect, and repeats with
/// the rest, until the budget ends or the job is cancelled.
pub(crate) fn locate(project: &Project, tree: &Tree, run: &Run, failures: &[&TestResult]) -> Vec<Group> {
    let deadline = Instant::now() + project.settings.budget.max(MIN_TIME);
    let spectrum = Spectrum::of(run);
    let self_contained: BTreeSet<&TestId> =
        failures.iter().filter(|test| tests_only_itself(project, test)).map(|test| &test.id).collect();
    // A slow test, such as one that hangs, makes every trial slow.
    let class = |test: &TestResult| (self_contained.contains(&test.id), (test.seconds * 4.0) as u64);
    // So does a huge file, under a runner that declares all of a file's tests to run one.
    let mut tests_in_file: BTreeMap<RelPath, usize> = BTreeMap::new();
    for id in run.results.keys() {
        *tests_in_file.entry(id.file()).or_default() += 1;
    }
    let mut rest = failures.to_vec();
    rest.sort_by_cached_key(|test| {
        let file_size = tests_in_file.get(&test.id.file()).map_or(0, |tests| tests / LARGE_FILE_TESTS);
        let lines_run: usize = test.coverage.files().map(|(_, lines)| lines.len()).sum();
        (class(test), file_size, lines_run)
    });

    let mut groups = Vec::new();
    while !rest.is_empty() && groups.len() < MAX_GROUPS && !project.job.cancel.is_cancelled() {
        if !groups.is_empty() && Instant::now() > deadline {
            debug!(failures_left = rest.len(), "the time for locating is up");
            break;
        }
        // The narrowest failure of all may only pass on a wrong value that was made elsewhere.
        let peers = &rest[..rest.partition_point(|test| class(test) == class(rest[0]))];
        let clearest = spectrum.clearest(peers, &|file| project.suite.role(file) == Role::Source);
        rest[..=clearest].rotate_right(1);
        let mut sites = sites_of(project, tree, run, rest[0]);
        rank::rank(&mut sites, tree, &spectrum, &rest);
        let members = take_same_cause(&mut rest, &sites, &spectrum);
        rank::rank(&mut sites, tree, &spectrum, &members);
        groups.push(Group { failures: members.iter().map(|test| test.id.clone()).collect(), sites, fails_alone: None });
    }
    groups
}

/// Takes the first failure, whose ranked `sites` are given, and those that seem to share its cause.
fn take_same_cause<'t>(failures: &mut Vec<&'t TestResult>, sites: &[Site], spectrum: &Spectrum) -> Vec<&'t TestResult> {
    let first = failures[0];
    // To share a line that most passing tests run too is no sign of a common cause.
    let best = match sites.first() {
        Some(top) if spectrum.is_common(top) => {
            sites.iter().find(|site| site.ran && !spectrum.is_common(site)).or(Some(top))
        }
        top => top,
    };
    // Tests that run no code compare what was computed at load time, so the same assertion has the same suspects.
    let only_compares = !first.frames().is_empty() && !sites.is_empty() && sites.iter().all(|site| !site.ran);
    let shares_cause = |test: &mut &TestResult| {
        test.id == first.id
            || (only_compares && test.frames().last() == first.frames().last())
            || best.is_some_and(|site| rank::involves(site, test))
    };
    failures.extract_if(.., shares_cause).collect()
}

/// Adds what a group's first test runs when it runs alone. In the suite, an earlier test may have filled a cache for it.
pub(crate) fn widen(project: &Project, tree: &Tree, run: &mut Run, group: &mut Group, mut alone: Run) {
    let first = &group.failures[0];
    group.fails_alone = Some(!alone.is_green(first));
    let Some(known) = run.results.get_mut(first) else { return };
    let Some(more) = alone.results.remove(first) else { return };
    let before = known.coverage.clone();
    known.coverage.merge(more.coverage);
    if known.coverage == before {
        return;
    }
    let members: Vec<&TestResult> = group.failures.iter().map(|id| &run.results[id]).collect();
    group.sites = sites_of(project, tree, run, members[0]);
    rank::rank(&mut group.sites, tree, &Spectrum::of(run), &members);
    for site in &mut group.sites {
        if site.ran && !before.touches(site.file(), site.line(), *site.lines.end()) {
            site.discount(OVERRATED);
        }
    }
    group.sites.sort_by(|a, b| b.score.total_cmp(&a.score));
}
