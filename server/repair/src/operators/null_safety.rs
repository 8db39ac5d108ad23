//! An expression that copes with a missing value: `a?.b`, `a ?? 0`, `a or []`, `x / n if n else 0`.

use redgreen_syntax::{Kind, Node, Question, Role, Symptom, Truth};

use crate::candidates::{Candidates, Change};
use crate::expr::{Expr, is_logic, is_tested};
use crate::layout::insertion;
use crate::site::Site;
use crate::text::{code, is_capitalised, is_one_line};
use crate::usage::{callee_text, is_discarded};

const CHAIN_RATE: f64 = 0.12;
const FALLBACK_RATE: f64 = 0.06;
const FALLBACK_FOR_OBJECT_RATE: f64 = 0.02;
const NULL_ERROR_BOOST: f64 = 12.0;
const SEEN_NULL_FACTOR: f64 = 8.0;
const NEVER_SEEN_NULL_FACTOR: f64 = 0.05;
const CONDITIONAL_RATE: f64 = 0.12;
/// For a null error, and again for a division by zero.
const CONDITIONAL_BOOST: f64 = 8.0;

const MOST_FALLBACKS: usize = 4;
const MOST_EDGE_CASES: usize = 5;
const MOST_CONDITIONALS: usize = 8;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    // Where `or` takes only Booleans, it cannot choose a value.
    if site.rules.truth != Truth::BooleanOnly {
        for &node in site.values.iter().filter(|node| may_be_missing(**node)) {
            cope(site, node, candidates);
        }
    }
    make_conditional(site, candidates);
}

/// Whether it fetches a value that may not be there, and is used for more than its truth.
fn may_be_missing(node: Node) -> bool {
    let is_lookup = node.is_path()
        || node.is(Kind::Index)
        || (node.is(Kind::Call) && matches!(callee_text(node), "get" | "find" | "match"));
    is_lookup && !node.is_receiver() && !is_discarded(node) && !is_tested(node) && !is_capitalised(node.text())
}

fn cope<'a>(site: &Site<'a>, node: Node<'a>, candidates: &mut Candidates) {
    let evidence = match site.recorded(node.text()).map(|value| site.is_null(value)).max() {
        Some(true) => SEEN_NULL_FACTOR,
        Some(false) => NEVER_SEEN_NULL_FACTOR,
        None => 1.0,
    };
    let boost = site.failure.boost(Symptom::Null, NULL_ERROR_BOOST) * evidence;
    let has_null_operators = site.has_operator("??");
    let is_object = node.role() == Role::Object;
    if has_null_operators && is_object {
        candidates.add(CHAIN_RATE * boost, || chain(node));
    }
    if node.parent().is_some_and(|up| is_logic(up.op()) || up.op() == "??") {
        return;
    }
    let operator = if has_null_operators { "??" } else { site.idioms.or };
    let rate = if is_object { FALLBACK_FOR_OBJECT_RATE } else { FALLBACK_RATE };
    candidates.share(rate * boost, MOST_FALLBACKS, site.empty_values(site.type_of(node), Some(node)), |empty| {
        Some(Change::replacing(node, &site.binary(&Expr::of(node), operator, &empty)))
    });
}

/// `a.b` becomes `a?.b`, unless it is assigned to or constructed.
fn chain(object: Node) -> Option<Change> {
    let access = object.parent()?;
    let is_written =
        access.is_written() || access.ancestors().take_while(|up| up.start() == access.start()).any(Node::is_written);
    let is_constructed = access
        .ancestors()
        .any(|up| up.is(Kind::New) && up.child(Role::Callee).is_some_and(|class| class.holds(access)));
    if access.token("?.").is_some() || is_written || is_constructed {
        return None;
    }
    let edit = match access.token(".") {
        Some(dot) => insertion(dot.start(), "?"),
        None => insertion(access.token("[")?.start(), "?."),
    };
    Some(Change::new([edit], format!("Use `?.` after {}", code(object.text()))).of(access))
}

/// Gives the value of an assignment an alternative for an unusual case. A `return` gets a guard instead.
fn make_conditional(site: &Site, candidates: &mut Candidates) {
    let Some(&value) = site.values.iter().find(|node| is_assigned_value(**node)) else { return };
    if value.is(Kind::Ternary) || !is_one_line(value.text()) {
        return;
    }
    let cases = site
        .edge_cases()
        .iter()
        .filter(|case| case.question != Question::Negative && case.used_at.is_some_and(|node| value.holds(node)));
    let empties = site.empty_values_or_null(site.type_of(value));
    let mut options = Vec::new();
    for case in cases.take(MOST_EDGE_CASES) {
        for (empty, weight) in &empties {
            options.push(((&case.fails, empty), case.weight * weight));
        }
    }
    let rate = CONDITIONAL_RATE
        * site.failure.boost(Symptom::Null, CONDITIONAL_BOOST)
        * site.failure.boost(Symptom::Zero, CONDITIONAL_BOOST);
    candidates.share(rate, MOST_CONDITIONALS, options, |(condition, empty)| {
        let holes = [('Q', condition.clone()), ('A', Expr::of(value)), ('B', empty.clone())];
        Some(Change::replacing(value, &site.fill(site.form(site.idioms.conditional), &holes)))
    });
}

fn is_assigned_value(node: Node) -> bool {
    matches!(node.role(), Role::Right | Role::Value) && (node.is_in(Kind::Assign) || node.is_in(Kind::Declarator))
}
