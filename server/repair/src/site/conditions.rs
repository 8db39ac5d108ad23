//! The conditions, other than edge cases, that could be asked at a statement, and the opposite of a condition.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom, Truth};

use super::terms::Term;
use super::{Site, contrast};
use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested, operands};
use crate::text::is_short_line;
use crate::weights::{Tally, sort_heaviest_first};

const MOST_CONDITIONS: usize = 24;
const LONGEST_CONDITION: usize = 70;
/// How many terms are compared with others, and with how many each.
const MOST_COMPARED: usize = 8;
const MOST_PEERS: usize = 4;

// The weight of each kind of condition.
const UNUSED_FLAG: f64 = 3.0;
const USED_FLAG: f64 = 0.7;
const NEGATED_FLAG_SHARE: f64 = 0.6;
const EQUALITY: f64 = 0.03;
const ORDERING_SHARE: f64 = 0.8;
const TYPE_TEST: f64 = 0.08;
const TYPE_ERROR_BOOST: f64 = 4.0;

const OPPOSITES: [(&str, &str); 6] =
    [("==", "!="), ("===", "!=="), ("<", ">="), (">", "<="), ("is", "is not"), ("in", "not in")];
const ORDERINGS: [(&str, &str); 3] = [(">", "<="), ("<", ">="), (">=", "<")];

/// A condition, its opposite, and how likely it is to matter here.
pub struct Condition {
    pub holds: Expr,
    pub fails: Expr,
    pub weight: f64,
}

impl<'a> Site<'a> {
    /// The opposite of a condition, as a person would write it.
    pub fn negate(&self, condition: Node<'a>) -> Expr {
        let condition = condition.bare();
        if is_negation(condition)
            && let Some(inner) = condition.child(Role::Operand)
        {
            return Expr::of(inner);
        }
        if let Some((left, right)) = operands(condition)
            && let Some(opposite) = opposite_of(condition.op())
            && self.has_operator(condition.op())
            && self.has_operator(opposite)
            && condition.parts().count() == 2
        {
            return self.binary(&Expr::of(left), opposite, &Expr::of(right));
        }
        self.not(Expr::of(condition))
    }

    pub fn not(&self, condition: Expr) -> Expr {
        self.fill(self.form(self.idioms.not), &[('A', condition)])
    }

    /// The conditions of sibling code, flags, how two variables compare, and what sets the failing run apart.
    pub fn other_conditions(&self) -> &[Condition] {
        self.conditions.get_or_init(|| self.find_conditions())
    }

    fn find_conditions(&self) -> Vec<Condition> {
        let found = [
            self.sibling_conditions(),
            self.flags(),
            self.comparisons(),
            self.type_tests(),
            contrast::conditions(self),
        ];
        let mut tally = Tally::new();
        for Condition { holds, fails, weight } in found.into_iter().flatten() {
            tally.add_by(holds.text.clone(), (holds, fails), weight);
        }
        let mut options = tally.into_options();
        sort_heaviest_first(&mut options);
        options.truncate(MOST_CONDITIONS);
        options.into_iter().map(|((holds, fails), weight)| Condition { holds, fails, weight }).collect()
    }

    fn sibling_conditions(&self) -> Vec<Condition> {
        let mut all = Vec::new();
        for &node in &self.nearby {
            if !is_single_clause(node) || !is_short_line(node.text(), LONGEST_CONDITION) || self.statement_owns(node) {
                continue;
            }
            for adapted in self.adapt(node, &[]) {
                let [holds, fails] =
                    [Expr::of(node), self.negate(node)].map(|expr| expr.respelled(adapted.rename(&expr.text)));
                all.push(Condition { holds, fails, weight: self.closeness(node) * self.relevance_of(&adapted) });
            }
        }
        all
    }

    /// The variables that can be a condition on their own.
    fn flags(&self) -> Vec<Condition> {
        let mut all = Vec::new();
        for term in self.terms_at(self.statement) {
            if term.ty.sort == Sort::Boolean || (term.is_unused() && self.rules.truth != Truth::BooleanOnly) {
                let weight = term.weight * if term.is_unused() { UNUSED_FLAG } else { USED_FLAG };
                let negated = self.not(term.expr.clone());
                all.push(Condition { holds: term.expr.clone(), fails: negated.clone(), weight });
                all.push(Condition { holds: negated, fails: term.expr.clone(), weight: NEGATED_FLAG_SHARE * weight });
            }
        }
        all
    }

    /// How two values of one sort compare, of which the statement uses at least one.
    fn comparisons(&self) -> Vec<Condition> {
        let terms: Vec<&Term> = self.terms_at(self.statement).collect();
        let mut all = Vec::new();
        for (at, one) in terms.iter().enumerate().take(MOST_COMPARED) {
            if !one.is_local || !one.ty.is_known() {
                continue;
            }
            let peers = terms[at + 1..]
                .iter()
                .filter(|other| other.ty.sort == one.ty.sort && (self.uses(one.text()) || self.uses(other.text())));
            for other in peers.take(MOST_PEERS) {
                let compare = |operator| self.binary(&one.expr, operator, &other.expr);
                let weight = EQUALITY * other.weight * one.spelling.affinity(&other.spelling);
                if one.ty.is_primitive() || !self.is_statically_typed() {
                    all.push(Condition {
                        holds: compare(self.idioms.equal),
                        fails: compare(self.idioms.unequal),
                        weight,
                    });
                }
                if one.ty.is_number() {
                    for (holds, fails) in ORDERINGS {
                        let weight = ORDERING_SHARE * weight;
                        all.push(Condition { holds: compare(holds), fails: compare(fails), weight });
                    }
                }
            }
        }
        all
    }

    fn type_tests(&self) -> Vec<Condition> {
        let weight = TYPE_TEST * self.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
        let mut all = Vec::new();
        for &node in self.values.iter().filter(|node| node.is_path() && self.can_borrow(**node)) {
            if let Some((holds, _)) = self.type_test(node.text()) {
                all.push(Condition { fails: self.not(holds.clone()), holds, weight });
            }
        }
        all
    }

    /// The condition that a path has the type that was recorded for it, and the forms that convert that type.
    pub fn type_test(&self, path: &str) -> Option<(Expr, &'static [&'static str])> {
        let value = self.recorded(path).last()?;
        let &(_, test, conversions) = self.idioms.coercions.iter().find(|(name, ..)| *name == value.type_name)?;
        Some((self.fill(self.form(test), &[('A', Expr::atom(path))]), conversions))
    }
}

fn opposite_of(operator: &str) -> Option<&'static str> {
    for (one, other) in OPPOSITES {
        if operator == one {
            return Some(other);
        }
        if operator == other {
            return Some(one);
        }
    }
    None
}

/// Whether it is a condition, or one of those that `and` and `or` join, with its negation if it has one.
fn is_single_clause(node: Node) -> bool {
    node.kind().is_expression()
        && !node.kind().is_literal()
        && !node.is(Kind::Paren)
        && !is_logic(node.op())
        && !node.parent().is_some_and(is_negation)
        && (is_comparison(node.op()) || is_tested(node))
}
