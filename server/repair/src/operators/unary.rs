//! A negation or a sign added or dropped, and a Boolean flipped.

use redgreen_syntax::{Kind, Node, Role, Sort};

use crate::expr::{Expr, is_comparison, is_logic, is_negation, is_tested, plain_parentheses};
use crate::offers::{Change, Offers};
use crate::site::{Site, is_discarded};

pub fn propose(site: &Site, offers: &mut Offers) {
    for &node in site.values.iter().filter(|node| !is_discarded(**node)) {
        let (ty, is_inverted) =
            (site.type_of(node), node.ancestors().find(|up| !up.is(Kind::Paren)).is_some_and(|up| up.is(Kind::Unary)));
        if node.is(Kind::Boolean) {
            let [no, yes] = site.idioms.booleans;
            offers.offer(1.2, || {
                Some(Change::retyping(node, if node.text() == yes { no } else { yes }).silencing(is_tested(node)))
            });
        } else if is_negation(node) || node.op() == "-" && node.is(Kind::Unary) || node.op() == "~" {
            let Some(operand) = node.child(Role::Operand) else { continue };
            offers.offer(if operand.is(Kind::Number) { 0.3 } else { 0.7 }, || {
                Some(Change::replacing(node, &Expr::of(operand)))
            });
            narrow_negation(site, node, operand, offers);
        } else if is_inverted || node.role() == Role::Object {
            continue;
        } else if (is_tested(node) || ty.sort == Sort::Boolean || is_clause(site, node))
            && (!is_comparison(node.op()) || node.op() == "instanceof" || node.parts().count() > 2)
        {
            // Parentheses that group nothing are what a dropped negation leaves behind.
            let idle = plain_parentheses(node).filter(|up| is_logic(node.op()) && !up.is_in(Kind::Binary));
            let rate = if is_logic(node.op()) {
                if idle.is_some() { 1.5 } else { 0.1 }
            } else if is_tested(node) {
                0.7
            } else {
                0.3
            };
            offers.offer(rate, || Some(Change::replacing(idle.unwrap_or(node), &site.negate(node))));
        } else if ty.is_number() && node.text() != "0" {
            let rate = if node.is_in(Kind::Binary) {
                0.01
            } else if node.is(Kind::Number) {
                0.15
            } else {
                0.05
            };
            offers.offer(rate, || Some(Change::replacing(node, &site.form("-A").fill("", &[('A', Expr::of(node))]))));
        }
    }
}

/// `a || b` may choose a value, but hardly where `b` is a truth value.
fn is_clause<'a>(site: &Site<'a>, node: Node<'a>) -> bool {
    let has_truth = |up: Node<'a>| up.parts().any(|it| it != node && site.type_of(it.bare()).sort == Sort::Boolean);
    node.parent().is_some_and(|up| matches!(up.op(), "and" | "&&") || (is_logic(up.op()) && has_truth(up)))
}

/// `!a && b` was meant as `!(a && b)`.
fn narrow_negation<'a>(site: &Site<'a>, negation: Node<'a>, operand: Node<'a>, offers: &mut Offers) {
    let Some(whole) =
        negation.parent().filter(|up| is_negation(negation) && negation.role() == Role::Left && up.is(Kind::Binary))
    else {
        return;
    };
    offers.offer(if is_logic(whole.op()) { 0.05 } else { 1.0 }, || {
        let inner = Expr::binary(site.language, &Expr::of(operand), whole.op(), &Expr::of(whole.child(Role::Right)?));
        Some(Change::replacing(whole, &site.not(inner)))
    });
}
