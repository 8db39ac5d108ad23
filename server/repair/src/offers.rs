//! Where operators put their changes, each with the rate at which that slip is made.
//!
//! A rate of 1 is that of the commonest slips at one place, such as a wrong variable. All the rates of a statement are
//! later scaled into likelihoods.

use redgreen_core::Edit;
use redgreen_core::words::brief;
use redgreen_syntax::Node;

use crate::expr::{Expr, replace};

/// Rarer changes are not worth a trial.
pub const FLOOR: f64 = 0.001;

/// What a change puts around or beside the old code, rather than in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Addition {
    Nothing,
    Code,
    Condition,
}

impl Addition {
    fn by(operator: &str) -> Addition {
        match operator {
            "guard" | "clause" => Addition::Condition,
            "idiom" | "sibling" | "wrapping" | "null-safety" | "insertion" | "formula" => Addition::Code,
            _ => Addition::Nothing,
        }
    }
}

pub struct Change {
    pub edits: Vec<Edit>,
    pub title: String,
    pub silences: bool,
    pub adds: Addition,
    /// The node that was edited, if the same edit makes sense wherever its text is repeated.
    pub subject: Option<u32>,
}

impl Change {
    pub fn new(edits: impl IntoIterator<Item = Edit>, title: String) -> Change {
        Change { edits: edits.into_iter().collect(), title, silences: false, adds: Addition::Nothing, subject: None }
    }

    /// Puts one expression in the place of another.
    pub fn replacing(node: Node, new: &Expr) -> Change {
        Change::using(node, replace(node, new), &new.text)
    }

    /// Gives a name, an operator or a literal another text.
    pub fn retyping(node: Node, new: &str) -> Change {
        Change::using(node, Edit::new(node.range(), new), new)
    }

    pub fn using(node: Node, edit: Edit, new: &str) -> Change {
        Change::new([edit], format!("Use {} instead of {}", code(new), code(node.text()))).of(node)
    }

    pub fn of(self, subject: Node) -> Change {
        Change { subject: Some(subject.id()), ..self }
    }

    pub fn titled(self, title: String) -> Change {
        Change { title, ..self }
    }

    pub fn silencing(self, silences: bool) -> Change {
        Change { silences, ..self }
    }
}

/// Code as it is quoted in a title.
pub fn code(text: &str) -> String {
    const WIDTH: usize = 60;
    if text.contains(['\n', '\r']) {
        return code(&text.split_whitespace().take(WIDTH).collect::<Vec<_>>().join(" "));
    }
    format!("`{}`", brief(text, WIDTH))
}

pub struct Offer {
    pub operator: &'static str,
    pub rate: f64,
    pub change: Change,
}

#[derive(Default)]
pub struct Offers {
    /// The operator that is running.
    pub operator: &'static str,
    pub all: Vec<Offer>,
    pub pruned: u64,
}

impl Offers {
    /// A rate of 0 says that the change cannot work, and counts it as pruned.
    pub fn offer(&mut self, rate: f64, change: impl FnOnce() -> Option<Change>) {
        self.pruned += u64::from(rate == 0.0);
        if rate >= FLOOR
            && let Some(change) = change()
        {
            let adds = change.adds.max(Addition::by(self.operator));
            self.all.push(Offer { operator: self.operator, rate, change: Change { adds, ..change } });
        }
    }

    /// Shares a rate among alternatives by their weights, and offers the best few. Weights that add up to less than 1
    /// leave the rest to alternatives that nobody thought of.
    pub fn share<T>(
        &mut self,
        rate: f64,
        most: usize,
        options: impl IntoIterator<Item = (T, f64)>,
        change: impl Fn(T) -> Option<Change>,
    ) {
        let mut options: Vec<(T, f64)> = options.into_iter().collect();
        let total = options.iter().map(|option| option.1).sum::<f64>().max(1.0);
        self.pruned += options.iter().filter(|option| option.1 == 0.0).count() as u64;
        options.retain(|option| option.1 > 0.0);
        options.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (option, weight) in options.into_iter().take(most) {
            self.offer(rate * weight / total, || change(option));
        }
    }
}

/// Adds up the weights of equal keys, in the order of their first appearance.
pub fn tally<K: std::hash::Hash + Eq, T>(rows: impl IntoIterator<Item = (K, T, f64)>) -> Vec<(T, f64)> {
    let (mut places, mut sums) = (std::collections::HashMap::new(), Vec::<(T, f64)>::new());
    for (key, item, weight) in rows {
        let place = *places.entry(key).or_insert(sums.len());
        match sums.get_mut(place) {
            // Repetition counts, but less and less.
            Some(row) => row.1 = row.1.hypot(weight),
            None => sums.push((item, weight)),
        }
    }
    sums
}
