//! An operand added (`net + fee` becomes `net + fee * n`), dropped, swapped or grouped differently.

use redgreen_syntax::{Kind, Node, Role, Sort};

use super::element::swap;
use crate::expr::{Expr, is_comparison, is_logic};
use crate::offers::{Change, Offers, code};
use crate::site::{Site, is_discarded};

pub fn propose(site: &Site, offers: &mut Offers) {
    for operation in site.each(Kind::Binary).filter(|it| it.parts().count() == 2) {
        let (Some(left), Some(right)) = (operation.child(Role::Left), operation.child(Role::Right)) else { continue };
        let operator = operation.op();
        let is_sequence = matches!(site.type_of(operation).sort, Sort::Text | Sort::List | Sort::Unknown);
        let rate = match operator {
            "-" | "/" | "//" | "%" | "**" | "<<" | ">>" => 0.3,
            "+" if is_sequence => 0.2,
            "in" | "not in" | "or" | "||" | "??" => 0.08,
            "and" | "&&" => 0.05,
            _ => 0.0001,
        };
        let has_constant = left.is(Kind::Number) || right.is(Kind::Number);
        offers.offer(rate * if has_constant { 0.2 } else { 1.0 }, || Some(swap(left, right).of(operation)));
        for (kept, dropped) in [(left, right), (right, left)].into_iter().filter(|_| !is_comparison(operator)) {
            let fit = site.type_of(kept).fits(site.type_of(operation), site.typed).sqrt();
            let rate = if kept.kind().is_literal() {
                0.01
            } else if dropped.text() == "1" {
                0.7
            } else if is_logic(operator) {
                0.1
            } else {
                0.15
            };
            offers.offer(rate * fit, || {
                let words = if kept == left { [operator, dropped.text()] } else { [dropped.text(), operator] };
                Some(Change::replacing(operation, &Expr::of(kept)).titled(format!("Drop {}", code(&words.join(" ")))))
            });
        }
        regroup(site, operation, left, right, offers);
    }
    for ternary in site.each(Kind::Ternary) {
        let (Some(then), Some(other)) = (ternary.child(Role::Then), ternary.child(Role::Else)) else { continue };
        offers.offer(0.4, || Some(swap(then, other).of(ternary)));
    }
    for &node in site.values.iter().filter(|node| !is_discarded(**node) && node.role() != Role::Object) {
        extend(site, node, offers);
    }
}

/// `a + b * c` becomes `(a + b) * c`, and the reverse.
fn regroup<'a>(site: &Site<'a>, outer: Node<'a>, left: Node<'a>, right: Node<'a>, offers: &mut Offers) {
    let class = |operator| (is_logic(operator), is_comparison(operator));
    for side in [left, right] {
        let inner = side.bare();
        let (Some(first), Some(second)) = (inner.child(Role::Left), inner.child(Role::Right)) else { continue };
        let (near, far) = if side == left { (second, right) } else { (first, left) };
        let is_idle =
            near.text() == far.text() || (inner.op() == outer.op() && !matches!(outer.op(), "-" | "/" | "//"));
        if !inner.is(Kind::Binary) || class(inner.op()) != class(outer.op()) || is_comparison(outer.op()) || is_idle {
            continue;
        }
        let join = |a: &Expr, operator, b: &Expr| Expr::binary(site.language, a, operator, b);
        let [first, second] = [first, second].map(Expr::of);
        let new = if side == left {
            join(&first, inner.op(), &join(&second, outer.op(), &Expr::of(right)))
        } else {
            join(&join(&Expr::of(left), outer.op(), &first), inner.op(), &second)
        };
        offers.offer(if side == inner { 0.3 } else { 0.1 }, || Some(Change::replacing(outer, &new)));
    }
}

fn extend<'a>(site: &Site<'a>, node: Node<'a>, offers: &mut Offers) {
    let ty = site.type_of(node);
    let operators: &[(&str, f64)] = match ty.sort {
        _ if node.is_receiver() || node.is(Kind::Ternary) || is_comparison(node.op()) || is_logic(node.op()) => return,
        Sort::Integer | Sort::Fraction | Sort::Number => {
            &[("+", 0.35), ("-", 0.3), ("*", 0.25), ("/", 0.07), ("%", 0.03)]
        }
        Sort::Text => &[("+", 0.25)],
        Sort::List if !site.language.rules.braces => &[("+", 0.2)],
        Sort::Set if !site.language.rules.braces => &[("-", 0.15), ("|", 0.12), ("&", 0.08)],
        Sort::Unknown if !site.typed => &[("+", 0.1), ("-", 0.06), ("*", 0.06)],
        _ => return,
    };
    let is_in_statement = |text| site.values.iter().any(|it| it.text() == text);
    let mut options = Vec::new();
    for term in site.terms_at(node).filter(|term| term.text() != node.text()) {
        let is_printed = ty.sort == Sort::Text && site.language.rules.braces && term.ty.is_number();
        let fit = if is_printed { 0.2 } else { term.ty.fits(ty, site.typed).powi(2) };
        let weight = term.weight
            * fit
            * if term.is_unused() {
                8.0
            } else if is_in_statement(term.text()) {
                0.4
            } else {
                1.0
            };
        if weight > 0.02 {
            options.extend(
                operators.iter().map(|&(operator, share)| ((operator, term.expr.clone(), false), weight * share)),
            );
            options.extend((!ty.is_number()).then(|| (("+", term.expr.clone(), true), weight * 0.1)));
        }
    }
    if ty.is_number() && !node.kind().is_literal() {
        let constants = [
            ("*", "2", 0.12),
            ("/", "2", 0.1),
            ("*", "100", 0.06),
            ("/", "100", 0.06),
            ("*", "1000", 0.02),
            ("/", "1000", 0.02),
        ];
        options.extend(constants.map(|(operator, number, weight)| ((operator, Expr::atom(number), false), weight)));
    }
    let has_unused = site.terms.iter().any(|term| term.is_unused());
    let rate = if node.kind().is_literal() { 0.1 } else { 0.45 } * if has_unused { 3.0 } else { 1.0 };
    offers.share(rate, 28, options, |(operator, other, is_first)| {
        let own = Expr::of(node);
        let (left, right) = if is_first { (&other, &own) } else { (&own, &other) };
        Some(Change::replacing(node, &Expr::binary(site.language, left, operator, right)))
    });
}
