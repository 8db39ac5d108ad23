//! Another operator: `age > 18` becomes `age >= 18`, `+=` becomes `-=`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom, Truth};

use crate::candidates::{Candidates, Change};
use crate::expr::{is_comparison, is_logic, replace_operator, same_level};
use crate::site::{Site, Type};

/// What each operator is typed for, and at what rate. `==` and `!=` stand for the language's usual spelling.
const CONFUSIONS: &[(&str, &[(&str, f64)])] = &[
    ("<", &[("<=", 1.0), (">", 0.4), (">=", 0.15), ("!=", 0.05), ("==", 0.05)]),
    ("<=", &[("<", 1.0), (">=", 0.4), (">", 0.15), ("==", 0.08), ("!=", 0.02)]),
    (">", &[(">=", 1.0), ("<", 0.4), ("<=", 0.15), ("!=", 0.06), ("==", 0.05)]),
    (">=", &[(">", 1.0), ("<=", 0.4), ("<", 0.15), ("==", 0.08), ("!=", 0.02)]),
    ("==", &[("!=", 0.7), ("<=", 0.2), (">=", 0.2), ("<", 0.05), (">", 0.06)]),
    ("!=", &[("==", 0.7), (">", 0.12), ("<", 0.12), (">=", 0.03), ("<=", 0.03)]),
    ("+", &[("-", 0.8), ("*", 0.2), ("/", 0.04)]),
    ("-", &[("+", 0.8), ("*", 0.08), ("/", 0.06)]),
    ("*", &[("/", 0.4), ("+", 0.3), ("-", 0.08), ("**", 0.12)]),
    ("/", &[("*", 0.45), ("%", 0.15), ("-", 0.08), ("+", 0.05)]),
    ("%", &[("/", 0.3), ("*", 0.08)]),
    ("**", &[("*", 0.4)]),
    ("&&", &[("||", 0.9)]),
    ("||", &[("&&", 0.9)]),
    ("and", &[("or", 0.9)]),
    ("or", &[("and", 0.9)]),
    ("&", &[("|", 0.6), ("^", 0.2), ("&&", 0.1), ("and", 0.1), ("-", 0.05)]),
    ("|", &[("&", 0.6), ("^", 0.2), ("||", 0.1), ("or", 0.1)]),
    ("^", &[("&", 0.4), ("|", 0.4), ("**", 0.3)]),
    ("<<", &[(">>", 0.7)]),
    (">>", &[("<<", 0.7)]),
];

const OTHER_DIRECTION_RATE: f64 = 0.6;
const UPDATE_FOR_ASSIGNMENT_RATE: f64 = 0.15;
const UPDATE_FOR_ASSIGNMENT_IN_LOOP_RATE: f64 = 0.6;
/// Each with its share of those two rates.
const UPDATES: [(&str, f64); 4] = [("+=", 1.0), ("-=", 0.25), ("*=", 0.15), ("|=", 0.05)];
const ASSIGNMENT_FOR_UPDATE_RATE: f64 = 0.3;
/// For an index error, and again for an endless loop.
const BOUNDARY_BOOST: f64 = 2.5;

// How well operands that are no numbers take an operator, where nothing checks types.
const ORDERING_FIT: f64 = 0.05;
const REPETITION_FIT: f64 = 0.2;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for operation in site.each(Kind::Binary) {
        for token in operation.children().filter(|child| child.role() == Role::Operator) {
            for (new, rate) in alternatives(site, token.text()) {
                candidates.add(rate * factor(site, operation, token.text(), new), || replace(operation, token, new));
            }
        }
    }
    for operation in site.nodes.iter().copied().filter(|node| matches!(node.kind(), Kind::Assign | Kind::Update)) {
        let Some(token) = operation.operator() else { continue };
        let old = token.text().trim_end_matches('=');
        for (new, rate) in assignment_alternatives(site, operation, token.text()) {
            let factor = if new == "=" { 1.0 } else { factor(site, operation, old, new.trim_end_matches('=')) };
            candidates.add(rate * factor, || Some(Change::retyping(token, &new)));
        }
    }
}

fn replace(operation: Node, token: Node, new: &str) -> Option<Change> {
    let is_chain = operation.parts().count() > 2;
    if !is_chain {
        return Some(Change::using(token, replace_operator(operation, new)?, new));
    }
    // `a < b < c` must stay a chain of comparisons.
    if same_level(operation.source().language(), token.text(), new) {
        return Some(Change::using(token, Edit::new(token.range(), new), new));
    }
    None
}

/// The binary operators that may have been meant by `old`.
fn alternatives(site: &Site, old: &str) -> Vec<(&'static str, f64)> {
    let spell = |operator: &'static str| match operator {
        "==" => site.idioms.equal,
        "!=" => site.idioms.unequal,
        other => other,
    };
    let mut all = Vec::new();
    for &(typed, meant) in CONFUSIONS {
        if spell(typed) == old {
            all.extend(meant.iter().map(|&(new, rate)| (spell(new), rate)));
        }
    }
    all.extend(own_confusions(site, old));
    all.retain(|(new, _)| site.has_operator(new));
    all
}

/// Those of the language's table.
fn own_confusions(site: &Site, old: &str) -> impl Iterator<Item = (&'static str, f64)> {
    site.idioms.tokens.iter().filter(move |(typed, ..)| *typed == old).map(|&(_, new, rate)| (new, rate))
}

fn assignment_alternatives(site: &Site, operation: Node, old: &str) -> Vec<(String, f64)> {
    let mut all = Vec::new();
    match old {
        "++" => all.push(("--".to_owned(), OTHER_DIRECTION_RATE)),
        "--" => all.push(("++".to_owned(), OTHER_DIRECTION_RATE)),
        "=" if can_be_update(operation) => {
            let is_in_loop = site.enclosing_loop().is_some();
            let rate = if is_in_loop { UPDATE_FOR_ASSIGNMENT_IN_LOOP_RATE } else { UPDATE_FOR_ASSIGNMENT_RATE };
            all.extend(UPDATES.map(|(new, share)| (new.to_owned(), rate * share)));
        }
        "=" | ":=" => return all,
        _ => {
            for (new, rate) in alternatives(site, old.trim_end_matches('=')) {
                if !is_logic(new) {
                    all.push((format!("{new}="), rate));
                }
            }
            all.push(("=".to_owned(), ASSIGNMENT_FOR_UPDATE_RATE));
        }
    }
    all.extend(own_confusions(site, old).map(|(new, rate)| (new.to_owned(), rate)));
    all
}

/// Whether an assignment is a statement of its own, and sets one thing that has a value already.
fn can_be_update(assignment: Node) -> bool {
    let has_old_value = assignment.child(Role::Left).is_none_or(|target| match target.kind() {
        Kind::Name => target.declaration().is_some(),
        Kind::Index => true,
        _ => target.is_path(),
    });
    has_old_value
        && assignment.is_in(Kind::ExpressionStatement)
        && assignment.child(Role::Type).is_none()
        && assignment.child(Role::Right).is_some_and(|value| !value.is(Kind::Assign))
}

fn is_ordering(operator: &str) -> bool {
    matches!(operator, "<" | "<=" | ">" | ">=")
}

/// How well the operands take the new operator, and how much the failure points at it.
fn factor<'a>(site: &Site<'a>, operation: Node<'a>, old: &str, new: &str) -> f64 {
    let types: Vec<Type> = operation.parts().map(|operand| site.type_of(operand)).collect();
    let fit = fit(site, &types, old, new);
    if !is_comparison(old) || !is_ordering(new) {
        return fit;
    }
    fit * (site.failure.boost(Symptom::Index, BOUNDARY_BOOST) * site.failure.boost(Symptom::Endless, BOUNDARY_BOOST))
}

fn fit(site: &Site, operands: &[Type], old: &str, new: &str) -> f64 {
    let any_is = |sorts: &[Sort]| operands.iter().any(|ty| sorts.contains(&ty.sort));
    let may_be_numbers = operands.iter().all(|ty| ty.is_number() || !ty.is_known());
    let is_static = site.is_statically_typed();
    match new {
        _ if is_ordering(new) && !old.starts_with(['<', '>']) && !may_be_numbers => {
            if is_static || any_is(&[Sort::Null, Sort::Boolean]) { 0.0 } else { ORDERING_FIT }
        }
        "in" | "not in" if operands.last().is_some_and(|ty| ty.is_number() || ty.sort == Sort::Null) => 0.0,
        "&&" | "||" if site.rules.truth == Truth::BooleanOnly && operands.iter().any(|ty| ty.is_number()) => 0.0,
        "+" if any_is(&[Sort::Boolean, Sort::Null, Sort::Map, Sort::Set]) => 0.0,
        "-" | "*" | "/" | "//" | "%" | "**" | "|" if any_is(&[Sort::Text, Sort::List, Sort::Map, Sort::Null]) => {
            if is_static || new != "*" {
                0.0
            } else {
                REPETITION_FIT
            }
        }
        "-" | "*" | "/" if any_is(&[Sort::Boolean]) || (is_static && !may_be_numbers) => 0.0,
        _ => 1.0,
    }
}
