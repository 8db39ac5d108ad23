//! The model as an investigator: it is shown the evidence, and told what became of each thing that it tried.
//!
//! Invariant: its patches only ever reach the coordinator's judge. What is refused here is refused for less work.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::words::{brief, list};
use redgreen_core::{Evidence, EvidenceKind, Hypothesis, Investigator, Patch, RelPath, TestId, TestResult};
use redgreen_models::{Answer, Cause, Fix, Reply, clip};
use redgreen_runners::Role;
use tracing::{debug, info};

use super::evidence::add_evidence;
use super::near_miss::repair_near_miss;
use super::prompt::{FixPrompt, PromptContext, PromptStyle};
use super::{Model, requests, text_of};
use crate::error::EngineError;
use crate::locate::{Group, Mark, Support};
use crate::observe::failure;
use crate::project::tree::parse;
use crate::propose::coordinator::{FixCoordinator, ProofResult, Refusal, Submission};
use crate::tools::{RedactedProject, Span, TrialVerdict, WarmTest};
use crate::trial::within_time;

/// The replies that one cause gets while others wait.
const TURNS: usize = 3;
const MAX_CAUSES: usize = 3;
/// For one group of failures.
const MAX_NEAR_MISSES: usize = 3;
/// A model's word alone is a guess, and moves the search only a little.
const CONFIDENCE: f64 = 0.4;
const LIFT: f64 = 0.15;
const DIFF_TOKENS: usize = 400;
const TITLE_WIDTH: usize = 80;
const CAUSE_WIDTH: usize = 160;
/// Two failures are the same if their messages agree this far.
const COMPARED_WIDTH: usize = 300;

pub(crate) fn propose(coordinator: &FixCoordinator, model: Option<&Model>) -> Result<(), EngineError> {
    let project = coordinator.project;
    let Some(model) = model else { return Ok(()) };
    let redacted = RedactedProject::new(project, &model.mask);
    let findings = coordinator.findings();
    for (index, group) in coordinator.groups.iter().enumerate() {
        let red = coordinator.still_red();
        let mut group = group.clone();
        group.failures.retain(|id| red.contains(id));
        if group.failures.is_empty() || !coordinator.admits(Investigator::Model) {
            continue;
        }
        for mark in &findings.marks {
            group.mark(mark);
        }
        group.sites.sort_by(|a, b| b.score.total_cmp(&a.score));
        let tests = tests_of(coordinator, &group);
        let mut warm = WarmTest::new(project, coordinator.baseline, &tests)?;
        add_evidence(&mut warm, &mut group)?;
        info!(group = index, failures = group.failures.len(), "asking the model for a fix");
        let mut conversation = Conversation {
            coordinator,
            model,
            redacted: &redacted,
            group,
            warm,
            requested: Vec::new(),
            history: Vec::new(),
            rejected: HashMap::new(),
            near_misses: 0,
        };
        let is_last = index + 1 == coordinator.groups.len();
        let can_be_asked = conversation.run(if is_last { usize::MAX } else { TURNS });
        coordinator.add_trials(conversation.warm.stats);
        if !can_be_asked? {
            break;
        }
    }
    Ok(())
}

/// The group's first failure, and the passing tests of its project that run a suspect's file.
fn tests_of(coordinator: &FixCoordinator, group: &Group) -> Vec<TestId> {
    let suite = &coordinator.project.suite;
    let first = &group.failures[0];
    let files: BTreeSet<&RelPath> = group.sites.iter().map(|site| site.file()).collect();
    let is_guard = |test: &&TestResult| {
        test.coverage.files().any(|(file, _)| files.contains(file))
            && suite.runner_of(&test.id) == suite.runner_of(first)
    };
    std::iter::once(first).chain(coordinator.baseline.passes().filter(is_guard).map(|test| &test.id)).cloned().collect()
}

/// The prompts and replies about one group of failures.
struct Conversation<'a> {
    coordinator: &'a FixCoordinator<'a>,
    model: &'a Model,
    redacted: &'a RedactedProject<'a>,
    group: Group,
    warm: WarmTest<'a>,
    /// The code that the model has asked for.
    requested: Vec<Span>,
    /// What was tried and answered so far, oldest first.
    history: Vec<String>,
    /// Why each diff was refused.
    rejected: HashMap<String, String>,
    /// How many the search has been started from.
    near_misses: usize,
}

/// A fix of the model's that fits the project's files.
struct ProposedFix {
    title: String,
    patch: Patch,
    hypothesis: Hypothesis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FixOutcome {
    /// It is proven, or no patch is wanted any more.
    Settled,
    /// It is rejected, but has changed how the tests fail.
    NearMiss,
    Miss,
}

impl Conversation<'_> {
    fn is_open(&self) -> bool {
        self.coordinator.admits(Investigator::Model) && self.coordinator.still_red().contains(&self.group.failures[0])
    }

    /// The first of the group's tests, as it failed in the first run.
    fn test(&self) -> &TestResult {
        &self.coordinator.baseline.results[&self.group.failures[0]]
    }

    /// Returns whether the model can still be asked.
    fn run(&mut self, turns: usize) -> Result<bool, EngineError> {
        let mut style = PromptStyle::Full;
        for _ in 0..turns {
            let findings = self.coordinator.findings();
            if !self.is_open() {
                break;
            }
            let context = PromptContext {
                redacted: self.redacted,
                test: self.test(),
                group: &self.group,
                findings: &findings,
                requested: &self.requested,
                history: &self.history,
            };
            let sent = context.write(style, self.model.prompt_tokens());
            let reply = match self.model.ask(self.coordinator.project.job, &sent.prompt) {
                None => return Ok(false),
                Some(Answer::TooLong) => continue,
                Some(answer) => text_of(answer).and_then(|text| Reply::read(&text)),
            };
            let complaint = match reply {
                Ok(reply) => self.act_on(&reply, &sent)?,
                Err(why) => Some(why),
            };
            let Some(why) = complaint else {
                style = style.after_usable_reply();
                continue;
            };
            info!(?style, "the model's reply could not be used");
            self.tell(&format!("Your last reply could not be used: {why}."), "");
            match style.simpler() {
                Some(simpler) => style = simpler,
                None => {
                    self.model.give_up("its replies could not be used, however simply it was asked");
                    style = PromptStyle::Full;
                }
            }
        }
        Ok(true)
    }

    /// Notes a result for the model and for the report. The model also gets `detail`.
    fn tell(&mut self, result: &str, detail: &str) {
        self.model.note(result);
        self.history.push(format!("{result}\n{detail}").trim_end().to_owned());
    }

    /// Returns why the reply was of no use, if so.
    fn act_on(&mut self, reply: &Reply, sent: &FixPrompt) -> Result<Option<String>, EngineError> {
        debug!(causes = reply.causes.len(), fixes = reply.fixes.len(), requests = reply.asks.len(), "read a reply");
        let causes: Vec<Hypothesis> = reply.causes.iter().take(MAX_CAUSES).map(|it| self.add_cause(it)).collect();
        let mut unusable = Vec::new();
        let mut near_misses = Vec::new();
        for fix in &reply.fixes {
            match self.proposed(fix, sent, &causes) {
                Ok(fix) if self.is_open() => {
                    let outcome = self.try_fix(&fix)?;
                    info!(?outcome, files = fix.patch.paths().count(), "tried a fix of the model's");
                    if outcome == FixOutcome::NearMiss {
                        near_misses.push(fix);
                    }
                }
                Ok(_) => {}
                Err(why) => unusable.push(why),
            }
        }
        for fix in near_misses {
            self.search_from(fix)?;
        }
        for ask in &reply.asks {
            if self.is_open() {
                let answer = requests::answer(ask, self.redacted, &self.warm, &mut self.requested)?;
                self.tell(&answer, "");
            }
        }
        if reply.asks.is_empty() && unusable.len() == reply.fixes.len() {
            return Ok(Some(unusable.into_iter().next().unwrap_or_else(|| "it holds no edit".to_owned())));
        }
        for why in unusable {
            self.tell(&format!("One fix could not be used: {why}."), "");
        }
        Ok(None)
    }

    /// A model's words as one short line for a person.
    fn one_line(&self, text: &str, width: usize) -> String {
        brief(&self.model.mask.apply(text).replace(char::is_control, " "), width)
    }

    fn hypothesis(&self, title: String) -> Hypothesis {
        Hypothesis::new(Investigator::Model, title, CONFIDENCE)
            .because(EvidenceKind::Model, format!("{} says so", self.model.name()))
    }

    /// Gives a cause to the coordinator, and points the search at its line.
    fn add_cause(&self, cause: &Cause) -> Hypothesis {
        let text = self.one_line(&cause.text, CAUSE_WIDTH);
        let mut title = text.clone();
        if let Some((name, line)) = &cause.place
            && let Ok(file) = self.redacted.file(name)
            && let Some(source) = self.coordinator.project.tree.source(&file)
        {
            title = format!("At {}:{line}: {text}", source.path());
            self.coordinator.mark(Mark {
                source,
                lines: *line..=*line,
                tests: self.group.failures.clone(),
                evidence: Evidence { kind: EvidenceKind::Model, text: format!("{} says: {text}", self.model.name()) },
                lift: LIFT,
                support: Support::Nothing,
            });
        }
        let hypothesis = self.hypothesis(title);
        // Saying it again does not undo a refutation.
        if !text.is_empty()
            && self.coordinator.findings().hypotheses.iter().all(|known| known.title != hypothesis.title)
        {
            self.coordinator.add_hypothesis(hypothesis.clone());
        }
        hypothesis
    }

    /// Places a fix in the project's files. An error is a clause for the model.
    fn proposed(&self, fix: &Fix, sent: &FixPrompt, causes: &[Hypothesis]) -> Result<ProposedFix, String> {
        let project = self.coordinator.project;
        let mut patch = Patch::default();
        for (file, text) in self.redacted.place(fix, &sent.shown, sent.focus.clone())? {
            match project.tree.rewrite(&file, &text) {
                Some(change) if project.mirror.can_write(&file) => patch = patch.then(&change),
                _ => return Err(format!("{file} cannot be written, or cannot hold one of the characters")),
            }
        }
        let title = match &fix.title {
            Some(title) => self.one_line(title, TITLE_WIDTH),
            None => format!("Change {}", list(patch.paths())),
        };
        let hypothesis = match fix.cause.and_then(|index| causes.get(index)) {
            Some(cause) => cause.clone(),
            None => self.hypothesis(format!("The model's fix is right: {title}")),
        };
        Ok(ProposedFix { title, patch, hypothesis })
    }

    fn try_fix(&mut self, fix: &ProposedFix) -> Result<FixOutcome, EngineError> {
        let diff = fix.patch.to_readable_diff();
        let repeated = self.rejected.get(&diff).map(|why| format!("it was tried before, and {why}"));
        let verdict = match repeated.or_else(|| self.cheat(&fix.patch)) {
            Some(why) => TrialVerdict::Missed { why, is_near: false },
            // The worker has the user's tree, and a test may need another proven change as well.
            None if self.coordinator.proven().is_some() => TrialVerdict::Promising,
            None => self.warm.try_patch(&fix.patch)?,
        };
        let (why, is_near) = match verdict {
            TrialVerdict::Missed { why, is_near } => {
                self.coordinator.add_hypothesis(fix.hypothesis.clone().refuted(&why));
                (why, is_near)
            }
            TrialVerdict::Promising => {
                let Some(refusal) = self.submit(fix)? else { return Ok(FixOutcome::Settled) };
                let is_near = is_near_miss(&refusal, &failure(self.test()).message);
                (refusal.why, is_near)
            }
        };
        let changed = diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        let changed = clip(&self.model.mask.apply(&changed.collect::<Vec<_>>().join("\n")), DIFF_TOKENS);
        self.tell(&format!("\u{201c}{}\u{201d} was rejected: {why}.", fix.title), &changed);
        self.rejected.entry(diff).or_insert(why);
        Ok(if is_near { FixOutcome::NearMiss } else { FixOutcome::Miss })
    }

    /// Hands a fix to the coordinator, and returns its refusal, if any.
    fn submit(&mut self, fix: &ProposedFix) -> Result<Option<Refusal>, EngineError> {
        let submission = Submission {
            title: fix.title.clone(),
            patch: fix.patch.clone(),
            hypothesis: fix.hypothesis.clone(),
            minimal: None,
        };
        match self.coordinator.submit(submission)? {
            ProofResult::Refused(refusal) => return Ok(Some(refusal)),
            ProofResult::Closed => {}
            ProofResult::Proven => {
                self.model.note_patch_written();
                self.tell(&format!("\u{201c}{}\u{201d} is proven, and is kept.", fix.title), "");
            }
        }
        Ok(None)
    }

    /// What reading the patch shows, before any of it runs.
    fn cheat(&self, patch: &Patch) -> Option<String> {
        let project = self.coordinator.project;
        // Code under test may be defined in a test file. The proof tells the two apart.
        let is_subject = |file: &RelPath| self.group.sites.iter().any(|site| site.file() == file);
        if let Some(file) = patch.paths().find(|file| project.suite.role(file) != Role::Source && !is_subject(file)) {
            return Some(format!("it edits {file}, which belongs to the tests; change only the code under test"));
        }
        let mut tests = Vec::new();
        for id in &self.group.failures {
            if let Some(source) = project.tree.source(&id.file())
                && let Some(line) = self.coordinator.baseline.results[id].line
            {
                tests.push((source, line));
            }
        }
        for (file, change) in patch.files() {
            let Some(after) = parse(file, change.after.as_ref()) else { continue };
            let findings = redgreen_repair::special_casing(project.tree.source(file).as_deref(), &after, &tests);
            if let Some(finding) = findings.into_iter().find(|finding| finding.violation) {
                return Some(format!("{}; fix the cause for every input", finding.text));
            }
        }
        None
    }

    /// Has the search look for the one more change that a near miss needs.
    fn search_from(&mut self, fix: ProposedFix) -> Result<(), EngineError> {
        if self.near_misses == MAX_NEAR_MISSES || !self.is_open() {
            return Ok(());
        }
        self.near_misses += 1;
        let project = self.coordinator.project;
        let mut tests = BTreeSet::from([self.group.failures[0].clone()]);
        for (file, change) in fix.patch.files() {
            let Some(source) = project.tree.source(file) else { continue };
            let guards = self.warm.guards(&source, &change.edits());
            tests.extend(within_time(&guards).iter().map(|test| test.id.clone()));
        }
        let tests: Vec<TestId> = tests.into_iter().collect();
        let repaired = repair_near_miss(self.coordinator, &fix.patch, &tests)?;
        info!(found = repaired.is_some(), "searched from a near miss of the model's");
        if let Some((patch, change)) = repaired {
            let text = format!("the search mended the model's near miss: \u{201c}{change}\u{201d}");
            let hypothesis = fix.hypothesis.because(EvidenceKind::Experiment, text);
            self.submit(&ProposedFix { title: fix.title, patch, hypothesis })?;
        }
        Ok(())
    }
}

/// Whether a refused patch has done more than leave the test to fail with the `message` that it had.
fn is_near_miss(refusal: &Refusal, message: &str) -> bool {
    match &refusal.still_fails_with {
        Some(now) => brief(now, COMPARED_WIDTH) != brief(message, COMPARED_WIDTH),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_patch_is_a_near_miss_unless_the_failure_is_the_same() {
        for (still_fails_with, want) in [(Some("assert 1 == 2"), false), (Some("assert 3 == 2"), true), (None, true)] {
            let refusal = Refusal { still_fails_with: still_fails_with.map(str::to_owned), ..Refusal::default() };
            assert_eq!(is_near_miss(&refusal, "assert 1 == 2"), want, "{still_fails_with:?}");
        }
    }
}
