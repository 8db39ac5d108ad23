//! Another type of error where it is raised or caught, one more type for a handler, or a new handler.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use super::items::insert_item;
use crate::candidates::{Addition, Candidates, Change};
use crate::failure::is_exception;
use crate::layout::lines_of;
use crate::site::Site;
use crate::text::code;
use crate::usage::enclosing_try;
use crate::weights::Tally;

const RAISE_OTHER_RATE: f64 = 1.5;
// For a handler that is the statement itself.
const CATCH_MORE_RATE: f64 = 1.5;
const CATCH_OTHER_RATE: f64 = 1.2;
// For a handler that let the statement's error pass.
const CATCH_MORE_AROUND_RATE: f64 = 5.0;
const CATCH_OTHER_AROUND_RATE: f64 = 4.0;
const NEW_HANDLER_RATE: f64 = 0.5;
const NEW_HANDLER_FOR_EXPECTED_ERROR_RATE: f64 = 3.0;

// The weight of an error type.
const NAMED_BY_FAILURE: f64 = 8.0;
const USED_IN_FILE: f64 = 0.5;
/// It falls with the place in the language's list.
const FIRST_STANDARD: f64 = 0.3;

const MOST_RAISED: usize = 8;
const MOST_CAUGHT: usize = 6;
const MOST_EXITS: usize = 6;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    if site.statement.is(Kind::Raise) {
        raise_other(site, candidates);
    }
    let Some(catch) = site.idioms.catch else { return };
    if site.statement.is(Kind::Catch) {
        let raised: Vec<&str> = site.failure.raised().collect();
        widen(site, site.statement, &raised, candidates);
    }
    // A handler that lets an error pass never runs, so it is found from the statement that raised the error.
    if !site.failure.passing_through.is_empty() {
        let handlers = enclosing_try(site.statement).into_iter().flat_map(Node::parts);
        for handler in handlers.filter(|part| part.is(Kind::Catch)) {
            widen(site, handler, &site.failure.passing_through, candidates);
        }
        add_handler(site, catch, candidates);
    }
}

fn raise_other(site: &Site, candidates: &mut Candidates) {
    let Some(value) = site.statement.first_part() else { return };
    let Some(old) = value.callee_name().or_else(|| value.last_name().filter(|name| is_exception(name.text()))) else {
        return;
    };
    let named: Vec<&str> = site.failure.named().chain(site.facts.expected_error_type()).collect();
    let mut options = error_types(site, &named);
    options.retain(|(name, _)| *name != old.text());
    candidates.share(RAISE_OTHER_RATE, MOST_RAISED, options, |new| Some(Change::retyping(old, new)));
}

/// The error types that could be meant; above all those that the failure names.
fn error_types<'a>(site: &Site<'a>, named: &[&'a str]) -> Vec<(&'a str, f64)> {
    let mut types = Tally::new();
    for (rank, name) in site.idioms.errors.split(' ').enumerate() {
        types.add(name, FIRST_STANDARD / (1.0 + rank as f64));
    }
    let mut used = Vec::new();
    for node in
        site.nearby.iter().filter(|node| node.is_leaf() && !node.is(Kind::Property) && is_exception(node.text()))
    {
        types.add(node.text(), USED_IN_FILE * site.closeness(*node));
        used.push(node.text());
    }
    for &name in named {
        let needs_import = site.project_class(name).is_some() && !site.knows(name) && !used.contains(&name);
        if !needs_import {
            types.add(name, NAMED_BY_FAILURE);
        }
    }
    types.into_options()
}

/// Makes a handler catch another type, as well or instead.
fn widen<'a>(site: &Site<'a>, handler: Node<'a>, raised: &[&'a str], candidates: &mut Candidates) {
    let Some(caught) = caught_types(handler) else { return };
    let is_own = handler == site.statement;
    let mut options = error_types(site, raised);
    options.retain(|(name, _)| !caught.tokens().any(|token| token == *name) && (is_own || raised.contains(name)));
    let swallows = handler.body().is_none_or(|body| body.parts().all(|part| part.text() == site.idioms.nothing));

    let rate = if is_own { CATCH_MORE_RATE } else { CATCH_MORE_AROUND_RATE };
    candidates.share(rate, MOST_CAUGHT, options.clone(), |new| {
        let edit = if caught.is(Kind::Tuple) {
            insert_item(caught, usize::MAX, new)?
        } else {
            Edit::new(caught.range(), site.idioms.catch_both.replace("{old}", caught.text()).replace("{new}", new))
        };
        let change = Change::new([edit], format!("Also catch {}", code(new))).silencing(swallows);
        Some(Change { adds: Addition::Code, ..change })
    });
    // If the old type was a mistake, it goes; the tests tell whether it was needed.
    if !caught.is(Kind::Tuple) {
        let rate = if is_own { CATCH_OTHER_RATE } else { CATCH_OTHER_AROUND_RATE };
        candidates.share(rate, MOST_CAUGHT, options, |new| Some(Change::retyping(caught, new)));
    }
}

/// `None` for a handler that catches everything.
fn caught_types(handler: Node<'_>) -> Option<Node<'_>> {
    let first = handler.first_part()?;
    match first.kind() {
        Kind::Block => None,
        Kind::Alias | Kind::Parameter => first.parts().find(|part| !part.is(Kind::Modifiers)),
        _ => Some(first),
    }
}

/// Catches the error, and reports it or gives up as the function does elsewhere.
fn add_handler(site: &Site, catch: &str, candidates: &mut Candidates) {
    let statement = site.statement;
    let can_wrap = site.is_in_body()
        && !matches!(statement.kind(), Kind::Declaration | Kind::Raise)
        && statement.body().is_none()
        && statement.child(Role::Callee).is_none();
    if !can_wrap {
        return;
    }
    let Some(lines) = lines_of(statement) else { return };
    let rate = if site.facts.expected_error.is_some() { NEW_HANDLER_FOR_EXPECTED_ERROR_RATE } else { NEW_HANDLER_RATE };
    for &error_type in &site.failure.passing_through {
        let header = catch.replace("{type}", error_type);
        candidates.share(rate, MOST_EXITS, site.exits(), |exit| {
            let edit =
                site.layout.instead(statement, &site.layout.compound(&[("try", &lines), (&header, &exit.lines)]))?;
            let title = format!("Catch {} and {}", code(error_type), code(&exit.lines.join(" ")));
            // The end of an iterator is an answer, not an error.
            let swallows = !exit.raises && !error_type.ends_with("Iteration");
            Some(Change::new([edit], title).silencing(swallows))
        });
    }
}
