//! The statements by which the code could leave its function or its loop early.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use super::Site;
use crate::layout::lines_of;
use crate::text::lists;
use crate::weights::{Tally, sort_heaviest_first};

const MOST_EXITS: usize = 10;
const MOST_RETURNED_VARIABLES: usize = 6;
const LONGEST_BORROWED: usize = 160;
/// The methods that answer `NotImplemented` when they cannot tell.
const COMPARISON_METHODS: &str = "__eq__ __ne__ __lt__ __le__ __gt__ __ge__";

// The weight of each way to leave.
const BARE_RETURN: f64 = 1.0;
const RETURN_ONE: f64 = 0.15;
const RETURN_TRUE: f64 = 0.5;
const RETURN_DEFAULT: f64 = 2.0;
const RETURN_VARIABLE: f64 = 0.06;
const RETURN_NOT_IMPLEMENTED: f64 = 3.0;
const CONTINUE: f64 = 1.5;
const BREAK: f64 = 0.5;
const BORROWED_RETURN: f64 = 0.4;
const BORROWED_RAISE: f64 = 0.25;
// Where the test expects an error.
const WANTED_RAISE_OF_FUNCTION: f64 = 6.0;
const WANTED_RAISE_OF_FILE: f64 = 3.0;
const RAISE_OF_NAMED_ERROR: f64 = 5.0;
const RAISE_OF_USUAL_ERROR: f64 = 1.0;

/// A statement that leaves the function or the loop.
#[derive(Clone)]
pub struct Exit {
    pub lines: Vec<String>,
    pub raises: bool,
}

impl<'a> Site<'a> {
    /// The ways to leave from here, with weights that add up to about 1.
    pub fn exits(&self) -> Vec<(Exit, f64)> {
        let Some(function) = self.function else { return Vec::new() };
        let mut found = Vec::new();
        for (code, weight) in self.new_jumps(function) {
            found.push((Exit { lines: self.layout.simple(&code), raises: false }, weight));
        }
        found.extend(self.borrowed_exits(function));
        found.extend(self.new_raises());

        let mut tally = Tally::new();
        for (exit, weight) in found {
            if weight > 0.0 {
                tally.add_by(exit.lines.clone(), exit, weight);
            }
        }
        let mut exits = tally.into_options();
        let total: f64 = exits.iter().map(|(_, weight)| weight).sum();
        for (_, weight) in &mut exits {
            *weight /= total;
        }
        sort_heaviest_first(&mut exits);
        exits.truncate(MOST_EXITS);
        exits
    }

    /// `return` with each value that suits the function, `continue` and `break`.
    fn new_jumps(&self, function: Node<'a>) -> Vec<(String, f64)> {
        let mut all = Vec::new();
        let result = self.result_of(function);
        if result.sort == Sort::Void {
            all.push(("return".to_owned(), BARE_RETURN));
        } else {
            for (value, weight) in self.empty_values_or_null(result) {
                all.push((format!("return {}", value.text), weight));
            }
            if result.is_number() {
                all.push(("return 1".to_owned(), RETURN_ONE));
                all.push(("return -1".to_owned(), RETURN_ONE));
            } else if result.sort == Sort::Boolean {
                all.push((format!("return {}", self.idioms.booleans[1]), RETURN_TRUE));
            }
            for term in self.terms_at(self.statement).filter(|term| term.is_local).take(MOST_RETURNED_VARIABLES) {
                let prior = if term.name.contains("default") { RETURN_DEFAULT } else { RETURN_VARIABLE };
                all.push((format!("return {}", term.text()), self.fit(term.ty, result) * prior));
            }
        }
        if function.name().is_some_and(|name| lists(COMPARISON_METHODS, name)) {
            all.push(("return NotImplemented".to_owned(), RETURN_NOT_IMPLEMENTED));
        }
        if self.enclosing_loop().is_some() {
            all.push(("continue".to_owned(), CONTINUE));
            all.push(("break".to_owned(), BREAK));
        }
        all
    }

    /// The function's other exits, and a `raise` from elsewhere of just the error that the test expects.
    fn borrowed_exits(&self, function: Node<'a>) -> Vec<(Exit, f64)> {
        let mut all = Vec::new();
        for &exit in self.nearby.iter().filter(|node| node.is(Kind::Raise) || node.is(Kind::Return)) {
            let raises = exit.is(Kind::Raise);
            let is_own = function.holds(exit);
            // A message that was written for another function would mislead.
            let is_apt = is_own || (raises && self.raises_expected_error(exit));
            let has_value = exit.first_part().is_some() && exit.child(Role::Left).is_none();
            if !is_apt || !has_value || exit == self.statement {
                continue;
            }
            if exit.text().len() >= LONGEST_BORROWED || !self.can_borrow(exit) {
                continue;
            }
            let weight = if !raises {
                BORROWED_RETURN
            } else if !self.wants_an_error() {
                BORROWED_RAISE
            } else if is_own {
                WANTED_RAISE_OF_FUNCTION
            } else {
                WANTED_RAISE_OF_FILE * self.closeness(exit)
            };
            let lines = lines_of(exit).unwrap_or_else(|| self.layout.simple(exit.text()));
            all.push((Exit { lines, raises }, weight));
        }
        all
    }

    /// A `raise` of each error that the failure or the test names, and of the one for a bad argument.
    fn new_raises(&self) -> Vec<(Exit, f64)> {
        let mut all = Vec::new();
        let never_raised = self.failure.named().filter(|name| !self.failure.raised().any(|raised| raised == *name));
        for name in never_raised.chain(self.facts.expected_error_type()).filter(|name| self.knows(name)) {
            all.push((self.raise(name), RAISE_OF_NAMED_ERROR));
        }
        if self.wants_an_error()
            && let Some(usual) = self.idioms.errors.split(' ').next()
        {
            all.push((self.raise(usual), RAISE_OF_USUAL_ERROR));
        }
        all
    }

    fn raise(&self, error_type: &str) -> Exit {
        let words = self.facts.expected_error.and_then(|error| error.message.as_deref()).unwrap_or("invalid argument");
        let code = self.idioms.raise.replace("{type}", error_type).replace("{message}", &self.layout.string(words));
        Exit { lines: self.layout.simple(&code), raises: true }
    }

    fn wants_an_error(&self) -> bool {
        self.failure.shows(Symptom::NotRaised) || self.facts.expected_error.is_some()
    }

    /// By its words, or else by a type of the project's own.
    fn raises_expected_error(&self, raise: Node) -> bool {
        let Some(expected) = self.facts.expected_error else { return false };
        match (&expected.message, &expected.kind) {
            (Some(words), _) => raise.text().contains(words),
            (None, Some(kind)) => !lists(self.idioms.errors, kind) && raise.tokens().any(|token| token == kind),
            (None, None) => false,
        }
    }
}
