//! An operand added (`net + fee` becomes `net + fee * n`), dropped, swapped or grouped differently.

use redgreen_syntax::{Kind, Node, Role, Sort};

use super::items::swap;
use crate::candidates::{Candidates, Change, NEGLIGIBLE_RATE};
use crate::expr::{Expr, is_comparison, is_logic, operands};
use crate::site::{Site, Term, Type};
use crate::text::code;
use crate::usage::is_discarded;
use crate::weights::factor_if;

const SWAP_ARITHMETIC_RATE: f64 = 0.3;
const SWAP_CONCATENATION_RATE: f64 = 0.2;
const SWAP_OR_RATE: f64 = 0.08;
const SWAP_AND_RATE: f64 = 0.05;
const SWAP_WITH_NUMBER_FACTOR: f64 = 0.2;
const SWAP_BRANCHES_RATE: f64 = 0.4;
const DROP_ONE_RATE: f64 = 0.7;
const DROP_RATE: f64 = 0.15;
const DROP_CLAUSE_RATE: f64 = 0.1;
const KEEP_ONLY_LITERAL_RATE: f64 = 0.01;
const GROUP_RATE: f64 = 0.3;
const UNGROUP_RATE: f64 = 0.1;
const EXTEND_RATE: f64 = 0.45;
const EXTEND_LITERAL_RATE: f64 = 0.1;
const ANY_UNUSED_FACTOR: f64 = 3.0;

/// The operators that join a further operand to a value, each with its weight.
type Operators = &'static [(&'static str, f64)];
const NUMBER_OPERATORS: Operators = &[("+", 0.35), ("-", 0.3), ("*", 0.25), ("/", 0.07), ("%", 0.03)];
const TEXT_OPERATORS: Operators = &[("+", 0.25)];
const UNKNOWN_OPERATORS: Operators = &[("+", 0.1), ("-", 0.06), ("*", 0.06)];
const SCALINGS: [(&str, &str, f64); 6] = [
    ("*", "2", 0.12),
    ("/", "2", 0.1),
    ("*", "100", 0.06),
    ("/", "100", 0.06),
    ("*", "1000", 0.02),
    ("/", "1000", 0.02),
];

// The weight of a further operand.
const NUMBER_IN_TEXT_FIT: f64 = 0.2;
const UNUSED_TERM_FACTOR: f64 = 8.0;
const REPEATED_TERM_FACTOR: f64 = 0.4;
const PREPENDED: f64 = 0.1;
const LOWEST_WEIGHT: f64 = 0.02;
const MOST_EXTENSIONS: usize = 28;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for operation in site.each(Kind::Binary).filter(|node| node.parts().count() == 2) {
        let Some((left, right)) = operands(operation) else { continue };
        let has_number = left.is(Kind::Number) || right.is(Kind::Number);
        let rate = swap_rate(site, operation) * factor_if(has_number, SWAP_WITH_NUMBER_FACTOR);
        candidates.add(rate, || Some(swap(left, right).of(operation)));
        if !is_comparison(operation.op()) {
            drop_operand(site, operation, left, right, candidates);
            drop_operand(site, operation, right, left, candidates);
            regroup(site, operation, left, right, candidates);
            regroup(site, operation, right, left, candidates);
        }
    }
    for ternary in site.each(Kind::Ternary) {
        if let Some(then) = ternary.child(Role::Then)
            && let Some(otherwise) = ternary.child(Role::Else)
        {
            candidates.add(SWAP_BRANCHES_RATE, || Some(swap(then, otherwise).of(ternary)));
        }
    }
    for &node in site.values.iter().filter(|node| can_extend(**node)) {
        extend(site, node, candidates);
    }
}

fn swap_rate<'a>(site: &Site<'a>, operation: Node<'a>) -> f64 {
    match operation.op() {
        "-" | "/" | "//" | "%" | "**" | "<<" | ">>" => SWAP_ARITHMETIC_RATE,
        "+" if matches!(site.type_of(operation).sort, Sort::Text | Sort::List | Sort::Unknown) => {
            SWAP_CONCATENATION_RATE
        }
        "in" | "not in" | "or" | "||" | "??" => SWAP_OR_RATE,
        "and" | "&&" => SWAP_AND_RATE,
        _ => NEGLIGIBLE_RATE,
    }
}

fn drop_operand<'a>(site: &Site<'a>, operation: Node<'a>, kept: Node<'a>, dropped: Node, candidates: &mut Candidates) {
    let operator = operation.op();
    let rate = if kept.kind().is_literal() {
        KEEP_ONLY_LITERAL_RATE
    } else if dropped.text() == "1" {
        DROP_ONE_RATE
    } else if is_logic(operator) {
        DROP_CLAUSE_RATE
    } else {
        DROP_RATE
    };
    candidates.add(rate * site.fit_of(kept, operation).sqrt(), || {
        let words = if kept.role() == Role::Left { [operator, dropped.text()] } else { [dropped.text(), operator] };
        Some(Change::replacing(operation, &Expr::of(kept)).titled(format!("Drop {}", code(&words.join(" ")))))
    });
}

/// `a + b * c` becomes `(a + b) * c`, and the reverse. `side` is the operand that is taken apart.
fn regroup(site: &Site, outer: Node, side: Node, other_side: Node, candidates: &mut Candidates) {
    let inner = side.bare();
    let Some((first, second)) = operands(inner) else { return };
    if !inner.is(Kind::Binary) || is_comparison(inner.op()) || is_logic(inner.op()) != is_logic(outer.op()) {
        return;
    }
    let is_left = side.role() == Role::Left;
    let middle = if is_left { second } else { first };
    let is_associative = inner.op() == outer.op() && !matches!(outer.op(), "-" | "/" | "//");
    if is_associative || middle.text() == other_side.text() {
        return;
    }
    let new = if is_left {
        let group = site.binary(&Expr::of(second), outer.op(), &Expr::of(other_side));
        site.binary(&Expr::of(first), inner.op(), &group)
    } else {
        let group = site.binary(&Expr::of(other_side), outer.op(), &Expr::of(first));
        site.binary(&group, inner.op(), &Expr::of(second))
    };
    candidates.add(if side == inner { GROUP_RATE } else { UNGROUP_RATE }, || Some(Change::replacing(outer, &new)));
}

fn can_extend(node: Node) -> bool {
    let is_condition = is_comparison(node.op()) || is_logic(node.op());
    !is_condition
        && !node.is_receiver()
        && !node.is(Kind::Ternary)
        && node.role() != Role::Object
        && !is_discarded(node)
}

/// A further operand.
enum Extension {
    Append(&'static str, Expr),
    /// With `+`.
    Prepend(Expr),
}

fn extend<'a>(site: &Site<'a>, node: Node<'a>, candidates: &mut Candidates) {
    let ty = site.type_of(node);
    let Some(operators) = operators_for(site, ty) else { return };
    let mut options = Vec::new();
    for term in site.terms_at(node).filter(|term| term.text() != node.text()) {
        let weight = weight_of_operand(site, term, ty);
        if weight <= LOWEST_WEIGHT {
            continue;
        }
        for &(operator, share) in operators {
            options.push((Extension::Append(operator, term.expr.clone()), weight * share));
        }
        if !ty.is_number() {
            options.push((Extension::Prepend(term.expr.clone()), weight * PREPENDED));
        }
    }
    if ty.is_number() && !node.kind().is_literal() {
        for (operator, number, weight) in SCALINGS {
            options.push((Extension::Append(operator, Expr::atom(number)), weight));
        }
    }
    let rate = if node.kind().is_literal() { EXTEND_LITERAL_RATE } else { EXTEND_RATE };
    let rate = rate * factor_if(site.has_unused_variable(), ANY_UNUSED_FACTOR);
    candidates.share(rate, MOST_EXTENSIONS, options, |extension| {
        let new = match extension {
            Extension::Append(operator, other) => site.binary(&Expr::of(node), operator, &other),
            Extension::Prepend(other) => site.binary(&other, "+", &Expr::of(node)),
        };
        Some(Change::replacing(node, &new))
    });
}

fn operators_for(site: &Site, ty: Type) -> Option<Operators> {
    match ty.sort {
        Sort::Integer | Sort::Fraction | Sort::Number => Some(NUMBER_OPERATORS),
        Sort::Text => Some(TEXT_OPERATORS),
        Sort::Unknown if !site.is_statically_typed() => Some(UNKNOWN_OPERATORS),
        _ => {
            site.idioms.collection_operators.iter().find(|(sort, _)| *sort == ty.sort).map(|(_, operators)| *operators)
        }
    }
}

/// Of a term that is joined to a value of type `ty`.
fn weight_of_operand(site: &Site, term: &Term, ty: Type) -> f64 {
    let is_printed = ty.sort == Sort::Text && term.ty.is_number() && site.idioms.adds_numbers_to_text;
    let fit = if is_printed { NUMBER_IN_TEXT_FIT } else { site.fit(term.ty, ty).powi(2) };
    let factor =
        if term.is_unused() { UNUSED_TERM_FACTOR } else { factor_if(site.uses(term.text()), REPEATED_TERM_FACTOR) };
    term.weight * fit * factor
}
