//! Labelled survivors without their code, and what each signal and operator is worth on them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use redgreen_core::{Signal, digest};
use serde::{Deserialize, Serialize};

use crate::files::text_of;
use crate::record::{Record, name};
use crate::table::table;

/// In the table of operators, for history, memory and the like.
const NO_OPERATOR: &str = "(another proposer)";

#[derive(Serialize, Deserialize)]
pub struct SavedSurvivor {
    target: String,
    class: String,
    /// A digest of its diff.
    patch: String,
    operator: Option<String>,
    signals: BTreeSet<Signal>,
    is_right: bool,
}

pub fn of(record: &Record) -> Vec<SavedSurvivor> {
    let mut saved = Vec::new();
    for labelled in record.dialogue.iter().flat_map(|dialogue| &dialogue.survivors) {
        saved.push(SavedSurvivor {
            target: record.id.clone(),
            class: record.class.clone(),
            patch: digest(&labelled.survivor.diff),
            operator: labelled.survivor.operator.clone(),
            signals: labelled.survivor.signals.iter().copied().collect(),
            is_right: labelled.is_right,
        });
    }
    saved
}

/// One on each line.
pub fn to_text(survivors: &[SavedSurvivor]) -> String {
    survivors.iter().map(|survivor| format!("{}\n", serde_json::json!(survivor))).collect()
}

/// The tables of each class in a file that a campaign has written.
pub fn score_file(file: &Path) -> Result<String, String> {
    let text = text_of(file)?;
    let mut classes: BTreeMap<String, BTreeMap<String, Vec<SavedSurvivor>>> = BTreeMap::new();
    for survivor in serde_json::Deserializer::from_str(text.as_str()).into_iter::<SavedSurvivor>() {
        let survivor = survivor
            .map_err(|error| format!("{} is no list of survivors ({error}); give a survivors.jsonl", file.display()))?;
        classes.entry(survivor.class.clone()).or_default().entry(survivor.target.clone()).or_default().push(survivor);
    }
    let mut text = String::new();
    for (class, targets) in classes {
        let mut worth = Worth::default();
        for survivors in targets.values() {
            worth.add(survivors);
        }
        text += &format!("## {class}: {} targets with survivors\n{}\n", targets.len(), worth.markdown());
    }
    Ok(text)
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Worth {
    survivors: Labels,
    signals: BTreeMap<Signal, Labels>,
    /// The patches that only this operator has made.
    operators: BTreeMap<String, Labels>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Labels {
    right: usize,
    wrong: usize,
}

impl Worth {
    /// `all` are the survivors of one target.
    pub fn add(&mut self, all: &[SavedSurvivor]) {
        for survivor in all {
            self.survivors.add(survivor.is_right);
            for signal in &survivor.signals {
                self.signals.entry(*signal).or_default().add(survivor.is_right);
            }
            let operator = survivor.operator.as_deref().unwrap_or(NO_OPERATOR);
            let labels = self.operators.entry(operator.to_owned()).or_default();
            if !is_made_by_another(survivor, all) {
                labels.add(survivor.is_right);
            }
        }
    }

    pub fn markdown(&self) -> String {
        if self.survivors == Labels::default() {
            return String::new();
        }
        let mut signals = vec![self.survivors.cells("all survivors (random choice)")];
        signals.extend(self.signals.iter().map(|(signal, labels)| labels.cells(&name(signal))));
        let signals = table(&["Signal", "Right", "Wrong", "Share wrong"], signals);
        let operators = self.operators.iter().map(|(operator, labels)| labels.cells(operator));
        let operators = table(&["Only made by", "Right", "Wrong", "Share wrong"], operators);
        format!("\n{signals}\n{operators}")
    }
}

/// Whether the target would have had this patch, or for a right one any right patch, without its operator.
fn is_made_by_another(own: &SavedSurvivor, all: &[SavedSurvivor]) -> bool {
    let mut others = all.iter().filter(|other| other.operator != own.operator);
    others.any(|other| other.patch == own.patch || (other.is_right && own.is_right))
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
