//! The figures of a class's offers: how often they are right, and what each signal and operator is worth.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::{Outcome, Signal};
use serde::{Deserialize, Serialize};

use crate::record::{Dialogue, LabelledSurvivor, Record, Round, name};
use crate::table::{quoted, table};

pub const LEGEND: &str = "An offer is right if it is `same` or `alike`, and any other survivor if it is `same`. All else \
    counts as wrong. The fixed revision answers up to two questions. A signal is worth something if its survivors are \
    wrong more often than all are. An operator's right patches count where no other made a right one for the target.\n";
/// In the table of operators, for history, memory and the like.
const NO_OPERATOR: &str = "(another proposer)";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Offers {
    without_answers: Outcomes,
    with_answers: Outcomes,
    /// The targets with a question for which the fixed revision has given no answer.
    unanswered: usize,
    survivors: Labels,
    signals: BTreeMap<Signal, Labels>,
    /// The patches that only this operator has made.
    operators: BTreeMap<String, Labels>,
}

/// Each target counts in one of these.
#[derive(Default, Serialize, Deserialize)]
struct Outcomes {
    verified_right: usize,
    partial_right: usize,
    /// `verified` or `partial`.
    wrong: usize,
    unconfirmed: usize,
    no_fix: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Labels {
    right: usize,
    wrong: usize,
}

impl Offers {
    pub fn add(&mut self, dialogue: &Dialogue) {
        let (Some(first), Some(last)) = (dialogue.rounds.first(), dialogue.rounds.last()) else { return };
        self.without_answers.add(first);
        self.with_answers.add(last);
        self.unanswered += usize::from(last.question.is_some() && last.answer.is_none());
        for labelled in &dialogue.survivors {
            self.survivors.add(labelled.is_right);
            for signal in labelled.survivor.signals.iter().collect::<BTreeSet<_>>() {
                self.signals.entry(*signal).or_default().add(labelled.is_right);
            }
            let operator = labelled.survivor.operator.as_deref().unwrap_or(NO_OPERATOR);
            let labels = self.operators.entry(operator.to_owned()).or_default();
            if !is_made_by_another(labelled, &dialogue.survivors) {
                labels.add(labelled.is_right);
            }
        }
    }

    pub fn markdown(&self) -> String {
        let head = ["", "Verified, right", "Partial, right", "Verified or partial, wrong", "Unconfirmed", "No fix"];
        let rows = [self.without_answers.cells("With no question"), self.with_answers.cells("With at most two")];
        let mut text = table(&head, rows);
        text += &format!("\nTargets that end with an open question: {}.\n", self.unanswered);
        if self.survivors == Labels::default() {
            return text;
        }
        let mut signals = vec![self.survivors.cells("all survivors (random choice)")];
        signals.extend(self.signals.iter().map(|(signal, labels)| labels.cells(&name(signal))));
        text += &format!("\n{}", table(&["Signal", "Right", "Wrong", "Share wrong"], signals));
        let operators = self.operators.iter().map(|(operator, labels)| labels.cells(operator));
        text + "\n" + &table(&["Only made by", "Right", "Wrong", "Share wrong"], operators)
    }
}

/// Whether the target would have had this patch, or for a right one any right patch, without its operator.
fn is_made_by_another(own: &LabelledSurvivor, all: &[LabelledSurvivor]) -> bool {
    let mut others = all.iter().filter(|other| other.survivor.operator != own.survivor.operator);
    others.any(|other| other.survivor.diff == own.survivor.diff || (other.is_right && own.is_right))
}

impl Outcomes {
    fn add(&mut self, round: &Round) {
        let count = match round.outcome {
            _ if round.offers_wrong() => &mut self.wrong,
            Outcome::Verified => &mut self.verified_right,
            Outcome::Partial => &mut self.partial_right,
            Outcome::Unconfirmed => &mut self.unconfirmed,
            _ => &mut self.no_fix,
        };
        *count += 1;
    }

    fn cells(&self, title: &str) -> Vec<String> {
        let counts = [self.verified_right, self.partial_right, self.wrong, self.unconfirmed, self.no_fix];
        let mut cells = vec![title.to_owned()];
        cells.extend(counts.map(|count| count.to_string()));
        cells
    }
}

impl Labels {
    fn add(&mut self, is_right: bool) {
        if is_right {
            self.right += 1;
        } else {
            self.wrong += 1;
        }
    }

    fn cells(self, title: &str) -> Vec<String> {
        let all = self.right + self.wrong;
        let share = (100 * self.wrong + all / 2).checked_div(all).map(|percent| format!("{percent}%"));
        vec![title.to_owned(), self.right.to_string(), self.wrong.to_string(), share.unwrap_or_default()]
    }
}

/// With the verdict on its patch: "verified (same)".
pub fn outcome(round: &Round) -> String {
    match &round.offer {
        Some(offer) => format!("{} ({})", name(round.outcome), name(offer.verdict)),
        None => name(round.outcome),
    }
}

pub fn by_target<'a>(records: impl Iterator<Item = &'a Record>) -> String {
    table(&["Target", "Outcomes", "Seconds", "Right survivors", "Questions", "Note"], records.map(cells))
}

fn cells(record: &Record) -> Vec<String> {
    let empty = Dialogue::default();
    let dialogue = record.dialogue.as_ref().unwrap_or(&empty);
    let outcomes: Vec<String> = dialogue.rounds.iter().map(outcome).collect();
    let seconds: Vec<String> = dialogue.rounds.iter().map(|round| format!("{:.0}", round.seconds)).collect();
    let right = dialogue.survivors.iter().filter(|labelled| labelled.is_right).count();
    let mut questions = Vec::new();
    for round in &dialogue.rounds {
        if let Some(question) = &round.question {
            let answer = round.answer.as_deref().map_or("unanswered".to_owned(), quoted);
            questions.push(format!("{}: {answer}", quoted(&question.call)));
        }
    }
    let wrong = dialogue.rounds.iter().rfind(|round| round.offers_wrong()).and_then(|round| round.offer.as_ref());
    let blocker = record.obstacle.as_ref().or(dialogue.blocker.as_ref());
    let note = blocker.map(|blocker| &blocker.detail).or(wrong.map(|offer| &offer.detail));
    vec![
        record.id.clone(),
        outcomes.join(", then "),
        seconds.join(" + "),
        format!("{right} of {}", dialogue.survivors.len()),
        questions.join("; "),
        note.map(|note| quoted(note)).unwrap_or_default(),
    ]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn signals_are_held_against_all_survivors_and_operators_get_what_only_they_made() {
        let survivor = |diff: &str, operator: &str, is_right: bool, signals: &[&str]| json!({ "title": "", "diff": diff, "operator": operator, "mends": 1, "signals": signals, "is_right": is_right });
        let round = |outcome: &str, verdict: Option<&str>| {
            let offer = verdict.map(|verdict| json!({ "diff": "", "verdict": verdict, "detail": "" }));
            json!({ "outcome": outcome, "reason": "", "seconds": 1, "offer": offer })
        };
        let mut offers = Offers::default();
        for dialogue in [
            json!({
                "rounds": [round("unconfirmed", None), round("verified", Some("same"))],
                "survivors": [survivor("a", "swap", true, &["has-rival"]), survivor("b", "guard", false, &["has-rival", "stub"])],
            }),
            json!({
                "rounds": [round("partial", Some("review"))],
                "survivors": [survivor("c", "swap", true, &[]), survivor("d", "guard", true, &[])],
            }),
        ] {
            offers.add(&serde_json::from_value(dialogue).unwrap());
        }
        let text = offers.markdown();
        for row in [
            "| With no question | 0 | 0 | 1 | 1 | 0 |",
            "| With at most two | 1 | 0 | 1 | 0 | 0 |",
            "| all survivors (random choice) | 3 | 1 | 25% |",
            "| stub | 0 | 1 | 100% |",
            "| has-rival | 1 | 1 | 50% |",
            "| swap | 1 | 0 | 0% |",
            "| guard | 0 | 1 | 100% |",
        ] {
            assert!(text.contains(row), "{row} in {text}");
        }
    }
}
