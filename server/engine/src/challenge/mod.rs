//! Decides whether the evidence pins a change that passes the tests, or else what to ask the user.
//!
//! Many changes pass a test by accident, and no score tells them from the right one. So a change is held against its
//! rivals and against the old code, on the calls that tests make and on variations of them.
//!
//! Invariant: only this module makes a [`Pinned`], and no proposer's patch is offered without one.

mod answer;
pub(crate) mod behaviour;
mod contender;
mod decide;
mod doubts;
pub(crate) mod functions;
mod handlers;
mod likeness;
pub(crate) mod literals;
mod mutants;
pub(crate) mod nearby;
mod question;
pub(crate) mod replay;

use redgreen_core::{Cancel, Mask, Neighbours, Patch, Signal, Survivor, TestId, TestResult};
use redgreen_repair::Vocabulary;
use redgreen_runners::Run;

pub(crate) use self::answer::{Answer, AskedQuestion};
use self::behaviour::Behaviours;
pub(crate) use self::contender::{Contender, Doubt, Origin};
use self::decide::Decision;
pub(crate) use self::decide::{FAR_LESS_LIKELY, NEARLY_AS_LIKELY};
use self::likeness::Likeness;
use crate::error::EngineError;
use crate::trial::{TrialMode, TrialRunner};

/// How many candidates a person is shown.
pub(crate) const MAX_SHOWN: usize = 3;
/// A leader that replay counts against gives way to another, whose mutants are then tried too.
const MAX_MUTATED: usize = 2;

/// A change that may be offered, once it is proven.
#[derive(Clone)]
pub(crate) struct Pinned {
    title: String,
    is_known: bool,
    neighbours: Option<Box<Neighbours>>,
}

impl Pinned {
    /// For a change that restores known behaviour or completes a mechanical change, and so needs no trial by rivals.
    pub fn known(title: String) -> Pinned {
        Pinned { title, is_known: true, neighbours: None }
    }

    pub fn is_known(&self) -> bool {
        self.is_known
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// How it differs from the old code, if calls could be replayed.
    pub fn neighbours(&self) -> Option<&Neighbours> {
        self.neighbours.as_deref()
    }
}

/// Changes that pass, of which none is pinned.
#[derive(Clone)]
pub(crate) struct OpenChoice {
    /// The likeliest first, each with a doubt.
    pub candidates: Vec<Contender>,
    pub asked: Option<AskedQuestion>,
}

pub(crate) enum Verdict {
    Pinned(Box<Contender>, Pinned),
    Open(OpenChoice),
    /// Each of the contenders is plainly wrong.
    AllRuledOut,
}

impl Verdict {
    pub fn leader(&self) -> Option<&Contender> {
        match self {
            Verdict::Pinned(contender, _) => Some(contender),
            Verdict::Open(choice) => choice.candidates.first(),
            Verdict::AllRuledOut => None,
        }
    }
}

pub(crate) struct Challenged {
    pub verdict: Verdict,
    /// All of them, with their doubts: those that came in, in their order, and then mutants.
    pub contenders: Vec<Contender>,
}

pub(crate) struct Challenge<'a, 'b> {
    /// On the tree that the contenders' patches are for.
    pub runner: &'b mut TrialRunner<'a>,
    /// The suite on that tree, with coverage.
    pub run: &'b Run,
    /// The passing tests that the runner may be asked for, the quickest first.
    pub passing: &'b [&'b TestResult],
    pub mode: TrialMode,
    /// Without one, no mutants are made.
    pub vocabulary: Option<&'b Vocabulary>,
    pub answers: &'b [Answer],
    pub mask: &'b Mask,
    pub cancel: &'b Cancel,
}

impl<'b> Challenge<'_, 'b> {
    /// `contenders` all mend one failure.
    pub fn judge(&mut self, mut contenders: Vec<Contender>) -> Result<Challenged, EngineError> {
        for contender in &mut contenders {
            contender.doubts.extend(doubts::of_shape(self.runner.tree, contender));
            contender.doubts.extend(self.unseen_error(contender)?);
        }
        let mut mutated: Vec<Patch> = Vec::new();
        let mut behaviours = Behaviours::default();
        let mut judged = contenders.clone();
        while let Some(leader) = decide::leader(&judged) {
            if mutated.len() == MAX_MUTATED || mutated.contains(&contenders[leader].patch) {
                break;
            }
            let mutants = self.passing_mutants(&contenders[leader], &contenders)?;
            if mutants.is_empty() && !mutated.is_empty() {
                break;
            }
            mutated.push(contenders[leader].patch.clone());
            contenders.extend(mutants);
            behaviours = self.replay(self.changed_functions(&contenders, leader), &contenders, leader)?;
            judged = self.with_doubts(&contenders, &behaviours);
        }

        let challenged = self.weigh(&contenders, &behaviours);
        let Some(leader) = decide::leader(&challenged.contenders) else { return Ok(challenged) };
        if !lacks_inputs(&challenged.verdict, leader, &behaviours) {
            return Ok(challenged);
        }
        let outer = self.replay(self.outer_functions(&contenders, leader), &contenders, leader)?;
        behaviours.rows.extend(outer.rows);
        Ok(self.weigh(&contenders, &behaviours))
    }

    fn with_doubts(&self, contenders: &[Contender], behaviours: &Behaviours) -> Vec<Contender> {
        let mut doubted = contenders.to_vec();
        for (index, contender) in doubted.iter_mut().enumerate() {
            doubts::add_from_replay(contender, index, behaviours, self.run, self.answers);
        }
        doubted
    }

    fn weigh(&self, contenders: &[Contender], behaviours: &Behaviours) -> Challenged {
        let mut contenders = self.with_doubts(contenders, behaviours);
        let likeness = Likeness::new(&contenders, behaviours, self.runner.tree, self.run);
        let decision = decide::decide(&contenders, &|one, other| likeness.are_alike(one, other));
        tracing::info!(
            contenders = contenders.len(),
            inputs = behaviours.rows.len(),
            ?decision,
            "changes were challenged"
        );
        let verdict = self.verdict(decision, &mut contenders, behaviours);
        Challenged { verdict, contenders }
    }

    fn verdict(&self, decision: Decision, contenders: &mut [Contender], behaviours: &Behaviours) -> Verdict {
        let (leader, rivals) = match decision {
            Decision::AllRuledOut => return Verdict::AllRuledOut,
            Decision::Pinned(leader) => {
                let contender = contenders[leader].clone();
                let neighbours = behaviours.neighbours(leader, self.run).map(Box::new);
                let pinned =
                    Pinned { title: contender.title.clone(), is_known: contender.origin == Origin::Known, neighbours };
                return Verdict::Pinned(Box::new(contender), pinned);
            }
            Decision::Open { leader, rivals } => (leader, rivals),
        };
        for &rival in &rivals {
            let of_rival = doubts::of_rivalry(contenders, rival, leader, behaviours);
            contenders[rival].doubts.push(of_rival);
        }
        if let Some(&first) = rivals.first() {
            let of_leader = doubts::of_rivalry(contenders, leader, first, behaviours);
            contenders[leader].doubts.push(of_leader);
        }
        let asked = question::choose(contenders, leader, &rivals, behaviours, self.answers, self.mask);
        let shown = std::iter::once(leader).chain(rivals).take(MAX_SHOWN);
        Verdict::Open(OpenChoice { candidates: shown.map(|index| contenders[index].clone()).collect(), asked })
    }

    fn results<'t>(&self, tests: impl IntoIterator<Item = &'t TestId>) -> Vec<&'b TestResult> {
        tests.into_iter().filter_map(|id| self.run.results.get(id)).collect()
    }
}

/// Whether the calls of the changed functions leave the leader untried, or give no question that a test could hold.
fn lacks_inputs(verdict: &Verdict, leader: usize, behaviours: &Behaviours) -> bool {
    match verdict {
        Verdict::Pinned(_, pinned) => !pinned.is_known && behaviours.changes(leader).next().is_none(),
        Verdict::Open(choice) => !choice.asked.as_ref().is_some_and(|asked| asked.is_source),
        Verdict::AllRuledOut => false,
    }
}

impl Contender {
    /// For the result. `earlier` leads from the user's files to the tree of its patch.
    pub fn listed(&self, earlier: &Patch) -> Survivor {
        let mut signals: Vec<Signal> = self.doubts.iter().map(|doubt| doubt.signal).collect();
        signals.sort();
        signals.dedup();
        let operator = match self.origin {
            Origin::Search { operator } => Some(operator.to_owned()),
            Origin::Mutant => Some("mutant".to_owned()),
            Origin::Known | Origin::Written => None,
        };
        let diff = earlier.then(&self.patch).to_diff();
        Survivor { title: self.title.clone(), diff, operator, mends: self.mends, signals, answer: None }
    }
}
