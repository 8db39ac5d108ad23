//! Arithmetic that gives the number which the statement should have had: `w + h` becomes `2 * (w + h)`.

use std::collections::HashSet;

use redgreen_syntax::{Kind, Node};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::Site;
use crate::usage::arithmetic_result;
use crate::weights::factor_if;

const RATE: f64 = 1.0;
const OPERATORS: [(&str, f64); 6] = [("+", 1.0), ("-", 1.0), ("*", 0.8), ("/", 0.5), ("//", 0.25), ("%", 0.15)];
const CONSTANTS: [(&str, f64); 3] = [("1", 0.3), ("2", 0.3), ("100", 0.1)];
/// For a variable that the function reads, but not here.
const OTHER_VARIABLE_FACTOR: f64 = 0.3;
/// The author had most of the right names, and the wrong way to join them.
const DROPPED_NAME_FACTOR: f64 = 0.1;
const RELATIVE_TOLERANCE: f64 = 1e-9;

const MOST_LEAVES: usize = 9;
const MOST_FORMULAS: usize = 40;

#[derive(Clone)]
struct Formula {
    expr: Expr,
    value: f64,
    weight: f64,
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let Some(wanted) = site.facts.wanted else { return };
    let Some(old) = arithmetic_result(site.statement) else { return };
    let leaves = leaves(site, old);
    let pairs = combine(site, &leaves, &leaves);
    let mut all = [combine(site, &pairs, &leaves), combine(site, &leaves, &pairs), pairs].concat();
    let count = all.len();
    all.retain(|formula| (formula.value - wanted).abs() <= RELATIVE_TOLERANCE * wanted.abs().max(1.0));
    candidates.pruned += (count - all.len()) as u64;

    let names: Vec<&str> = old.walk().filter(|node| node.is(Kind::Name)).map(Node::text).collect();
    let mut options = Vec::new();
    for Formula { expr, weight, .. } in all {
        if expr.text.contains(char::is_alphabetic) {
            let factor: f64 =
                names.iter().map(|name| factor_if(!expr.text.contains(name), DROPPED_NAME_FACTOR)).product();
            options.push((expr, weight * factor));
        }
    }
    candidates.share(RATE, MOST_FORMULAS, options, |new| Some(Change::replacing(old, &new)));
}

/// The numbers at hand: those of the last visit, and the statement's own.
fn leaves(site: &Site, old: Node) -> Vec<Formula> {
    let mut all = Vec::new();
    for recorded in site.facts.visits.last().into_iter().flat_map(|visit| &visit.values) {
        let Some(term) = site.term(&recorded.name) else { continue };
        let Ok(value) = recorded.text.parse() else { continue };
        let weight = if term.is_in(old) || term.is_unused() { 1.0 } else { OTHER_VARIABLE_FACTOR * term.weight };
        all.push(Formula { expr: term.expr.clone(), value, weight });
    }
    let own = old.walk().filter(|node| node.is(Kind::Number)).map(|node| (node.text(), 1.0));
    for (text, weight) in own.chain(CONSTANTS) {
        if let Ok(value) = text.parse() {
            all.push(Formula { expr: Expr::atom(text), value, weight });
        }
    }
    all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut seen = HashSet::new();
    all.retain(|leaf| seen.insert(leaf.expr.text.clone()));
    all.truncate(MOST_LEAVES);
    all
}

fn combine(site: &Site, lefts: &[Formula], rights: &[Formula]) -> Vec<Formula> {
    let operators: Vec<(&str, f64)> =
        OPERATORS.into_iter().filter(|(operator, _)| site.has_operator(operator)).collect();
    let mut all = Vec::new();
    for left in lefts {
        for right in rights {
            for &(operator, weight) in &operators {
                let value = evaluate(left.value, operator, right.value);
                // A step that changes nothing is padding.
                if value.is_finite() && value != left.value && value != right.value {
                    let expr = site.binary(&left.expr, operator, &right.expr);
                    all.push(Formula { expr, value, weight: weight * left.weight * right.weight });
                }
            }
        }
    }
    all
}

fn evaluate(left: f64, operator: &str, right: f64) -> f64 {
    match operator {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        "//" => (left / right).floor(),
        _ => left.rem_euclid(right),
    }
}
