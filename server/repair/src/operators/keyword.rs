//! Another keyword, type or modifier (`int` becomes `long`, `in` becomes `of`), and a missing `await`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom, Variables};

use crate::candidates::{Candidates, Change};
use crate::expr::Expr;
use crate::site::Site;
use crate::text::code;
use crate::usage::is_async;
use crate::weights::factor_if;

const DROP_CAST_RATE: f64 = 0.1;
const DROP_FROM_CONSTANT_FACTOR: f64 = 0.1;
const AWAIT_ASYNC_CALL_RATE: f64 = 4.0;
const AWAIT_PENDING_VALUE_RATE: f64 = 3.0;
const AWAIT_UNKNOWN_CALL_RATE: f64 = 0.5;
const AWAIT_OTHER_CALL_RATE: f64 = 0.1;
const DROP_AWAIT_RATE: f64 = 0.02;
const TYPE_ERROR_BOOST: f64 = 9.0;
const PENDING_BOOST: f64 = 9.0;

const PENDING_TYPES: [&str; 4] = ["Promise", "coroutine", "Task", "Future"];

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let boost = if site.is_statically_typed() { 1.0 } else { site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST) };
    for keyword in site.nodes.iter().copied().filter(|node| is_keyword(site, *node)) {
        for &(_, new, rate) in site.idioms.tokens.iter().filter(|(old, ..)| *old == keyword.text()) {
            if new.is_empty() {
                let is_constant = keyword.parent().is_some_and(|up| up.token("final").is_some());
                candidates
                    .add(rate * factor_if(is_constant, DROP_FROM_CONSTANT_FACTOR), || Some(drop_keyword(keyword)));
            } else {
                candidates.add(rate * boost, || Some(Change::retyping(keyword, new)));
            }
        }
    }
    if site.is_statically_typed() {
        for cast in site.each(Kind::Cast) {
            candidates.add(DROP_CAST_RATE, || Some(Change::replacing(cast, &Expr::of(cast.child(Role::Value)?))));
        }
    }
    add_await(site, candidates);
    for node in site.each(Kind::Await) {
        candidates.add(DROP_AWAIT_RATE, || Some(Change::replacing(node, &Expr::of(node.first_part()?))));
    }
}

/// Whether it is null, or a word that declares a variable.
fn is_keyword(site: &Site, node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    match (node.kind(), parent.kind()) {
        (Kind::Null, _) | (Kind::Token, Kind::Declaration) => true,
        (Kind::Token, Kind::Modifiers) => parent.is_in(Kind::Declaration),
        (Kind::Token, Kind::ForEach) => site.rules.variables == Variables::Declared,
        (Kind::Type, _) => site.is_statically_typed(),
        _ => false,
    }
}

fn drop_keyword(keyword: Node) -> Change {
    let has_space = keyword.source().text().as_str()[keyword.end()..].starts_with(' ');
    let edit = Edit::new(keyword.start()..keyword.end() + usize::from(has_space), "");
    Change::new([edit], format!("Drop {}", code(keyword.text())))
}

fn add_await(site: &Site, candidates: &mut Candidates) {
    let boost = site.failure.boost(Symptom::Pending, PENDING_BOOST);
    for &node in &site.values {
        if node.is_in(Kind::Await) || !node.enclosing(Kind::Function).is_some_and(is_async) {
            continue;
        }
        let Some(rate) = await_rate(site, node) else { continue };
        candidates.add(rate * boost, || {
            Some(Change::replacing(node, &Expr::of(node).awaited()).titled(format!("Await {}", code(node.text()))))
        });
    }
}

fn await_rate<'a>(site: &Site<'a>, node: Node<'a>) -> Option<f64> {
    if site.recorded(node.text()).any(|value| PENDING_TYPES.contains(&value.type_name.as_str())) {
        return Some(AWAIT_PENDING_VALUE_RATE);
    }
    if !node.is(Kind::Call) {
        return None;
    }
    let name = node.callee_name()?.text();
    let targets = site.targets(node, name);
    if targets.iter().any(|function| is_async(*function)) {
        Some(AWAIT_ASYNC_CALL_RATE)
    } else if targets.is_empty() && !site.standard_result(name).is_known() {
        Some(AWAIT_UNKNOWN_CALL_RATE)
    } else {
        Some(AWAIT_OTHER_CALL_RATE)
    }
}
