//! An element of a literal collection added, dropped or swapped, and the commas that go with it.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::expr::{Expr, replace};
use crate::offers::{Change, Offers, code, tally};
use crate::site::Site;
use crate::spelling::{Spelling, lists};

pub fn propose(site: &Site, offers: &mut Offers) {
    for list in site.nodes.iter().copied().filter(|node| node.kind().is_collection() || node.is(Kind::Pattern)) {
        let items: Vec<Node> = list.parts().collect();
        let is_choice =
            list.is(Kind::Set) || list.parent().is_some_and(|up| up.op().ends_with("in") || up.is(Kind::Catch));
        let is_sequence = !list.is(Kind::Dict) && !is_choice && list.token("{").is_none_or(|_| site.typed);
        if !list.is(Kind::Pattern) && !list.is_written() && !list.is_in(Kind::Catch) {
            add(site, list, &items, if is_choice { 1.5 } else { 0.5 }, offers);
            for &item in
                items.iter().take(30).filter(|_| items.len() > 2 || (items.len() == 2 && !list.is(Kind::Tuple)))
            {
                let change = || Change::new([remove_item(item)], format!("Drop the element {}", code(item.text())));
                offers.offer(0.2 / items.len() as f64, || Some(change().of(list)));
            }
        }
        let values: Vec<Node> = items
            .iter()
            .take(30)
            .filter_map(|it| if it.is(Kind::Pair) { it.child(Role::Value) } else { is_sequence.then_some(*it) })
            .collect();
        for pair in values.windows(2) {
            let fit =
                site.type_of(pair[0]).fits(site.type_of(pair[1]), site.typed).max(if site.typed { 0.0 } else { 0.4 });
            offers.offer(fit * 0.8 / items.len() as f64, || Some(swap(pair[0], pair[1]).of(list)));
        }
    }
    // `isinstance(a, int)` takes a choice of types too.
    for (call, _) in site.calls().filter(|it| {
        it.0.callee_name().is_some_and(|name| lists("isinstance issubclass startswith endswith", name.text()))
    }) {
        let Some(only) = call.arguments().pop().filter(|it| !it.is(Kind::Tuple) && !site.language.rules.braces) else {
            continue;
        };
        offers.share(0.5, 8, further(site, &[only]), |text| {
            Some(Change::replacing(only, &Expr::atom(format!("({}, {text})", only.text()))))
        });
    }
}

fn add<'a>(site: &Site<'a>, list: Node<'a>, items: &[Node<'a>], rate: f64, offers: &mut Offers) {
    let mut options = further(site, items);
    let is_listed = |text: &str| items.iter().any(|item| item.parts().chain([*item]).any(|it| it.text() == text));
    let is_record = list.is(Kind::Dict);
    for term in site.terms_at(list).filter(|term| !is_listed(term.text())) {
        let like = items.last().map(|it| site.type_of(it.child(Role::Value).unwrap_or(*it))).unwrap_or_default();
        let fit = if is_record { 0.5 } else { term.ty.fits(like, site.typed) };
        let kin = items
            .iter()
            .filter_map(|it| it.last_name())
            .map(|it| Spelling::of(it.text()).pull(&term.spelling))
            .fold(1.0, f64::max);
        let text = match () {
            _ if !is_record => term.text().to_owned(),
            _ if !site.language.rules.braces => format!("{0}{1}{0}: {2}", site.layout.quote, term.name, term.text()),
            _ if term.name == term.text() => term.name.to_owned(),
            _ => format!("{}: {}", term.name, term.text()),
        };
        let is_literal = items.last().is_some_and(|it| it.kind().is_literal());
        options.push((
            text,
            term.weight
                * fit
                * kin
                * if term.is_unused() {
                    2.0
                } else if is_literal {
                    0.02
                } else {
                    0.2
                },
        ));
    }
    offers.share(rate * if items.is_empty() { 0.2 } else { 1.0 }, 30, options, |text| {
        Some(Change::new([insert_item(list, items.len(), &text)?], format!("Add the element {}", code(&text))).of(list))
    });
}

/// What the file lists beside these items elsewhere, and other things of their kind.
fn further<'a>(site: &Site<'a>, items: &[Node<'a>]) -> Vec<(String, f64)> {
    let Some(&last) = items.last() else { return Vec::new() };
    let key = |item: Node<'a>| item.child(Role::Key).unwrap_or(item).text();
    let has = |other: Node<'a>| items.iter().take(40).any(|item| key(*item) == key(other));
    let mut found: Vec<(String, f64)> = Vec::new();
    for &node in site.nearby.iter().filter(|it| it.kind() == last.kind() && it.text().len() < 40 && !has(**it)) {
        let company = node.parent().filter(|up| up.kind().is_collection());
        let is_company = company.is_some_and(|list| list.parts().take(40).any(has));
        if (is_company || node.is(Kind::String)) && !node.text().contains(['\n', '\r']) && site.can_borrow(node) {
            found.push((node.text().to_owned(), site.closeness(node) * if is_company { 3.0 } else { 0.15 }));
        }
    }
    for item in items.iter().take(10).filter(|it| it.is(Kind::Name)) {
        let same_sort =
            site.idioms.sorts.iter().filter(|row| lists(row.1, item.text())).flat_map(|row| row.1.split(' '));
        let kin = same_sort
            .chain(site.counterparts(item.text()))
            .filter(|name| site.knows(name) && !items.iter().any(|it| it.text() == *name));
        found.extend(kin.map(|name| (name.to_owned(), 0.4)));
    }
    if let Some(object) = last.child(Role::Object).filter(|_| last.is(Kind::Member)) {
        let paths = site
            .members_of(object)
            .known
            .into_iter()
            .filter(|it| !it.is_method)
            .map(|it| format!("{}.{}", object.text(), it.name));
        found.extend(paths.filter(|path| !items.iter().any(|it| it.text() == path)).map(|path| (path, 0.2)));
    }
    if last.kind().is_literal() && !site.typed && !items.iter().any(|it| it.is(Kind::Null)) {
        found.push((site.idioms.null.to_owned(), 0.05));
    }
    tally(found.into_iter().map(|(text, weight)| (text.clone(), text, weight)))
}

/// Puts `text` at a place in a list of arguments, parameters or elements; on its own line if the others are.
pub fn insert_item(list: Node, place: usize, text: &str) -> Option<Edit> {
    let (source, items) = (list.source(), list.parts().collect::<Vec<_>>());
    let Some(&beside) = items.get(place).or(items.last()) else {
        let at = list.children().next()?.end();
        return Some(Edit::new(at..at, if list.is(Kind::Tuple) { format!("{text},") } else { text.to_owned() }));
    };
    let indent = source.indent(beside.line());
    let is_stacked = source.text().line_range(beside.line()).start + indent.len() == beside.start();
    let separator = if is_stacked { format!(",{}{indent}", source.text().newline()) } else { ", ".to_owned() };
    let comma = list.children().find(|it| it.start() == beside.end() && it.text() == ",");
    Some(match comma {
        _ if place < items.len() => Edit::new(beside.start()..beside.start(), format!("{text}{separator}")),
        // The comma of `(a,)` is no longer needed.
        Some(comma) if !is_stacked && items.len() == 1 => Edit::new(comma.range(), format!(", {text}")),
        _ => Edit::new(beside.end()..beside.end(), format!("{separator}{text}")),
    })
}

pub fn remove_item(item: Node) -> Edit {
    let list = item.parent().unwrap_or(item);
    let next = list.parts().find(|other| other.start() >= item.end());
    let previous = list.parts().take_while(|other| *other != item).last();
    let range = match (previous, next) {
        (_, Some(next)) => item.start()..next.start(),
        (Some(previous), None) => previous.end()..item.end(),
        (None, None) => item.start()..list.token(",").map_or(item.end(), Node::end),
    };
    Edit::new(range, "")
}

pub fn swap(one: Node, other: Node) -> Change {
    let edits = [(one, other), (other, one)].map(|(place, new)| replace(place, &Expr::of(new)));
    Change::new(edits, format!("Swap {} and {}", code(one.text()), code(other.text())))
}
