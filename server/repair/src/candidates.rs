//! Where operators put their changes, each with the rate at which the mistake that it undoes is made.
//!
//! A rate of 1 is that of the commonest mistakes at one place, such as a wrong variable. All the rates of a statement
//! are later scaled into likelihoods.

use redgreen_core::Edit;
use redgreen_syntax::Node;

use crate::expr::{Expr, replace};
use crate::text::code;
use crate::weights::sort_heaviest_first;

/// Rarer changes are not worth a trial.
pub const LOWEST_RATE: f64 = 0.001;
/// The rate of a change that could work, but is too rare for a trial. Unlike 0, it does not count as pruned.
pub const NEGLIGIBLE_RATE: f64 = 0.0001;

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
            "idiom" | "sibling" | "wrapping" | "null-safety" | "insertion" | "formula" | "order" => Addition::Code,
            _ => Addition::Nothing,
        }
    }
}

/// Edits of one file, with their description.
pub struct Change {
    pub edits: Vec<Edit>,
    pub title: String,
    /// It only deletes behaviour, makes a condition constant or swallows an error.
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

    /// An edit that makes `node` read as `new`.
    pub fn using(node: Node, edit: Edit, new: &str) -> Change {
        Change::new([edit], use_instead(new, node.text())).of(node)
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

/// The title of a replacement.
pub fn use_instead(new: &str, old: &str) -> String {
    format!("Use {} instead of {}", code(new), code(old))
}

pub struct RatedChange {
    pub operator: &'static str,
    pub rate: f64,
    pub change: Change,
}

/// The changes that the operators have made for one line so far.
#[derive(Default)]
pub struct Candidates {
    /// The operator that is running.
    pub operator: &'static str,
    pub all: Vec<RatedChange>,
    /// How many changes were ruled out.
    pub pruned: u64,
}

impl Candidates {
    /// A rate of 0 says that the change cannot work, and counts it as pruned. The change is written only if it is
    /// worth a trial, and is `None` if it cannot be written.
    pub fn add(&mut self, rate: f64, change: impl FnOnce() -> Option<Change>) {
        if rate == 0.0 {
            self.pruned += 1;
        }
        if rate >= LOWEST_RATE
            && let Some(mut change) = change()
        {
            change.adds = change.adds.max(Addition::by(self.operator));
            self.all.push(RatedChange { operator: self.operator, rate, change });
        }
    }

    /// Shares a rate among alternatives by their weights, and adds the `most` best. Weights that add up to less than 1
    /// leave the rest to alternatives that nobody thought of.
    pub fn share<T>(
        &mut self,
        rate: f64,
        most: usize,
        options: impl IntoIterator<Item = (T, f64)>,
        change: impl Fn(T) -> Option<Change>,
    ) {
        let mut options: Vec<(T, f64)> = options.into_iter().collect();
        let total = options.iter().map(|(_, weight)| weight).sum::<f64>().max(1.0);
        self.pruned += options.iter().filter(|(_, weight)| *weight == 0.0).count() as u64;
        options.retain(|(_, weight)| *weight > 0.0);
        sort_heaviest_first(&mut options);
        for (option, weight) in options.into_iter().take(most) {
            self.add(rate * weight / total, || change(option));
        }
    }
}
