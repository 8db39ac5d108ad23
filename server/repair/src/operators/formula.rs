//! Arithmetic that gives the number which the statement should have had: `w + h` becomes `2 * (w + h)`.

use redgreen_syntax::{Kind, Node};

use crate::experiments::result_of;
use crate::expr::Expr;
use crate::offers::{Change, Offers};
use crate::site::Site;

const MOST_LEAVES: usize = 9;
const OPERATORS: [(&str, f64); 6] = [("+", 1.0), ("-", 1.0), ("*", 0.8), ("/", 0.5), ("//", 0.25), ("%", 0.15)];

#[derive(Clone)]
struct Formula {
    expr: Expr,
    value: f64,
    weight: f64,
}

pub fn propose(site: &Site, offers: &mut Offers) {
    let (Some(wanted), Some(old)) = (site.facts.wanted, result_of(site.statement)) else { return };
    let leaves = leaves(site, old);
    let pairs = combine(site, &leaves, &leaves);
    let mut all = [combine(site, &pairs, &leaves), combine(site, &leaves, &pairs), pairs].concat();
    let count = all.len();
    all.retain(|it| (it.value - wanted).abs() <= 1e-9 * wanted.abs().max(1.0));
    offers.pruned += (count - all.len()) as u64;
    // The author had most of the right names, and the wrong way to join them.
    let names: Vec<&str> = old.walk().filter(|it| it.is(Kind::Name)).map(Node::text).collect();
    let kept =
        |it: &Formula| names.iter().map(|name| if it.expr.text.contains(name) { 1.0 } else { 0.1 }).product::<f64>();
    let options = all.into_iter().filter(|it| it.expr.text.contains(char::is_alphabetic));
    offers.share(1.0, 40, options.map(|it| (it.expr.clone(), it.weight * kept(&it))), |new| {
        Some(Change::replacing(old, &new))
    });
}

/// The numbers at hand: those of the last visit, and the statement's own.
fn leaves(site: &Site, old: Node) -> Vec<Formula> {
    let is_used = |text: &str| old.walk().any(|it| it.text() == text);
    let recorded = site.facts.visits.last().into_iter().flat_map(|visit| &visit.values);
    let variables = recorded.filter_map(|value| {
        let term = site.term(&value.name)?;
        let weight = if is_used(&value.name) || term.is_unused() { 1.0 } else { 0.3 * term.weight };
        Some(Formula { expr: term.expr.clone(), value: value.text.parse().ok()?, weight })
    });
    let own = old.walk().filter(|it| it.is(Kind::Number)).map(|it| (it.text(), 1.0));
    let constants = own.chain([("1", 0.3), ("2", 0.3), ("100", 0.1)]);
    let constants = constants
        .filter_map(|(text, weight)| Some(Formula { expr: Expr::atom(text), value: text.parse().ok()?, weight }));
    let mut all: Vec<Formula> = variables.chain(constants).collect();
    all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut seen = std::collections::HashSet::new();
    all.retain(|it| seen.insert(it.expr.text.clone()));
    all.truncate(MOST_LEAVES);
    all
}

fn combine(site: &Site, lefts: &[Formula], rights: &[Formula]) -> Vec<Formula> {
    let mut all = Vec::new();
    for (left, right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
        let (a, b) = (left.value, right.value);
        for &(operator, weight) in OPERATORS.iter().filter(|it| site.has_operator(it.0)) {
            let value = match operator {
                "+" => a + b,
                "-" => a - b,
                "*" => a * b,
                "/" => a / b,
                "//" => (a / b).floor(),
                _ => a.rem_euclid(b),
            };
            // A step that changes nothing is padding.
            if value.is_finite() && value != a && value != b {
                let expr = Expr::binary(site.language, &left.expr, operator, &right.expr);
                all.push(Formula { expr, value, weight: weight * left.weight * right.weight });
            }
        }
    }
    all
}
