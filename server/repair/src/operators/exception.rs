//! Another type of error where it is raised or caught, one more type for a handler, or a new handler.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use super::element::insert_item;
use crate::failure::is_exception;
use crate::layout::lines_of;
use crate::offers::{Change, Offers, code, tally};
use crate::site::Site;

pub fn propose(site: &Site, offers: &mut Offers) {
    if site.statement.is(Kind::Raise) {
        let raised = site
            .statement
            .first_part()
            .and_then(|it| it.callee_name().or(it.last_name().filter(|it| is_exception(it.text()))));
        if let Some(name) = raised {
            let awaited = site.facts.awaited.and_then(|it| it.kind.as_deref());
            let options =
                types(site, site.failure.named().chain(awaited).collect()).into_iter().filter(|it| it.0 != name.text());
            offers.share(1.5, 8, options, |new| Some(Change::retyping(name, new)));
        }
    }
    if site.idioms.catch.is_none() {
        return;
    }
    if site.statement.is(Kind::Catch) {
        widen(site, site.statement, site.failure.raised().collect(), offers);
    }
    // A handler that lets an error pass never runs, so it is found from the statement that raised the error.
    if !site.failure.passing_through.is_empty() {
        let is_guarded = |up: &Node| up.is(Kind::Try) && up.body().is_some_and(|body| body.holds(site.statement));
        let guard = site.statement.ancestors().take_while(|up| !up.is(Kind::Function)).find(is_guarded);
        for handler in guard.into_iter().flat_map(Node::parts).filter(|it| it.is(Kind::Catch)) {
            widen(site, handler, site.failure.passing_through.clone(), offers);
        }
        handle(site, offers);
    }
}

/// The error types that could be meant; above all those that the failure names.
fn types<'a>(site: &Site<'a>, named: Vec<&'a str>) -> Vec<(&'a str, f64)> {
    let standard = site.idioms.errors.split(' ').enumerate().map(|(rank, name)| (name, 0.3 / (1.0 + rank as f64)));
    let used = site.nearby.iter().filter(|it| it.is_leaf() && !it.is(Kind::Property) && is_exception(it.text()));
    let used: Vec<(&str, f64)> = used.map(|it| (it.text(), 0.5 * site.closeness(*it))).collect();
    let is_known = |name: &&str| {
        site.knows(name)
            || used.iter().any(|it| it.0 == *name)
            || site.facts.vocabulary.class(site.language, name).is_none()
    };
    let named: Vec<_> = named.into_iter().filter(is_known).map(|name| (name, 8.0)).collect();
    tally(standard.chain(used).chain(named).map(|(name, weight)| (name, name, weight)))
}

fn widen<'a>(site: &Site<'a>, handler: Node<'a>, raised: Vec<&'a str>, offers: &mut Offers) {
    let Some(first) = handler.first_part().filter(|it| !it.is(Kind::Block)) else { return };
    let Some(caught) = (if matches!(first.kind(), Kind::Alias | Kind::Parameter) {
        first.parts().find(|it| !it.is(Kind::Modifiers))
    } else {
        Some(first)
    }) else {
        return;
    };
    let is_own = handler == site.statement;
    let mut options = types(site, raised.clone());
    options.retain(|it| !caught.tokens().any(|token| token == it.0) && (is_own || raised.contains(&it.0)));
    let swallows = handler.body().is_none_or(|body| body.parts().all(|it| it.text() == site.idioms.nothing));
    offers.share(if is_own { 1.5 } else { 5.0 }, 6, options.clone(), |new| {
        let both =
            || Edit::new(caught.range(), site.idioms.catch_both.replace("{old}", caught.text()).replace("{new}", new));
        let edit = if caught.is(Kind::Tuple) { insert_item(caught, usize::MAX, new)? } else { both() };
        Some(Change::new([edit], format!("Also catch {}", code(new))).silencing(swallows))
    });
    // If the old type was a slip, it goes; the tests tell whether it was needed.
    if !caught.is(Kind::Tuple) {
        offers.share(if is_own { 1.2 } else { 4.0 }, 6, options, |new| Some(Change::retyping(caught, new)));
    }
}

/// Catches the error, and reports it or gives up as the function does elsewhere.
fn handle(site: &Site, offers: &mut Offers) {
    let declares = site.statement.is(Kind::Declaration) || site.statement.body().is_some();
    let (Some(catch), Some(lines), true) =
        (site.idioms.catch, lines_of(site.statement), site.is_in_body() && !declares)
    else {
        return;
    };
    if site.statement.is(Kind::Raise) || site.statement.child(Role::Callee).is_some() {
        return;
    }
    for &kind in &site.failure.passing_through {
        offers.share(if site.facts.awaited.is_some() { 3.0 } else { 0.5 }, 6, site.exits(), |exit| {
            let header = catch.replace("{type}", kind);
            let edit = site
                .layout
                .instead(site.statement, &site.layout.compound(&[("try", &lines), (&header, &exit.lines)]))?;
            // The end of an iterator is an answer, not an error.
            let swallows = !exit.raises && !kind.ends_with("Iteration");
            Some(
                Change::new([edit], format!("Catch {} and {}", code(kind), code(&exit.lines.join(" "))))
                    .silencing(swallows),
            )
        });
    }
}
