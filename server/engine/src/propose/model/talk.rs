//! The model as an investigator: it is shown the evidence, and told what became of each thing that it tried.
//!
//! Invariant: its patches only ever reach the coordinator's judge. What is refused here is refused for less work.

use std::collections::{BTreeSet, HashMap};

use redgreen_core::words::{brief, list};
use redgreen_core::{Evidence, EvidenceKind, Hypothesis, Investigator, Patch, RelPath, TestId, TestResult};
use redgreen_models::{Answer, Cause, Fix, Reply, clip, place};
use redgreen_runners::Role;

use super::bench::{Bench, Tried};
use super::prompt::{Dossier, Register, Written};
use super::sight::{Sight, Span};
use super::{Model, asks, seed, text_of};
use crate::error::EngineError;
use crate::locate::{Group, Mark, Support};
use crate::project::tree::parse;
use crate::propose::coordinator::{FixCoordinator, ProofResult, Submission};

/// The replies that one cause gets while others wait.
const TURNS: usize = 3;
const MAX_SEEDS: usize = 3;
/// A model's word alone is a guess, and moves the search only a little.
const CONFIDENCE: f64 = 0.4;
const LIFT: f64 = 0.15;
const DIFF_TOKENS: usize = 400;

pub(crate) fn propose(coordinator: &FixCoordinator, model: Option<&Model>) -> Result<(), EngineError> {
    let project = coordinator.project;
    let Some(model) = model else { return Ok(()) };
    let (sight, findings) = (Sight::new(project, &model.mask), coordinator.findings());
    for (index, group) in coordinator.groups.iter().enumerate() {
        let red = coordinator.still_red();
        let mut group = group.clone();
        group.failures.retain(|id| red.contains(id));
        if group.failures.is_empty() || !coordinator.admits(Investigator::Model) {
            continue;
        }
        findings.marks.iter().for_each(|mark| group.mark(mark));
        group.sites.sort_by(|a, b| b.score.total_cmp(&a.score));
        let tests = tests_of(coordinator, &group);
        let mut bench = Bench::new(project, coordinator.baseline, &tests)?;
        bench.examine(&mut group)?;
        let (wanted, record, tried) = Default::default();
        let mut talk = Talk { coordinator, model, sight: &sight, group, bench, wanted, record, tried, seeds: 0 };
        let goes_on = talk.hold(if index + 1 == coordinator.groups.len() { usize::MAX } else { TURNS });
        coordinator.add_trials(talk.bench.stats);
        if !goes_on? {
            break;
        }
    }
    Ok(())
}

/// The group's first failure, and the passing tests of its project that run a suspect's file.
fn tests_of(coordinator: &FixCoordinator, group: &Group) -> Vec<TestId> {
    let (suite, first) = (&coordinator.project.suite, &group.failures[0]);
    let files: BTreeSet<&RelPath> = group.sites.iter().map(|site| site.file()).collect();
    let is_guard = |test: &&TestResult| {
        test.coverage.files().any(|(file, _)| files.contains(file))
            && suite.runner_of(&test.id) == suite.runner_of(first)
    };
    std::iter::once(first).chain(coordinator.baseline.passes().filter(is_guard).map(|test| &test.id)).cloned().collect()
}

/// The talk about one group of failures.
struct Talk<'a> {
    coordinator: &'a FixCoordinator<'a>,
    model: &'a Model,
    sight: &'a Sight<'a>,
    group: Group,
    bench: Bench<'a>,
    wanted: Vec<Span>,
    record: Vec<String>,
    /// Why each diff was refused.
    tried: HashMap<String, String>,
    seeds: usize,
}

impl Talk<'_> {
    fn is_open(&self) -> bool {
        self.coordinator.admits(Investigator::Model) && self.coordinator.still_red().contains(&self.group.failures[0])
    }

    /// Returns whether the model can still be asked.
    fn hold(&mut self, turns: usize) -> Result<bool, EngineError> {
        let (coordinator, mut register) = (self.coordinator, Register::Full);
        for _ in 0..turns {
            let findings = &coordinator.findings();
            if !self.is_open() {
                break;
            }
            let (sight, group, wanted, record) = (self.sight, &self.group, &self.wanted, &self.record);
            let test = &coordinator.baseline.results[&group.failures[0]];
            let written =
                Dossier { sight, test, group, findings, wanted, record }.write(register, self.model.prompt_tokens());
            let reply = match self.model.ask(coordinator.project.job, &written.prompt) {
                None => return Ok(false),
                Some(Answer::TooLong) => continue,
                Some(answer) => text_of(answer).and_then(|text| Reply::read(&text)),
            };
            let complaint = match reply {
                Ok(reply) => self.take(&reply, &written)?,
                Err(why) => Some(why),
            };
            register = match (&complaint, register) {
                (None, Register::Rewrite) => Register::Rewrite,
                (None, _) => Register::Full,
                (Some(_), Register::Full) => Register::Plain,
                (Some(_), Register::Plain) => Register::Rewrite,
                (Some(_), Register::Rewrite) => Register::Full,
            };
            if let Some(why) = complaint {
                self.tell(format!("Your last reply could not be used: {why}."), "");
                if register == Register::Full {
                    self.model
                        .with(|client| client.give_up("its replies could not be used, however simply it was asked"));
                }
            }
        }
        Ok(true)
    }

    /// Notes a result for the model and for the report. The model also gets `detail`.
    fn tell(&mut self, result: String, detail: &str) {
        self.model.with(|client| client.note(&result));
        self.record.push(format!("{result}\n{detail}").trim_end().to_owned());
    }

    /// Acts on a reply, and returns why it was of no use, if so.
    fn take(&mut self, reply: &Reply, written: &Written) -> Result<Option<String>, EngineError> {
        let hypotheses: Vec<Hypothesis> = reply.causes.iter().take(3).map(|cause| self.enter(cause)).collect();
        let (mut misfits, mut near, mut is_used) = (Vec::new(), Vec::new(), !reply.asks.is_empty());
        for fix in &reply.fixes {
            let patch = match self.patch_of(fix, written) {
                Ok(patch) => patch,
                Err(why) => {
                    misfits.push(why);
                    continue;
                }
            };
            let title =
                fix.title.as_ref().map_or_else(|| format!("Change {}", list(patch.paths())), |it| self.plain(it, 80));
            let cause = fix.cause.and_then(|cause| hypotheses.get(cause)).cloned();
            let hypothesis = cause.unwrap_or_else(|| self.hypothesis(format!("The model's fix is right: {title}")));
            is_used = true;
            if self.is_open() && self.try_fix(&title, &patch, &hypothesis)? {
                near.push((title, patch, hypothesis));
            }
        }
        for (title, patch, hypothesis) in near {
            self.mend(&title, &patch, hypothesis)?;
        }
        for ask in &reply.asks {
            if self.is_open() {
                let answer = asks::answer(ask, self.sight, &self.bench, &mut self.wanted)?;
                self.tell(answer, "");
            }
        }
        if !is_used {
            return Ok(Some(misfits.into_iter().next().unwrap_or_else(|| "it holds no edit".to_owned())));
        }
        misfits.into_iter().for_each(|why| self.tell(format!("One fix could not be used: {why}."), ""));
        Ok(None)
    }

    /// A model's words as one short line for a person.
    fn plain(&self, text: &str, width: usize) -> String {
        brief(&self.model.mask.apply(text).replace(char::is_control, " "), width)
    }

    fn hypothesis(&self, title: String) -> Hypothesis {
        Hypothesis::new(Investigator::Model, title, CONFIDENCE)
            .because(EvidenceKind::Model, format!("{} says so", self.model.name()))
    }

    /// Enters a cause in the coordinator, and points the search at its line.
    fn enter(&self, cause: &Cause) -> Hypothesis {
        let text = self.plain(&cause.text, 160);
        let place = cause.place.as_ref().and_then(|(name, line)| {
            let file = self.sight.workspace(&[], None, |workspace| workspace.file(name)).ok()?;
            Some((self.coordinator.project.tree.source(&file)?, *line))
        });
        let at = place.as_ref().map_or(String::new(), |(source, line)| format!("At {}:{line}: ", source.path()));
        let hypothesis = self.hypothesis(format!("{at}{text}"));
        if let Some((source, line)) = place {
            let evidence = Evidence { kind: EvidenceKind::Model, text: format!("{} says: {text}", self.model.name()) };
            let tests = self.group.failures.clone();
            self.coordinator.mark(Mark {
                source,
                lines: line..=line,
                tests,
                evidence,
                lift: LIFT,
                support: Support::Nothing,
            });
        }
        // Saying it again does not undo a refutation.
        if !text.is_empty()
            && self.coordinator.findings().hypotheses.iter().all(|known| known.title != hypothesis.title)
        {
            self.coordinator.add_hypothesis(hypothesis.clone());
        }
        hypothesis
    }

    fn patch_of(&self, fix: &Fix, written: &Written) -> Result<Patch, String> {
        let project = self.coordinator.project;
        let texts = self.sight.workspace(&written.shown, written.focus.clone(), |workspace| place(fix, workspace))?;
        texts.iter().try_fold(Patch::default(), |patch, (file, text)| {
            let change = project.tree.rewrite(file, text).filter(|_| project.mirror.can_write(file));
            Ok(patch.then(
                &change.ok_or_else(|| format!("{file} cannot be written, or cannot hold one of the characters"))?,
            ))
        })
    }

    /// Returns whether it is a near miss.
    fn try_fix(&mut self, title: &str, patch: &Patch, hypothesis: &Hypothesis) -> Result<bool, EngineError> {
        let diff = patch.to_readable_diff();
        let known = self.tried.get(&diff).map(|why| format!("it was tried before, and {why}"));
        // The worker has the user's tree, and a test may need another proven change as well.
        let tried = match known.or_else(|| self.cheat(patch)) {
            Some(why) => Tried::Missed { why, is_near: false },
            None if self.coordinator.proven().is_some() => Tried::Promising,
            None => self.bench.try_patch(patch)?,
        };
        let (why, is_near) = match tried {
            Tried::Missed { why, is_near } => {
                self.coordinator.add_hypothesis(hypothesis.clone().refuted(&why));
                (why, is_near)
            }
            Tried::Promising => match self.submit(title, patch, hypothesis.clone())? {
                Some(why) => {
                    let was = brief(
                        &crate::observe::failure(&self.coordinator.baseline.results[&self.group.failures[0]]).message,
                        300,
                    );
                    let is_near = !why.contains(&was);
                    (why, is_near)
                }
                None => return Ok(false),
            },
        };
        let changed = diff.lines().filter(|line| line.starts_with(['+', '-']) && !line.starts_with("--- "));
        let changed = clip(&self.model.mask.apply(&changed.collect::<Vec<_>>().join("\n")), DIFF_TOKENS);
        self.tell(format!("\u{201c}{title}\u{201d} was rejected: {why}."), &changed);
        self.tried.entry(diff).or_insert(why);
        Ok(is_near)
    }

    /// Why the judge refused it, if it did.
    fn submit(&mut self, title: &str, patch: &Patch, hypothesis: Hypothesis) -> Result<Option<String>, EngineError> {
        match self.coordinator.submit(Submission {
            title: title.to_owned(),
            patch: patch.clone(),
            hypothesis,
            minimal: None,
        })? {
            ProofResult::Refused(refusal) => return Ok(Some(refusal.why)),
            ProofResult::Closed => {}
            ProofResult::Proven => {
                self.model.lock().wrote_patch = true;
                self.tell(format!("\u{201c}{title}\u{201d} is proven, and is kept."), "");
            }
        }
        Ok(None)
    }

    /// What reading the patch shows, before any of it runs.
    fn cheat(&self, patch: &Patch) -> Option<String> {
        let (project, results) = (self.coordinator.project, &self.coordinator.baseline.results);
        // Code under test may be defined in a test file. The proof tells the two apart.
        let is_subject = |file: &RelPath| self.group.sites.iter().any(|site| site.file() == file);
        if let Some(file) = patch.paths().find(|file| project.suite.role(file) != Role::Source && !is_subject(file)) {
            return Some(format!("it edits {file}, which belongs to the tests; change only the code under test"));
        }
        let test = |id: &TestId| Some((project.tree.source(&id.file())?, results[id].line?));
        let tests: Vec<_> = self.group.failures.iter().filter_map(test).collect();
        patch.files().find_map(|(file, change)| {
            let (before, after) = (project.tree.source(file), parse(file, change.after.as_ref())?);
            let finding = redgreen_repair::special_casing(before.as_deref(), &after, &tests)
                .into_iter()
                .find(|it| it.violation)?;
            Some(format!("{}; fix the cause for every input", finding.text))
        })
    }

    fn mend(&mut self, title: &str, patch: &Patch, hypothesis: Hypothesis) -> Result<(), EngineError> {
        if self.seeds == MAX_SEEDS || !self.is_open() {
            return Ok(());
        }
        self.seeds += 1;
        let project = self.coordinator.project;
        let guards = patch
            .files()
            .filter_map(|(file, change)| Some(self.bench.guards(&*project.tree.source(file)?, &change.edits())));
        let mut tests = BTreeSet::from([self.group.failures[0].clone()]);
        for guards in guards {
            tests.extend(crate::trial::within_time(&guards).iter().map(|test| test.id.clone()));
        }
        let tests: Vec<TestId> = tests.into_iter().collect();
        if let Some((mended, change)) = seed::mend(project, patch, &tests, &mut self.bench.stats)? {
            let text = format!("the search mended the model's near miss: \u{201c}{change}\u{201d}");
            self.submit(title, &mended, hypothesis.because(EvidenceKind::Experiment, text))?;
        }
        Ok(())
    }
}
