//! An argument added, dropped, swapped with another or given another keyword.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use super::element::{insert_item, remove_item, swap};
use crate::members::{Parameter, Signature};
use crate::offers::{Change, Offers, code, tally};
use crate::site::Site;
use crate::spelling::{Spelling, lists};

struct Call<'a> {
    node: Node<'a>,
    list: Node<'a>,
    name: &'a str,
    arguments: Vec<Node<'a>>,
    /// How many arguments go by position.
    placed: usize,
    signatures: Vec<Signature<'a>>,
}

impl<'a> Call<'a> {
    /// Whether a call with this many arguments can work, as far as is known.
    fn allows(&self, count: usize) -> bool {
        let is_spread = self.arguments.iter().any(|it| it.is(Kind::Spread));
        is_spread || self.signatures.is_empty() || self.signatures.iter().any(|it| it.accepts(count))
    }

    fn has_keyword(&self, name: &str) -> bool {
        self.arguments.iter().any(|it| it.child(Role::Key).is_some_and(|key| key.text() == name))
    }

    /// The parameters that it leaves to their defaults, with their places.
    fn unfilled(&self) -> impl Iterator<Item = (usize, &Parameter<'a>)> {
        let all = self.signatures.iter().flat_map(|it| it.parameters.iter().enumerate().skip(self.placed));
        all.filter(|(_, parameter)| !self.has_keyword(parameter.name))
    }
}

pub fn propose(site: &Site, offers: &mut Offers) {
    for (node, list) in site.calls() {
        let arguments = node.arguments();
        let is_named = |it: &&Node| it.is(Kind::Keyword) || it.text().starts_with("**");
        let placed = arguments.iter().take_while(|it| !is_named(it)).count();
        let name = node.callee_name().map_or("", Node::text);
        let call = Call { node, list, name, arguments, placed, signatures: site.signatures(node) };
        let is_wrong = !call.allows(call.arguments.len());
        let boost = site.failure.favours(Symptom::Arity, 10.0) * if is_wrong { 5.0 } else { 1.0 };
        add(site, &call, boost, offers);
        for &argument in &call.arguments {
            let is_last = call.arguments.last() == Some(&argument) || argument.is(Kind::Keyword);
            let rate = if call.arguments.len() == 1 {
                0.04
            } else if is_last {
                0.25
            } else {
                0.04
            };
            offers.offer(rate * boost * f64::from(call.allows(call.arguments.len() - 1)), || {
                Some(
                    Change::new([remove_item(argument)], format!("Drop the argument {}", code(argument.text())))
                        .of(node),
                )
            });
        }
        reorder(site, &call, offers);
        rename(site, &call, offers);
    }
}

fn add<'a>(site: &Site<'a>, call: &Call<'a>, boost: f64, offers: &mut Offers) {
    if !call.allows(call.arguments.len() + 1) {
        offers.pruned += site.terms.len() as u64;
        return;
    }
    let has_keywords = !site.language.rules.braces;
    let is_passed = |text: &str| call.arguments.iter().any(|it| it.child(Role::Value).unwrap_or(*it).text() == text);
    let terms = || site.terms_at(call.node).filter(|term| !is_passed(term.text()));
    let mut options: Vec<((usize, String), f64)> = Vec::new();
    let mut push = |place: usize, text: String, weight: f64| options.push(((place, text), weight));
    let end = call.arguments.len() - usize::from(call.arguments.last().is_some_and(|it| it.text().starts_with("**")));

    for (place, parameter) in call.unfilled().take(12) {
        let is_next = place == call.placed && end == call.placed;
        let (spelling, keyword) = (Spelling::of(parameter.name), |text: &str| format!("{}={text}", parameter.name));
        let mut pass = |text: &str, weight: f64, by_name: bool| match () {
            _ if has_keywords && (by_name || !is_next) => push(end, keyword(text), weight),
            _ if is_next => push(end, text.to_owned(), weight),
            _ => {}
        };
        for term in terms() {
            let fit = term.ty.fits(parameter.ty, site.typed) * term.spelling.pull(&spelling).powf(1.5);
            let weight = 0.15 * term.weight * fit * if term.is_unused() { 6.0 } else { 1.0 };
            if weight > 0.03 {
                pass(term.text(), weight, parameter.optional && (place > 1 || term.name != parameter.name));
            }
        }
        if parameter.ty.sort == Sort::Boolean {
            site.idioms.booleans.iter().for_each(|truth| pass(truth, 0.4, true));
        }
    }
    for term in terms() {
        let weight = term.weight * if term.is_unused() { 0.4 } else { 0.015 };
        let stars = site
            .visible
            .get(term.text())
            .and_then(|it| it.parent())
            .filter(|it| it.is(Kind::Pattern) && it.is_in(Kind::Parameters));
        match stars {
            Some(rest) if is_passed(rest.text()) => {}
            Some(rest) if rest.text().starts_with("**") => {
                push(call.arguments.len(), rest.text().to_owned(), 4.0 * weight)
            }
            Some(rest) if rest.text().starts_with(['*', '.']) => {
                push(call.placed, rest.text().to_owned(), 4.0 * weight)
            }
            _ if call.signatures.is_empty() || call.signatures.iter().any(|it| it.takes_more) => {
                push(call.placed, term.text().to_owned(), weight);
                if has_keywords && term.is_local && !call.has_keyword(term.name) {
                    push(end, format!("{0}={0}", term.name), 0.7 * weight);
                }
            }
            _ => {}
        }
        // An argument that is missing in the middle shifts those after it.
        for (place, parameter) in
            call.signatures.iter().flat_map(|it| it.parameters.iter().enumerate().take(call.placed))
        {
            if parameter.name == term.name {
                push(place, term.text().to_owned(), 1.5);
            }
        }
    }
    for option in site
        .idioms
        .options
        .iter()
        .filter(|row| lists(row.0, call.name) && call.signatures.is_empty())
        .flat_map(|row| row.1)
    {
        let text = option.replace('"', site.layout.quote);
        match option.split_once('=').filter(|_| has_keywords) {
            Some((keyword, _)) if call.has_keyword(keyword) => {}
            Some(_) => push(end, text, 0.3),
            None => push(call.placed, text, 0.25),
        }
    }
    for other in site.facts.vocabulary.calls(site.language, call.name) {
        let closeness = if other.source().path() == site.source.path() { 0.5 } else { 0.2 };
        for (place, argument) in other.arguments().into_iter().enumerate().filter(|it| it.1.text().len() < 50) {
            let keyword = argument.child(Role::Key).filter(|_| argument.is(Kind::Keyword));
            let is_new =
                keyword.map_or(place == call.placed && !argument.is(Kind::Spread), |it| !call.has_keyword(it.text()));
            if is_new && !argument.text().contains(['\n', '\r']) && site.can_borrow(argument) {
                push(if keyword.is_some() { end } else { place }, argument.text().to_owned(), closeness);
            }
        }
    }
    let options = tally(options.into_iter().map(|(option, weight)| (option.clone(), option, weight)));
    let rate = if site.terms.iter().any(|term| term.is_unused()) { 1.6 } else { 0.8 };
    offers.share(rate * boost, 14, options, |(place, text)| {
        let title = format!("Pass {} to {}", code(&text), code(call.name));
        Some(Change::new([insert_item(call.list, place, &text)?], title).of(call.node))
    });
}

fn reorder<'a>(site: &Site<'a>, call: &Call<'a>, offers: &mut Offers) {
    let values: Vec<Node> = call
        .arguments
        .iter()
        .take(6)
        .map(|it| if it.is(Kind::Keyword) { it.child(Role::Value).unwrap_or(*it) } else { *it })
        .collect();
    let suits = |value: Node, place: usize| {
        let keyword = call.arguments[place].child(Role::Key).map(Node::text);
        let parameter = keyword.or_else(|| Some(call.signatures.first()?.parameters.get(place)?.name));
        Spelling::of(value.last_name().map_or("", Node::text)).pull(&Spelling::of(parameter.unwrap_or_default()))
    };
    let mut options = Vec::new();
    for (at, &one) in values.iter().enumerate() {
        for (other_at, &other) in
            values.iter().enumerate().skip(at + 1).filter(|it| !it.1.is(Kind::Spread) && !one.is(Kind::Spread))
        {
            let fit = site.type_of(one).fits(site.type_of(other), site.typed);
            let gain = suits(one, other_at) * suits(other, at) / (suits(one, at) * suits(other, other_at));
            options.push((
                one,
                other,
                if site.typed { fit } else { fit.max(0.4) } * gain.clamp(0.1, 12.0) / (other_at - at) as f64,
            ));
        }
    }
    let commutes = lists("min max", call.name);
    for (one, other, weight) in options.into_iter().filter(|_| !commutes) {
        offers.offer(0.4 * weight * site.failure.favours(Symptom::Type, 3.0), || Some(swap(one, other).of(call.node)));
    }
    if let (Some(receiver), &[argument]) = (call.node.receiver(), &call.arguments[..])
        && !argument.is(Kind::Keyword)
        && argument.kind().is_expression()
    {
        let fit = site.type_of(receiver).fits(site.type_of(argument), site.typed);
        offers.offer(0.15 * fit * fit, || Some(swap(receiver, argument).of(call.node)));
    }
}

fn rename<'a>(site: &Site<'a>, call: &Call<'a>, offers: &mut Offers) {
    for key in call.arguments.iter().filter(|it| it.is(Kind::Keyword)).filter_map(|it| it.child(Role::Key)) {
        let used = site
            .facts
            .vocabulary
            .calls(site.language, call.name)
            .flat_map(Node::arguments)
            .filter(|it| it.is(Kind::Keyword));
        let standard = site.idioms.options.iter().filter(|row| lists(row.0, call.name)).flat_map(|row| row.1);
        let names = call.unfilled().map(|it| it.1.name).chain(used.filter_map(|it| Some(it.child(Role::Key)?.text())));
        let names = names
            .chain(standard.filter_map(|it| Some(it.split_once('=')?.0)))
            .chain(site.counterparts(key.text()).map(|it| it as &str));
        let value = key.parent().and_then(|it| it.child(Role::Value)?.last_name()).map_or("", Node::text);
        let (old, value) = (Spelling::of(key.text()), Spelling::of(value));
        let weigh = |name| 0.3 * Spelling::of(name).pull(&old) * Spelling::of(name).pull(&value) / old.pull(&value);
        let options = tally(names.filter(|name| !call.has_keyword(name)).map(|name| (name, name, weigh(name))));
        let rate = if site.failure.shows(Symptom::Arity) && site.failure.blames(key.text()) { 20.0 } else { 0.5 };
        offers.share(rate, 6, options, |name| Some(Change::using(key, Edit::new(key.range(), name), name)));
    }
}
