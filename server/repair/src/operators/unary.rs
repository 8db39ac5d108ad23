//! A negation or a sign added or dropped, and a Boolean flipped.

use redgreen_syntax::{Kind, Node, Role, Sort};

use crate::candidates::{Candidates, Change};
use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested, plain_parentheses};
use crate::site::Site;
use crate::usage::is_discarded;

const FLIP_RATE: f64 = 1.2;
const DROP_RATE: f64 = 0.7;
const DROP_FROM_NUMBER_RATE: f64 = 0.3;
const WIDEN_OVER_LOGIC_RATE: f64 = 0.05;
const WIDEN_OVER_OTHER_RATE: f64 = 1.0;
/// Parentheses that group nothing are what a dropped negation leaves behind.
const NEGATE_IN_IDLE_PARENTHESES_RATE: f64 = 1.5;
const NEGATE_LOGIC_RATE: f64 = 0.1;
const NEGATE_CONDITION_RATE: f64 = 0.7;
const NEGATE_VALUE_RATE: f64 = 0.3;
const MINUS_FOR_NUMBER_RATE: f64 = 0.15;
const MINUS_FOR_VALUE_RATE: f64 = 0.05;
const MINUS_FOR_OPERAND_RATE: f64 = 0.01;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for &node in site.values.iter().filter(|node| !is_discarded(**node)) {
        if node.is(Kind::Boolean) {
            let [no, yes] = site.idioms.booleans;
            let flipped = if node.text() == yes { no } else { yes };
            candidates.add(FLIP_RATE, || Some(Change::retyping(node, flipped).silencing(is_tested(node))));
        } else if node.is(Kind::Unary) && matches!(node.op(), "!" | "not" | "-" | "~") {
            edit_operator(site, node, candidates);
        } else if node.role() == Role::Object || is_inverted(node) {
            continue;
        } else if can_negate(site, node) {
            negate(site, node, candidates);
        } else if site.type_of(node).is_number() && node.text() != "0" {
            add_minus(site, node, candidates);
        }
    }
}

/// Whether it has a negation or a sign already.
fn is_inverted(node: Node) -> bool {
    node.ancestors().find(|up| !up.is(Kind::Paren)).is_some_and(|up| up.is(Kind::Unary))
}

/// Drops the operator, or makes `!(a && b)` of `!a && b`.
fn edit_operator(site: &Site, operation: Node, candidates: &mut Candidates) {
    let Some(operand) = operation.child(Role::Operand) else { return };
    let rate = if operand.is(Kind::Number) { DROP_FROM_NUMBER_RATE } else { DROP_RATE };
    candidates.add(rate, || Some(Change::replacing(operation, &Expr::of(operand))));

    if is_negation(operation)
        && operation.role() == Role::Left
        && let Some(whole) = operation.parent().filter(|up| up.is(Kind::Binary))
    {
        candidates.add(if is_logic(whole.op()) { WIDEN_OVER_LOGIC_RATE } else { WIDEN_OVER_OTHER_RATE }, || {
            let inner = site.binary(&Expr::of(operand), whole.op(), &Expr::of(whole.child(Role::Right)?));
            Some(Change::replacing(whole, &site.not(inner)))
        });
    }
}

/// Whether it is a truth value whose opposite needs more than another comparison operator.
fn can_negate<'a>(site: &Site<'a>, node: Node<'a>) -> bool {
    let has_opposite = is_comparison(node.op()) && node.op() != "instanceof" && node.parts().count() <= 2;
    !has_opposite && (is_tested(node) || site.type_of(node).sort == Sort::Boolean || is_clause(site, node))
}

/// `a || b` may choose a value, but hardly where `b` is a truth value.
fn is_clause<'a>(site: &Site<'a>, node: Node<'a>) -> bool {
    let Some(parent) = node.parent() else { return false };
    match parent.op() {
        "and" | "&&" => true,
        "or" | "||" => parent.parts().any(|other| other != node && site.type_of(other.bare()).sort == Sort::Boolean),
        _ => false,
    }
}

fn negate<'a>(site: &Site<'a>, node: Node<'a>, candidates: &mut Candidates) {
    let mut replaced = node;
    let rate = if !is_logic(node.op()) {
        if is_tested(node) { NEGATE_CONDITION_RATE } else { NEGATE_VALUE_RATE }
    } else if let Some(parentheses) = plain_parentheses(node).filter(|up| !up.is_in(Kind::Binary)) {
        replaced = parentheses;
        NEGATE_IN_IDLE_PARENTHESES_RATE
    } else {
        NEGATE_LOGIC_RATE
    };
    candidates.add(rate, || Some(Change::replacing(replaced, &site.negate(node))));
}

fn add_minus(site: &Site, node: Node, candidates: &mut Candidates) {
    let rate = if node.is_in(Kind::Binary) {
        MINUS_FOR_OPERAND_RATE
    } else if node.is(Kind::Number) {
        MINUS_FOR_NUMBER_RATE
    } else {
        MINUS_FOR_VALUE_RATE
    };
    candidates.add(rate, || Some(Change::replacing(node, &site.fill(site.form("-A"), &[('A', Expr::of(node))]))));
}
