//! Ranks the statements that could be at fault, and groups failures by cause.
//!
//! Invariant: this module runs nothing. It reads one run; the search then adds values and experiments.

mod rank;
mod sites;
mod values;
pub(crate) mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use redgreen_core::{Evidence, EvidenceKind, RelPath, TestId, TestResult};
use redgreen_runners::{Role, Run};
use redgreen_syntax::{Function, Source, StatementKind};

pub(crate) use self::values::values_sentence;
use crate::project::Project;
use crate::project::tree::Tree;

pub(crate) use rank::words;
pub(crate) use sites::tests_only_itself;

/// Failures past this many causes are reported, but not looked into.
const MAX_GROUPS: usize = 40;
/// However small the budget, causes are looked for this long.
const LEAST_TIME: Duration = Duration::from_secs(3);
/// From this many tests on, declaring those of a file takes longer than running one.
const BULKY: usize = 500;

/// A statement that a failing test depends on.
#[derive(Clone)]
pub(crate) struct Site {
    pub source: Arc<Source>,
    pub lines: RangeInclusive<u32>,
    pub kind: StatementKind,
    pub function: Option<Function>,
    /// A failing test ran this very statement.
    pub ran: bool,
    /// It also took effect while modules were loading, so swapping a function does not try all of a change.
    pub at_load: bool,
    /// From 0 to 1, by the first run alone.
    pub score: f64,
    /// The share of the way to 1 that other investigators have taken the score.
    lift: f64,
    /// What experiments and trials have added to that.
    pub support: Support,
    pub evidence: Vec<Evidence>,
}

/// The strongest thing that changing a statement has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Support {
    #[default]
    Nothing,
    /// A change turns the test green, but breaks another.
    NearMiss,
    /// Forcing or skipping it turns the test green and breaks no other.
    Experiment,
    /// A change that could be the fix does so.
    Survivor,
    /// That change passed the proof.
    Proven,
}

impl Site {
    pub fn file(&self) -> &RelPath {
        self.source.path()
    }

    pub fn line(&self) -> u32 {
        *self.lines.start()
    }

    /// Whether a change here could alter that test. What ran at load time can alter any test that uses the file.
    pub fn reaches(&self, test: &TestResult) -> bool {
        let lines = match &self.function {
            _ if self.at_load => return !test.coverage.lines(self.file()).is_empty(),
            Some(function) if !self.ran => &function.lines,
            _ => &self.lines,
        };
        test.coverage.touches(self.file(), *lines.start(), *lines.end())
    }

    /// Keeps one sentence of each kind: the latest.
    pub fn note(&mut self, kind: EvidenceKind, text: String) {
        self.evidence.retain(|evidence| evidence.kind != kind);
        self.evidence.push(Evidence { kind, text });
        self.evidence.sort_by_key(|evidence| evidence.kind);
    }

    /// Notes what a trial has shown, unless something stronger is known.
    pub fn supported(&mut self, support: Support, text: String) {
        if support > self.support {
            self.support = support;
            self.note(EvidenceKind::Experiment, text);
        }
    }
}

/// Failing tests that seem to share a cause, with the statements that could be it, best first.
#[derive(Clone)]
pub(crate) struct Group {
    /// The one that trials are tried against comes first.
    pub failures: Vec<TestId>,
    pub sites: Vec<Site>,
    /// Whether that one fails when it runs alone too, if that has been tried.
    pub fails_alone: Option<bool>,
}

/// What an investigator has found out about some lines.
#[derive(Clone)]
pub(crate) struct Mark {
    pub source: Arc<Source>,
    pub lines: RangeInclusive<u32>,
    /// The failures that it bears on. Empty for all.
    pub tests: Vec<TestId>,
    pub evidence: Evidence,
    /// The share of the way to a score of 1 that it takes a statement; below 1. Of several, the largest counts.
    pub lift: f64,
    pub support: Support,
}

impl Group {
    /// Lines that an experiment has singled out become a suspect even if no test ran them.
    pub fn mark(&mut self, mark: &Mark) {
        if !mark.tests.is_empty() && !self.failures.iter().any(|test| mark.tests.contains(test)) {
            return;
        }
        let (first, last) = (*mark.lines.start(), *mark.lines.end());
        let is_hit =
            |site: &Site| site.file() == mark.source.path() && site.line() <= last && first <= *site.lines.end();
        if mark.support > Support::Nothing && !self.sites.iter().any(is_hit) {
            self.sites.push(sites::unrun(&mark.source, first));
        }
        for site in self.sites.iter_mut().filter(|site| is_hit(site)) {
            let lift = site.lift.max(mark.lift);
            (site.score, site.lift) = (1.0 - (1.0 - site.score) * (1.0 - lift) / (1.0 - site.lift), lift);
            site.support = site.support.max(mark.support);
            site.note(mark.evidence.kind, mark.evidence.text.clone());
        }
    }
}

/// Takes the failure that says most about its cause, gives it the failures that share its best suspect, and repeats with
/// the rest, until the budget ends or the job is cancelled.
pub(crate) fn locate(project: &Project, tree: &Tree, run: &Run, failures: &[&TestResult]) -> Vec<Group> {
    let deadline = Instant::now() + project.settings.budget.max(LEAST_TIME);
    let spectrum = rank::Spectrum::of(run);
    let breadth = |test: &TestResult| test.coverage.files().map(|(_, lines)| lines.len()).sum::<usize>();
    let blind: BTreeSet<&TestId> =
        failures.iter().filter(|test| tests_only_itself(project, test)).map(|test| &test.id).collect();
    // A slow test, such as one that hangs, makes every trial slow.
    let class = |test: &TestResult| (blind.contains(&test.id), (test.seconds * 4.0) as u64);
    let mut rest = failures.to_vec();
    // So does a huge file, under a runner that declares all of a file's tests to run one.
    let mut sizes: BTreeMap<RelPath, usize> = BTreeMap::new();
    run.results.keys().for_each(|id| *sizes.entry(id.file()).or_default() += 1);
    let bulk = |test: &TestResult| sizes.get(&test.id.file()).map_or(0, |size| size / BULKY);
    rest.sort_by_cached_key(|test| (class(test), bulk(test), breadth(test)));
    let mut groups = Vec::new();
    while !rest.is_empty() && groups.len() < MAX_GROUPS && !project.job.cancel.is_cancelled() {
        if !groups.is_empty() && Instant::now() > deadline {
            break;
        }
        // The narrowest failure of all may only pass on a wrong value that was made elsewhere.
        let peers = &rest[..rest.partition_point(|test| class(test) == class(rest[0]))];
        let clearest = spectrum.clearest(peers, &|file| project.suite.role(file) == Role::Source);
        rest[..=clearest].rotate_right(1);
        let first = rest[0];
        let mut sites = sites::of(project, tree, run, first);
        rank::rank(&mut sites, tree, &spectrum, &rest);
        // To share a line that most passing tests run too is no sign of a common cause.
        let telling = sites.first().filter(|site| !spectrum.is_common(site));
        let best =
            telling.or_else(|| sites.iter().find(|site| site.ran && !spectrum.is_common(site))).or(sites.first());
        // Tests that run no code compare what was computed at load time, so the same assertion has the same suspects.
        let only_compares = !first.frames().is_empty() && !sites.is_empty() && sites.iter().all(|site| !site.ran);
        let is_twin = |test: &TestResult| only_compares && test.frames().last() == first.frames().last();
        let shares = |test: &&TestResult| {
            test.id == first.id || is_twin(test) || best.is_some_and(|site| rank::involves(site, test))
        };
        let (members, others): (Vec<&TestResult>, _) = rest.iter().copied().partition(shares);
        rank::rank(&mut sites, tree, &spectrum, &members);
        groups.push(Group { failures: members.iter().map(|test| test.id.clone()).collect(), sites, fails_alone: None });
        rest = others;
    }
    groups
}

/// Adds what a group's first test runs when it runs alone. In the suite, an earlier test may have filled a cache for it.
pub(crate) fn widen(project: &Project, tree: &Tree, run: &mut Run, group: &mut Group, mut alone: Run) {
    let first = &group.failures[0];
    group.fails_alone = Some(!alone.is_green(first));
    let (Some(known), Some(more)) = (run.results.get_mut(first), alone.results.remove(first)) else { return };
    let before = known.coverage.clone();
    known.coverage.merge(more.coverage);
    if known.coverage != before {
        let members: Vec<&TestResult> = group.failures.iter().map(|id| &run.results[id]).collect();
        group.sites = sites::of(project, tree, run, members[0]);
        rank::rank(&mut group.sites, tree, &rank::Spectrum::of(run), &members);
        let is_new = |site: &&mut Site| site.ran && !before.touches(site.file(), site.line(), *site.lines.end());
        group.sites.iter_mut().filter(is_new).for_each(|site| site.score *= rank::BYSTANDER);
        group.sites.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
}
