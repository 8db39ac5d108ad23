//! One cause in the hands of a model or an agent: what it has said of it, and what became of each of its fixes.
//!
//! Invariant: a patch only ever reaches the coordinator's judge. What is refused here is refused for less work.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::words::{brief, list};
use redgreen_core::{Evidence, EvidenceKind, Hypothesis, Investigator, Patch, Signal, Stats, TestId, TestResult};
use redgreen_models::{Cause, clip};
use redgreen_runners::Role;
use tracing::info;

use super::evidence::add_evidence;
use super::near_miss::repair_near_miss;
use super::prompt::PromptContext;
use super::rounds::Round;
use crate::error::EngineError;
use crate::locate::{Group, Mark, Support};
use crate::project::tree::parse;
use crate::propose::coordinator::{Author, Findings, ProofResult, Refusal, Submission};
use crate::trial::within_time;

const MAX_NEAR_MISSES: usize = 3;
/// A model's word alone is a guess, and moves the search only a little.
const CONFIDENCE: f64 = 0.4;
const LIFT: f64 = 0.15;
const DIFF_TOKENS: usize = 400;
const TITLE_WIDTH: usize = 80;
const CAUSE_WIDTH: usize = 160;
const REMARK_WIDTH: usize = 400;

const ANSWER_THE_DOUBT: &str = "If that shows a mistake, correct the fix. If the fix is right as it is, hand the \
same edits in again, with a new test of such a case that fails without them.";

pub(super) struct Case<'a> {
    pub round: Round<'a>,
    group: Group,
    /// What was tried so far, oldest first, for a conversation that starts anew.
    history: Vec<String>,
    /// Why each diff was refused.
    rejected: HashMap<String, String>,
    /// The doubts that the model has been told, by the diff of the code that they are about.
    told: HashMap<String, Vec<(Signal, String)>>,
    near_misses: Vec<ProposedFix>,
    is_concluded: bool,
}

/// A fix of the model's that fits the project's files.
struct ProposedFix {
    title: String,
    patch: Patch,
    hypothesis: Hypothesis,
}

impl<'a> Case<'a> {
    /// Gathers the evidence for the first prompt. `None` if the cause needs no fix any more.
    pub fn open(round: Round<'a>, mut group: Group) -> Result<Option<Case<'a>>, EngineError> {
        let findings = round.coordinator.findings();
        let red = round.coordinator.still_red();
        group.failures.retain(|id| red.contains(id) && !round.progress.borrow().concluded.contains(id));
        if group.failures.is_empty() || round.is_outdated() || !round.coordinator.admits(Investigator::Model) {
            return Ok(None);
        }
        round.progress.borrow_mut().asked.extend(group.failures.iter().cloned());
        // Marks count the lines of the user's own files.
        for mark in findings.marks.iter().filter(|_| round.earlier.is_empty()) {
            group.mark(mark);
        }
        group.sites.sort_by(|a, b| b.score.total_cmp(&a.score));
        let failing = group.failures.clone();
        add_evidence(&round.toolbox(&failing), &mut group)?;
        info!(failures = group.failures.len(), "asking for a fix");
        let (history, rejected, told, near_misses) = Default::default();
        Ok(Some(Case { round, group, history, rejected, told, near_misses, is_concluded: false }))
    }

    pub fn is_open(&self) -> bool {
        !self.is_concluded && self.needs_fix()
    }

    fn needs_fix(&self) -> bool {
        let coordinator = self.round.coordinator;
        coordinator.admits(Investigator::Model) && !self.still_red().is_empty() && !self.round.is_outdated()
    }

    pub fn still_red(&self) -> Vec<TestId> {
        let red = self.round.coordinator.still_red();
        self.group.failures.iter().filter(|id| red.contains(id)).cloned().collect()
    }

    pub fn context<'c>(&'c self, findings: &'c Findings) -> PromptContext<'c> {
        let baseline = self.round.baseline;
        let tests: Vec<&TestResult> = self.group.failures.iter().map(|id| &baseline.results[id]).collect();
        let red = self.round.coordinator.still_red();
        let firsts = self.round.groups.iter().map(|group| &group.failures[0]);
        let others = firsts.filter(|id| red.contains(id) && !self.group.failures.contains(id));
        let others = others.map(|id| &baseline.results[id]).collect();
        PromptContext {
            redacted: self.round.redacted,
            others,
            tests,
            group: &self.group,
            findings,
            history: &self.history,
        }
    }

    /// Notes a result for the report, and for a conversation that starts anew.
    pub fn note(&mut self, result: &str, detail: &str) {
        self.round.model.note(result);
        self.history.push(format!("{result}\n{detail}").trim_end().to_owned());
    }

    /// A model's words as one short line for a person.
    fn one_line(&self, text: &str, width: usize) -> String {
        brief(&self.round.model.mask.apply(text).replace(char::is_control, " "), width)
    }

    fn hypothesis(&self, title: String) -> Hypothesis {
        Hypothesis::new(Investigator::Model, title, CONFIDENCE)
            .because(EvidenceKind::Model, format!("{} says so", self.round.model.name()))
    }

    /// The model is not asked about these tests again.
    pub fn close(&mut self) {
        self.is_concluded = true;
        self.round.progress.borrow_mut().concluded.extend(self.group.failures.iter().cloned());
    }

    /// Ends the case on the model's word that no change to the code is called for.
    pub fn conclude(&mut self, why: &str) {
        self.close();
        let why = self.one_line(why, REMARK_WIDTH);
        let tests = list(self.still_red().iter().map(|id| format!("`{}`", id.short())));
        let model = self.round.model;
        self.round.coordinator.add_hypothesis(self.hypothesis(brief(&why, CAUSE_WIDTH)));
        model.remark(format!("{} gives no fix for {tests}, and says: {why}", model.name()));
    }

    /// Gives a cause to the coordinator, and points the search at its line.
    pub fn add_cause(&self, cause: &Cause) -> Hypothesis {
        let Round { coordinator, model, redacted, .. } = self.round;
        let text = self.one_line(&cause.text, CAUSE_WIDTH);
        let mut title = text.clone();
        if let Some((name, line)) = &cause.place
            && self.round.earlier.is_empty()
            && let Ok(file) = redacted.file(name)
            && let Some(source) = coordinator.project.tree.source(&file)
        {
            title = format!("At {}:{line}: {text}", source.path());
            coordinator.mark(Mark {
                source,
                lines: *line..=*line,
                tests: self.group.failures.clone(),
                evidence: Evidence { kind: EvidenceKind::Model, text: format!("{} says: {text}", model.name()) },
                lift: LIFT,
                support: Support::Nothing,
            });
        }
        let hypothesis = self.hypothesis(title);
        // Saying it again does not undo a refutation.
        if !text.is_empty() && coordinator.findings().hypotheses.iter().all(|known| known.title != hypothesis.title) {
            coordinator.add_hypothesis(hypothesis.clone());
        }
        hypothesis
    }

    /// Tries a fix and has it proven. Returns what the model is told.
    pub fn submit(
        &mut self,
        title: Option<&str>,
        patch: Patch,
        cause: Option<Hypothesis>,
    ) -> Result<String, EngineError> {
        let title = match title.filter(|title| !title.trim().is_empty()) {
            Some(title) => self.one_line(title, TITLE_WIDTH),
            None => format!("Change {}", list(self.round.coordinator.code_of(&patch).paths())),
        };
        let hypothesis = cause.unwrap_or_else(|| self.hypothesis(format!("The model's fix is right: {title}")));
        let fix = ProposedFix { title, patch, hypothesis };
        let diff = fix.patch.to_readable_diff();
        let code = self.round.coordinator.code_of(&fix.patch).to_readable_diff();
        let repeated = self.rejected.get(&diff).map(|why| format!("it was tried before, and {why}"));
        let (refusal, is_near) = match repeated.or_else(|| self.cheat(&fix.patch)) {
            Some(why) => (Some(Refusal { why, ..Refusal::default() }), false),
            None => self.judge(&fix)?,
        };
        info!(is_refused = refusal.is_some(), files = fix.patch.paths().count(), "tried a fix of the model's");
        let Some(refusal) = refusal else {
            return Ok("It is proven.".to_owned());
        };

        self.round.coordinator.add_hypothesis(fix.hypothesis.clone().refuted(&refusal.why));
        let result = format!("\u{201c}{}\u{201d} was rejected: {}.", fix.title, refusal.why);
        let changed = diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        self.note(&result, &clip(&self.round.model.mask.apply(&changed.collect::<Vec<_>>().join("\n")), DIFF_TOKENS));
        if !refusal.is_partial {
            self.rejected.entry(diff).or_insert(refusal.why);
        }
        if is_near {
            self.near_misses.push(fix);
        }
        if refusal.doubts.is_empty() {
            return Ok(result);
        }
        self.told.entry(code).or_default().extend_from_slice(&refusal.doubts);
        let others = refusal.doubts.iter().skip(1).map(|(_, text)| format!("{text}\n"));
        Ok(format!("{result}\n{}{ANSWER_THE_DOUBT}", others.collect::<String>()))
    }

    /// The refusal, if any, and whether the fix has come near: it has moved the failure, or cured it at another test's cost.
    fn judge(&mut self, fix: &ProposedFix) -> Result<(Option<Refusal>, bool), EngineError> {
        let coordinator = self.round.coordinator;
        let tried = self.round.toolbox(&self.group.failures).try_patch(&coordinator.code_of(&fix.patch))?;
        coordinator.add_trials(Stats { trials: 1, trial_seconds: tried.seconds, ..Stats::default() });
        // A fix that mends only some of the tests is sent back once. They may well have two causes.
        let is_first_part = !tried.still_failing.is_empty() && self.near_misses.is_empty();
        if tried.mended.is_empty() || !tried.broken.is_empty() || is_first_part {
            let is_partial = !tried.mended.is_empty() && tried.broken.is_empty();
            let mut why = tried.failures().join("; ");
            if is_partial {
                why += "; mend that too or, if it has another cause, hand this fix in again";
            }
            let refusal = Refusal { why, is_partial, ..Refusal::default() };
            return Ok((Some(refusal), tried.has_moved_failure || !tried.mended.is_empty()));
        }
        let refusal = self.prove(fix)?;
        let is_near = refusal.as_ref().is_some_and(|refusal| !refusal.broken.is_empty());
        Ok((refusal, is_near))
    }

    fn prove(&mut self, fix: &ProposedFix) -> Result<Option<Refusal>, EngineError> {
        let submission = Submission {
            title: fix.title.clone(),
            patch: self.round.earlier.then(&fix.patch),
            hypothesis: fix.hypothesis.clone(),
            minimal: None,
        };
        let coordinator = self.round.coordinator;
        let told = self.told.get(&coordinator.code_of(&fix.patch).to_readable_diff()).cloned().unwrap_or_default();
        let heard: &BTreeSet<Signal> = &told.iter().map(|(signal, _)| *signal).collect();
        match coordinator.submit_of_model(submission, Author { builds_on: self.round.earlier, heard })? {
            ProofResult::Refused(refusal) => return Ok(Some(refusal)),
            ProofResult::Closed => self.close(),
            ProofResult::Proven => {
                // A rival is ruled out by a run. The other doubts are overruled only by the model's word.
                let overruled = told.iter().filter(|(signal, _)| *signal != Signal::HasRival);
                for text in overruled.map(|(_, text)| text).collect::<BTreeSet<_>>() {
                    coordinator
                        .warn(format!("{text} {} was told so, and holds that to be right.", self.round.model.name()));
                }
                self.round.model.note_patch_written();
                self.note(&format!("\u{201c}{}\u{201d} is proven, and is kept.", fix.title), "");
            }
        }
        Ok(None)
    }

    /// What reading the patch shows, before any of it runs.
    fn cheat(&self, patch: &Patch) -> Option<String> {
        let coordinator = self.round.coordinator;
        let project = self.round.project();
        let code = coordinator.code_of(patch);
        for (file, change) in patch.files().filter(|(file, _)| project.suite.role(file) != Role::Source) {
            // Code under test may be defined in a test file. The proof tells the two apart.
            let is_subject = self.group.sites.iter().any(|site| site.file() == file);
            let sources = project.tree.source(file).zip(parse(file, change.after.as_ref()));
            let only_adds = sources.is_none_or(|(old, new)| redgreen_repair::test_edits(&old, &new).changed.is_empty());
            if !is_subject && (code.get(file).is_some() || !only_adds) {
                let rule = "change only the code under test, and only add new tests";
                return Some(format!("it edits {file}, which belongs to the tests; {rule}"));
            }
        }
        if code.is_empty() {
            return Some(format!("it edits {} and none of the code under test", list(patch.paths())));
        }
        let mut tests = Vec::new();
        for id in &self.group.failures {
            tests.extend(project.tree.source(&id.file()).zip(self.round.baseline.results[id].line));
        }
        for (file, change) in code.files() {
            let Some(after) = parse(file, change.after.as_ref()) else { continue };
            let findings = redgreen_repair::special_casing(project.tree.source(file).as_deref(), &after, &tests);
            if let Some(finding) = findings.into_iter().find(|finding| finding.violation) {
                return Some(format!("{}; fix the cause for every input", finding.text));
            }
        }
        None
    }

    /// Once the model has had its last word, has the search look for the one more change that a near miss needs.
    pub fn mend_near_misses(&mut self) -> Result<(), EngineError> {
        let coordinator = self.round.coordinator;
        for fix in std::mem::take(&mut self.near_misses).into_iter().rev().take(MAX_NEAR_MISSES) {
            // A fix that was sent back for mending only some tests is still better than none.
            let is_partial = !self.rejected.contains_key(&fix.patch.to_readable_diff());
            if !self.needs_fix() || (is_partial && self.prove(&fix)?.is_none()) {
                break;
            }
            let code = coordinator.code_of(&fix.patch);
            let guards = self.round.toolbox(&self.group.failures).guards(&code);
            let mut tests = self.still_red();
            tests.extend(within_time(&guards).iter().map(|test| test.id.clone()));
            let repaired = repair_near_miss(self.round, &code, &tests)?;
            info!(found = repaired.is_some(), "searched from a near miss of the model's");
            if let Some((patch, change)) = repaired {
                let text = format!("the search mended the model's near miss: \u{201c}{change}\u{201d}");
                let hypothesis = fix.hypothesis.because(EvidenceKind::Experiment, text);
                self.prove(&ProposedFix { title: fix.title, patch, hypothesis })?;
            }
        }
        Ok(())
    }
}
