//! The figures of a class's offers: how often they are right, and what each signal and operator is worth.

use redgreen_core::Outcome;
use serde::{Deserialize, Serialize};

use crate::record::{Dialogue, Record, Round, name};
use crate::survivors::{self, Worth};
use crate::table::{quoted, table};

pub const LEGEND: &str = "An offer is right if it is `same` or `alike`, and any other survivor if it is `same`. All else \
    counts as wrong. The fixed revision answers up to two questions. A signal is worth something if its survivors are \
    wrong more often than all are. An operator's right patches count where no other made a right one for the target.\n";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Offers {
    without_answers: Outcomes,
    with_answers: Outcomes,
    /// The targets with a question for which the fixed revision has given no answer.
    unanswered: usize,
    #[serde(flatten)]
    worth: Worth,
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

impl Offers {
    pub fn add(&mut self, record: &Record) {
        let Some(dialogue) = &record.dialogue else { return };
        let (Some(first), Some(last)) = (dialogue.rounds.first(), dialogue.rounds.last()) else { return };
        self.without_answers.add(first);
        self.with_answers.add(last);
        self.unanswered += usize::from(last.question.is_some() && last.answer.is_none());
        self.worth.add(&survivors::of(record));
    }

    pub fn markdown(&self) -> String {
        let head = ["", "Verified, right", "Partial, right", "Verified or partial, wrong", "Unconfirmed", "No fix"];
        let rows = [self.without_answers.cells("With no question"), self.with_answers.cells("With at most two")];
        let mut text = table(&head, rows);
        text += &format!("\nTargets that end with an open question: {}.\n", self.unanswered);
        text + &self.worth.markdown()
    }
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
            offers.add(&serde_json::from_value(json!({ "dialogue": dialogue })).unwrap());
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
