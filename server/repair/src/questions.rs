//! The conditions that a guard or a further clause could ask at a statement, and how likely each is.

use redgreen_core::Value;
use redgreen_syntax::{Kind, Node, Question, Role, Sort, Symptom};

use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested};
use crate::form::Form;
use crate::offers::tally;
use crate::site::Site;
use crate::terms::Term;
use crate::types::Type;

/// A condition that picks out an unusual case.
pub struct Case<'a> {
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

/// A condition, its opposite, and how likely it is to matter here.
pub struct Condition {
    pub holds: Expr,
    pub fails: Expr,
    pub weight: f64,
}

impl<'a> Site<'a> {
    pub fn form(&self, text: &'static str) -> &'static Form {
        Form::of(self.language, text)
    }

    /// The opposite of a condition, as a person would write it.
    pub fn negate(&self, condition: Node<'a>) -> Expr {
        const OPPOSITES: &[(&str, &str)] =
            &[("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("is", "is not"), ("in", "not in")];
        let condition = condition.bare();
        let operand = |role| condition.child(role).map(Expr::of);
        let opposite = OPPOSITES.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|row| row.0 == condition.op());
        match (operand(Role::Operand), operand(Role::Left), opposite, operand(Role::Right)) {
            (Some(inner), ..) if is_negation(condition) => inner,
            (_, Some(left), Some((_, new)), Some(right))
                if self.has_operator(condition.op()) && self.has_operator(new) && condition.parts().count() == 2 =>
            {
                Expr::binary(self.language, &left, new, &right)
            }
            _ => self.not(Expr::of(condition)),
        }
    }

    pub fn not(&self, condition: Expr) -> Expr {
        self.form(self.idioms.not).fill(self.layout.quote, &[('A', condition)])
    }

    pub fn has_operator(&self, operator: &str) -> bool {
        self.idioms.precedence.iter().any(|level| level.contains(&operator))
    }

    /// The unusual cases of the values that the statement uses and of the function's variables, likeliest first.
    pub fn cases(&self) -> &[Case<'a>] {
        self.cases.get_or_init(|| {
            let mut cases = Vec::new();
            let is_early = |node: &Node<'a>| {
                self.can_borrow(*node) && node.text().len() < 60 && !node.text().contains(['\n', '\r'])
            };
            let is_lookup = |node: &Node| {
                node.is_path() || node.is(Kind::Index) || node.callee_name().is_some_and(|it| it.text() == "get")
            };
            let used =
                self.values.iter().copied().filter(is_lookup).filter(is_early).filter(|node| !node.is_receiver());
            for node in used
                .filter(|node| {
                    node.root().declaration().is_none_or(|it| it.is_variable())
                        && !node.text().starts_with(char::is_uppercase)
                })
                .take(12)
            {
                self.ask(
                    &Expr::of(node),
                    self.type_of(node),
                    Some(node),
                    if node.is_path() { 1.0 } else { 0.4 },
                    &mut cases,
                );
                if let Some(key) = key_into(node).filter(is_early) {
                    self.ask_for_key(node, key, &mut cases);
                }
            }
            let is_unused_here = |text: &str| !self.values.iter().any(|node| node.text() == text);
            for term in
                self.terms_at(self.statement).filter(|term| term.is_local && is_unused_here(term.text())).take(8)
            {
                self.ask(&term.expr, term.ty, None, 0.25, &mut cases);
            }
            cases.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let mut seen = std::collections::HashSet::new();
            cases.retain(|case| seen.insert(case.holds.text.clone()));
            cases
        })
    }

    fn ask(&self, subject: &Expr, ty: Type<'a>, used_at: Option<Node<'a>>, weight: f64, cases: &mut Vec<Case<'a>>) {
        let is_opened = used_at.is_some_and(|node| node.role() == Role::Object);
        let is_divisor = used_at.into_iter().flat_map(|node| node.ancestors().take(3).chain([node])).any(|node| {
            node.role() == Role::Right && node.parent().is_some_and(|up| matches!(up.op(), "/" | "//" | "%" | "/="))
        });
        let binder = self.visible.get(subject.text.as_str()).and_then(|name| name.binder());
        let value =
            binder.filter(|it| matches!(it.kind(), Kind::Assign | Kind::Declarator)).and_then(|it| it.parts().last());
        let is_made_here = value.is_some_and(|it| {
            !it.is_path() && !matches!(self.type_of(it).sort, Sort::Unknown | Sort::Null | Sort::Object)
        });
        let favours = |symptom, factor| self.failure.favours(symptom, factor);
        for &(question, holds, fails) in self.idioms.questions.iter().filter(|row| row.0 != Question::Absent) {
            let (holds, fails) = (self.form(holds), self.form(fails));
            let empty = favours(Symptom::Index, 5.0) * if is_divisor { favours(Symptom::Zero, 8.0) } else { 1.0 };
            let prior = match question {
                Question::Null if is_made_here => 0.05 * favours(Symptom::Null, 8.0),
                Question::Null => favours(Symptom::Null, 8.0) * if is_opened { 0.8 } else { 0.5 },
                Question::Falsy if ty.is_number() => 0.15,
                Question::Falsy => 0.45 * empty.max(favours(Symptom::Null, 4.0)),
                Question::Empty => 0.5 * empty,
                Question::Zero if is_divisor => favours(Symptom::Zero, 12.0),
                Question::Zero => 0.25 * favours(Symptom::Endless, 4.0),
                _ => {
                    0.2 * favours(Symptom::Endless, 3.0)
                        * favours(Symptom::Index, 2.0)
                        * favours(Symptom::NotRaised, 4.0)
                }
            };
            let answers: Vec<bool> =
                self.recorded(&subject.text).filter_map(|value| self.answer(question, value)).collect();
            // A guard that no visit of the failing run would trip is of little use, but only a few were recorded.
            let evidence = if answers.is_empty() {
                1.0
            } else if answers.contains(&true) {
                4.0
            } else {
                0.06
            };
            let hole = holds.holes[0];
            let weight = weight * prior * evidence * ty.fills(hole, self.typed);
            if weight > 0.0 {
                let [holds, fails] =
                    [holds, fails].map(|form| form.fill(self.layout.quote, &[(hole, subject.clone())]));
                cases.push(Case { question, subject: subject.clone(), ty, used_at, holds, fails, weight });
            }
        }
    }

    fn ask_for_key(&self, container: Node<'a>, key: Node<'a>, cases: &mut Vec<Case<'a>>) {
        let (ty, key_type) = (self.type_of(container), self.type_of(key));
        let boost = self.failure.favours(Symptom::Index, 8.0).max(self.failure.favours(Symptom::Key, 10.0));
        for &(question, holds, fails) in self.idioms.questions.iter().filter(|row| row.0 == Question::Absent) {
            let forms = [self.form(holds), self.form(fails)];
            let is_key = |hole: &char| "AI".contains(*hole);
            let fit = |hole: &char| if is_key(hole) { key_type } else { ty }.fills(*hole, self.typed);
            // Whether a list has an element says nothing about its index.
            let is_idle = ty.sort == Sort::List && container.is_in(Kind::Index) && forms[0].holes.contains(&'A');
            let weight = 0.6 * boost * forms[0].holes.iter().map(fit).product::<f64>();
            if weight > 0.0 && !is_idle && !key.text().starts_with('-') {
                let holes: Vec<_> = forms[0]
                    .holes
                    .iter()
                    .map(|hole| (*hole, Expr::of(if is_key(hole) { key } else { container })))
                    .collect();
                let [holds, fails] = forms.map(|form| form.fill(self.layout.quote, &holes));
                cases.push(Case {
                    question,
                    subject: Expr::of(container),
                    ty,
                    used_at: Some(container),
                    holds,
                    fails,
                    weight,
                });
            }
        }
    }

    /// Whether a recorded value is such a case, if its text shows that.
    pub fn answer(&self, question: Question, value: &Value) -> Option<bool> {
        let number = value.text.parse::<f64>().ok();
        let is_empty = ["''", "\"\"", "[]", "{}", "()", "b''"].contains(&value.text.as_str())
            || ["()", "([])", "(0) {}"].iter().any(|end| value.text.ends_with(end));
        match question {
            Question::Null => Some(self.is_null(value)),
            Question::Empty => Some(is_empty || value.text.is_empty()),
            Question::Falsy => {
                let counts_as_false = is_empty && (!self.language.rules.braces || value.text.starts_with(['\'', '"']));
                Some(
                    self.is_null(value)
                        || counts_as_false
                        || number == Some(0.0)
                        || value.text == self.idioms.booleans[0],
                )
            }
            Question::Zero => number.map(|it| it == 0.0),
            Question::Negative => number.map(|it| it < 0.0),
            Question::NotPositive => number.map(|it| it <= 0.0),
            Question::Absent => None,
        }
    }

    /// What else could be asked here: the conditions of sibling code, flags, and how two variables compare.
    pub fn other_conditions(&self) -> &[Condition] {
        self.conditions.get_or_init(|| {
            let is_clause = |node: &Node| {
                let is_whole = !node.is(Kind::Paren) && !is_logic(node.op()) && !node.parent().is_some_and(is_negation);
                node.kind().is_expression()
                    && !node.kind().is_literal()
                    && is_whole
                    && (is_comparison(node.op()) || is_tested(*node))
            };
            let is_short = |node: &Node| node.text().len() < 70 && !node.text().contains(['\n', '\r']);
            let clauses = self.nearby.iter().copied().filter(is_clause).filter(is_short);
            let mut all = Vec::new();
            let mut add = |holds: Expr, fails: Expr, weight| all.push((holds.text.clone(), (holds, fails), weight));
            for model in clauses.filter(|node| !self.statement_owns(*node)).flat_map(|node| self.adapt(node, &[])) {
                let (own, opposite) = (Expr::of(model.code), self.negate(model.code));
                let relevance = if model.weight < 1.0 { model.weight } else { self.relevance(model.code) };
                let [holds, fails] = [own, opposite].map(|it| it.respelled(model.rename(&it.text)));
                add(holds, fails, self.closeness(model.code) * relevance);
            }
            let terms: Vec<_> = self.terms_at(self.statement).collect();
            for term in terms.iter().filter(|it| it.ty.sort == Sort::Boolean || (it.is_unused() && !self.typed)) {
                let weight = term.weight * if term.is_unused() { 3.0 } else { 0.7 };
                add(term.expr.clone(), self.not(term.expr.clone()), weight);
                add(self.not(term.expr.clone()), term.expr.clone(), 0.6 * weight);
            }
            let is_used = |text: &str| self.values.iter().any(|it| it.text() == text);
            for (at, one) in terms.iter().enumerate().take(8).filter(|it| it.1.is_local) {
                let is_peer = |other: &&&Term| {
                    other.ty.is_known()
                        && other.ty.sort == one.ty.sort
                        && (is_used(one.text()) || is_used(other.text()))
                };
                for other in terms.iter().skip(at + 1).filter(is_peer).take(4) {
                    let compare = |operator| Expr::binary(self.language, &one.expr, operator, &other.expr);
                    let weight = 0.03 * other.weight * one.spelling.pull(&other.spelling);
                    if one.ty.is_primitive() || !self.typed {
                        add(compare(self.idioms.equal), compare(self.idioms.unequal), weight);
                    }
                    for (holds, fails) in
                        [(">", "<="), ("<", ">="), (">=", "<")].into_iter().filter(|_| one.ty.is_number())
                    {
                        add(compare(holds), compare(fails), 0.8 * weight);
                    }
                }
            }
            for node in self.values.iter().filter(|it| it.is_path() && self.can_borrow(**it)) {
                let holds = self.type_test(node.text()).map(|it| it.0);
                holds
                    .into_iter()
                    .for_each(|it| add(it.clone(), self.not(it), 0.08 * self.failure.favours(Symptom::Type, 4.0)));
            }
            crate::contrast::conditions(self).into_iter().for_each(|it| add(it.holds, it.fails, it.weight));
            let mut all = tally(all);
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            all.into_iter().take(24).map(|((holds, fails), weight)| Condition { holds, fails, weight }).collect()
        })
    }

    /// The condition that a path has the type that was recorded for it, and the forms that convert that type.
    pub fn type_test(&self, path: &str) -> Option<(Expr, &'static [&'static str])> {
        let value = self.recorded(path).last()?;
        let &(_, test, conversions) = self.idioms.coercions.iter().find(|row| row.0 == value.type_name)?;
        Some((self.form(test).fill(self.layout.quote, &[('A', Expr::atom(path))]), conversions))
    }

    /// More for code that is about the same variables as the statement.
    pub fn relevance(&self, code: Node) -> f64 {
        let is_shared = |node: Node| {
            node.is_path() && !node.is_receiver() && self.nodes.iter().any(|own| own.text() == node.text())
        };
        if code.walk().any(is_shared) { 1.0 } else { 0.4 }
    }
}

/// The `k` of `container[k]` or of `container.get(k)`.
fn key_into(container: Node) -> Option<Node> {
    let access = container.parent().filter(|_| container.role() == Role::Object)?;
    let key = match access.kind() {
        Kind::Index => access.child(Role::Index),
        _ => access.parent().filter(|_| access.role() == Role::Callee)?.arguments().first().copied(),
    };
    key.filter(|key| key.kind().is_expression())
}
