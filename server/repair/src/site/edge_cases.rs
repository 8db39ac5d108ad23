//! The unusual values that a guard or a further clause could ask for at a statement, and how likely each is to matter.

use std::collections::HashSet;

use redgreen_core::Value;
use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom, Truth};

use super::Site;
use super::types::Type;
use crate::expr::Expr;
use crate::text::{is_capitalised, is_short_line};
use crate::usage::callee_text;

const MOST_USED_VALUES: usize = 12;
const MOST_OTHER_VARIABLES: usize = 8;
const LONGEST_SUBJECT: usize = 60;

// The weight of what is asked about.
const USED_PATH: f64 = 1.0;
const USED_LOOKUP: f64 = 0.4;
const OTHER_VARIABLE: f64 = 0.25;

// The weight of each question.
const NULL_IF_DEREFERENCED: f64 = 0.8;
const NULL: f64 = 0.5;
const NULL_IF_MADE_HERE: f64 = 0.05;
const FALSY: f64 = 0.45;
const FALSY_NUMBER: f64 = 0.15;
const EMPTY: f64 = 0.5;
const ZERO: f64 = 0.25;
const SIGN: f64 = 0.2;
const ABSENT: f64 = 0.6;

// How much an error favours a question: the question first, then the error.
const NULL_ON_NULL: f64 = 8.0;
const FALSY_ON_NULL: f64 = 4.0;
const EMPTY_ON_INDEX: f64 = 5.0;
const EMPTY_DIVISOR_ON_ZERO: f64 = 8.0;
const ZERO_DIVISOR_ON_ZERO: f64 = 12.0;
const ZERO_ON_ENDLESS: f64 = 4.0;
const SIGN_ON_ENDLESS: f64 = 3.0;
const SIGN_ON_INDEX: f64 = 2.0;
const SIGN_ON_NOT_RAISED: f64 = 4.0;
const ABSENT_ON_INDEX: f64 = 8.0;
const ABSENT_ON_KEY: f64 = 10.0;

/// A guard that no visit of the failing run would trip is of little use, but only a few were recorded.
const SEEN_FACTOR: f64 = 4.0;
const NEVER_SEEN_FACTOR: f64 = 0.06;

/// How empty values are printed: whole, and at the end of a class's name.
const EMPTY_TEXTS: [&str; 6] = ["''", "\"\"", "[]", "{}", "()", "b''"];
const EMPTY_ENDINGS: [&str; 3] = ["()", "([])", "(0) {}"];

/// A condition that picks out an unusual value.
pub struct EdgeCase<'a> {
    pub question: Question,
    /// The value that it asks about.
    pub subject: Expr,
    pub ty: Type<'a>,
    /// Where the statement uses that value, if it does.
    pub used_at: Option<Node<'a>>,
    pub holds: Expr,
    pub fails: Expr,
    pub weight: f64,
}

/// A value that questions are asked about.
struct Subject<'a> {
    expr: Expr,
    ty: Type<'a>,
    used_at: Option<Node<'a>>,
    weight: f64,
}

impl<'a> Site<'a> {
    /// Those of the values that the statement uses and of the function's variables, likeliest first.
    pub fn edge_cases(&self) -> &[EdgeCase<'a>] {
        self.edge_cases.get_or_init(|| self.find_edge_cases())
    }

    fn find_edge_cases(&self) -> Vec<EdgeCase<'a>> {
        let mut cases = Vec::new();
        let used = self.values.iter().copied().filter(|node| is_looked_up(*node) && self.can_ask_early(*node));
        for node in used.filter(|node| is_data(*node)).take(MOST_USED_VALUES) {
            let weight = if node.is_path() { USED_PATH } else { USED_LOOKUP };
            self.ask(
                &Subject { expr: Expr::of(node), ty: self.type_of(node), used_at: Some(node), weight },
                &mut cases,
            );
            if let Some(key) = key_into(node).filter(|key| self.can_ask_early(*key)) {
                self.ask_for_key(node, key, &mut cases);
            }
        }
        let others = self.terms_at(self.statement).filter(|term| term.is_local && !self.uses(term.text()));
        for term in others.take(MOST_OTHER_VARIABLES) {
            let subject = Subject { expr: term.expr.clone(), ty: term.ty, used_at: None, weight: OTHER_VARIABLE };
            self.ask(&subject, &mut cases);
        }
        cases.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let mut seen = HashSet::new();
        cases.retain(|case| seen.insert(case.holds.text.clone()));
        cases
    }

    /// Whether a short condition before the statement can have this part of it.
    fn can_ask_early(&self, node: Node<'a>) -> bool {
        is_short_line(node.text(), LONGEST_SUBJECT) && self.can_borrow(node)
    }

    fn ask(&self, subject: &Subject<'a>, cases: &mut Vec<EdgeCase<'a>>) {
        for &(question, holds, fails) in self.idioms.questions {
            if question == Question::Absent {
                continue;
            }
            let hole = self.form(holds).holes[0];
            let weight = subject.weight
                * self.prior(question, subject)
                * self.evidence(question, &subject.expr.text)
                * self.fills(subject.ty, hole);
            if weight > 0.0 {
                let holes = [(hole, subject.expr.clone())];
                cases.push(EdgeCase {
                    question,
                    subject: subject.expr.clone(),
                    ty: subject.ty,
                    used_at: subject.used_at,
                    holds: self.fill(self.form(holds), &holes),
                    fails: self.fill(self.form(fails), &holes),
                    weight,
                });
            }
        }
    }

    /// How likely a question is to be missing, by the code and the error alone.
    fn prior(&self, question: Question, subject: &Subject<'a>) -> f64 {
        let failure = &self.failure;
        let is_dereferenced = subject.used_at.is_some_and(|node| node.role() == Role::Object);
        let is_divisor = subject.used_at.is_some_and(is_in_divisor);
        let mut empty_boost = failure.boost(Symptom::Index, EMPTY_ON_INDEX);
        if is_divisor {
            empty_boost *= failure.boost(Symptom::Zero, EMPTY_DIVISOR_ON_ZERO);
        }
        let null_boost = failure.boost(Symptom::Null, NULL_ON_NULL);
        match question {
            Question::Null if self.is_made_here(&subject.expr.text) => NULL_IF_MADE_HERE * null_boost,
            Question::Null if is_dereferenced => NULL_IF_DEREFERENCED * null_boost,
            Question::Null => NULL * null_boost,
            Question::Falsy if subject.ty.is_number() => FALSY_NUMBER,
            Question::Falsy => FALSY * empty_boost.max(failure.boost(Symptom::Null, FALSY_ON_NULL)),
            Question::Empty => EMPTY * empty_boost,
            Question::Zero if is_divisor => failure.boost(Symptom::Zero, ZERO_DIVISOR_ON_ZERO),
            Question::Zero => ZERO * failure.boost(Symptom::Endless, ZERO_ON_ENDLESS),
            Question::Negative | Question::NotPositive | Question::Absent => {
                SIGN * failure.boost(Symptom::Endless, SIGN_ON_ENDLESS)
                    * failure.boost(Symptom::Index, SIGN_ON_INDEX)
                    * failure.boost(Symptom::NotRaised, SIGN_ON_NOT_RAISED)
            }
        }
    }

    /// Whether a variable is set to a new value of a standard type, which cannot be null.
    fn is_made_here(&self, variable: &str) -> bool {
        let Some(binder) = self.visible.get(variable).and_then(|name| name.binder()) else { return false };
        let Some(value) = binder.parts().last() else { return false };
        matches!(binder.kind(), Kind::Assign | Kind::Declarator)
            && !value.is_path()
            && !matches!(self.type_of(value).sort, Sort::Unknown | Sort::Null | Sort::Object)
    }

    /// What the recorded values of a path say for a question.
    fn evidence(&self, question: Question, path: &str) -> f64 {
        match self.recorded(path).filter_map(|value| self.answer(question, value)).max() {
            Some(true) => SEEN_FACTOR,
            Some(false) => NEVER_SEEN_FACTOR,
            None => 1.0,
        }
    }

    fn ask_for_key(&self, container: Node<'a>, key: Node<'a>, cases: &mut Vec<EdgeCase<'a>>) {
        if key.text().starts_with('-') {
            return;
        }
        let ty = self.type_of(container);
        let boost =
            self.failure.boost(Symptom::Index, ABSENT_ON_INDEX).max(self.failure.boost(Symptom::Key, ABSENT_ON_KEY));
        let filling = |hole: char| if matches!(hole, 'A' | 'I') { key } else { container };
        for &(question, holds, fails) in self.idioms.questions {
            if question != Question::Absent {
                continue;
            }
            let letters = &self.form(holds).holes;
            // Whether a list has an element says nothing about its index.
            if ty.sort == Sort::List && container.is_in(Kind::Index) && letters.contains(&'A') {
                continue;
            }
            let fit: f64 = letters.iter().map(|&hole| self.fills(self.type_of(filling(hole)), hole)).product();
            let weight = ABSENT * boost * fit;
            if weight > 0.0 {
                let holes: Vec<(char, Expr)> = letters.iter().map(|&hole| (hole, Expr::of(filling(hole)))).collect();
                cases.push(EdgeCase {
                    question,
                    subject: Expr::of(container),
                    ty,
                    used_at: Some(container),
                    holds: self.fill(self.form(holds), &holes),
                    fails: self.fill(self.form(fails), &holes),
                    weight,
                });
            }
        }
    }

    /// Whether a recorded value is such a case, if its text shows that.
    pub(super) fn answer(&self, question: Question, value: &Value) -> Option<bool> {
        let text = value.text.as_str();
        let number = text.parse::<f64>().ok();
        let is_empty = EMPTY_TEXTS.contains(&text) || EMPTY_ENDINGS.iter().any(|ending| text.ends_with(ending));
        match question {
            Question::Null => Some(self.is_null(value)),
            Question::Empty => Some(is_empty || text.is_empty()),
            Question::Falsy => {
                let is_false_if_empty = self.rules.truth == Truth::EmptyValuesAreFalse || text.starts_with(['\'', '"']);
                let is_false = number == Some(0.0) || text == self.idioms.booleans[0];
                Some(self.is_null(value) || (is_empty && is_false_if_empty) || is_false)
            }
            Question::Zero => number.map(|number| number == 0.0),
            Question::Negative => number.map(|number| number < 0.0),
            Question::NotPositive => number.map(|number| number <= 0.0),
            Question::Absent => None,
        }
    }
}

/// Whether it only fetches a value: `a.b`, `a[b]` or `a.get(b)`.
fn is_looked_up(node: Node) -> bool {
    node.is_path() || node.is(Kind::Index) || callee_text(node) == "get"
}

/// Whether it can differ from call to call, unlike a receiver, a module, a class or a constant.
fn is_data(node: Node) -> bool {
    !node.is_receiver() && !is_capitalised(node.text()) && node.root().declaration().is_none_or(Node::is_variable)
}

fn is_in_divisor(node: Node) -> bool {
    node.ancestors().take(3).chain([node]).any(|part| {
        part.role() == Role::Right && part.parent().is_some_and(|up| matches!(up.op(), "/" | "//" | "%" | "/="))
    })
}

/// The `k` of `container[k]` or of `container.get(k)`.
fn key_into(container: Node) -> Option<Node> {
    if container.role() != Role::Object {
        return None;
    }
    let access = container.parent()?;
    let key = if access.is(Kind::Index) {
        access.child(Role::Index)
    } else if access.role() == Role::Callee {
        access.parent()?.arguments().first().copied()
    } else {
        None
    };
    key.filter(|key| key.kind().is_expression())
}
