//! A function's parameters: a missing default, or two in the wrong order. Other operators edit the defaults.

use redgreen_core::Edit;
use redgreen_syntax::{Arguments, Kind, Node, Role, Symptom};

use crate::candidates::{Candidates, Change};
use crate::layout::insertion;
use crate::site::Site;
use crate::text::code;

const SWAP_RATE: f64 = 0.1;
const DEFAULT_RATE: f64 = 0.15;
const ARITY_ERROR_BOOST: f64 = 100.0;
const NULL_ERROR_BOOST: f64 = 25.0;
const MOST_DEFAULTS: usize = 6;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for function in site.each(Kind::Function) {
        let mut parameters = function.parameters();
        parameters.retain(|parameter| is_plain(*parameter));
        for pair in parameters.windows(2).filter(|pair| has_default(pair[0]) == has_default(pair[1])) {
            candidates.add(SWAP_RATE, || Some(swap_parameters(pair[0], pair[1])));
        }
        if site.rules.arguments != Arguments::Overloaded
            && function.name().is_some()
            && let Some(&last) = parameters.iter().rfind(|parameter| is_required(**parameter))
        {
            add_default(site, function, last, candidates);
        }
    }
}

/// Whether it is one name, and not the receiver.
fn is_plain(parameter: Node) -> bool {
    let text = parameter.text();
    !text.starts_with(['*', '.', '{', '[']) && !text.contains("...") && !parameter.is_receiver() && text != "cls"
}

fn has_default(parameter: Node) -> bool {
    parameter.child(Role::Value).is_some()
}

fn is_required(parameter: Node) -> bool {
    !has_default(parameter) && parameter.is_in(Kind::Parameters) && parameter.token("?").is_none()
}

fn swap_parameters(one: Node, other: Node) -> Change {
    let edits = [Edit::new(one.range(), other.text()), Edit::new(other.range(), one.text())];
    Change::new(edits, format!("Swap the parameters {} and {}", code(one.text()), code(other.text())))
}

fn add_default<'a>(site: &Site<'a>, function: Node<'a>, parameter: Node<'a>, candidates: &mut Candidates) {
    let name = parameter.child(Role::Name).unwrap_or(parameter);
    let uses = function.walk().filter(|node| node.is(Kind::Name) && node.text() == name.text() && *node != name);
    let ty = uses.map(|node| site.type_of(node)).find(|ty| ty.is_known()).unwrap_or_default();
    // Without a type, it is written as a keyword argument is.
    let is_tight = site.rules.arguments == Arguments::Keywords && parameter.child(Role::Type).is_none();
    let equals = if is_tight { "=" } else { " = " };
    let boost =
        site.failure.boost(Symptom::Arity, ARITY_ERROR_BOOST).max(site.failure.boost(Symptom::Null, NULL_ERROR_BOOST));
    candidates.share(DEFAULT_RATE * boost, MOST_DEFAULTS, site.empty_values_or_null(ty), |value| {
        // A default that is made once must not be a list that can be changed.
        let value = if value.text == "[]" && site.idioms.defaults_are_shared { "()" } else { &value.text };
        let edit = insertion(parameter.end(), format!("{equals}{value}"));
        Some(Change::new([edit], format!("Give {} the default {}", code(name.text()), code(value))))
    });
}
