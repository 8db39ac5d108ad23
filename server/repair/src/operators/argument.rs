//! An argument added, dropped, swapped with another or given another keyword.

use redgreen_syntax::{Arguments, Kind, Node, Role, Sort, Symptom};

use super::items::{insert_item, remove_item, swap};
use crate::candidates::{Candidates, Change};
use crate::site::{Parameter, Signature, Site, Term};
use crate::spelling::Spelling;
use crate::text::{code, is_short_line, lists};
use crate::usage::{callee_text, last_name_text, value_of};
use crate::weights::{Tally, factor_if};

const ADD_RATE: f64 = 0.8;
const ADD_RATE_WITH_UNUSED_VARIABLE: f64 = 1.6;
const DROP_LAST_RATE: f64 = 0.25;
const DROP_OTHER_RATE: f64 = 0.04;
const SWAP_RATE: f64 = 0.4;
const SWAP_WITH_RECEIVER_RATE: f64 = 0.15;
const KEYWORD_RATE: f64 = 0.5;
const BLAMED_KEYWORD_RATE: f64 = 20.0;

const ARITY_ERROR_BOOST: f64 = 10.0;
/// For a call that no known signature accepts.
const WRONG_COUNT_BOOST: f64 = 5.0;
const TYPE_ERROR_BOOST: f64 = 3.0;

// The weight of a further argument.
const TERM_FOR_PARAMETER: f64 = 0.15;
const UNUSED_FOR_PARAMETER_FACTOR: f64 = 6.0;
const SPELLING_EXPONENT: f64 = 1.5;
const LOWEST_WEIGHT_FOR_PARAMETER: f64 = 0.03;
const BOOLEAN_FOR_PARAMETER: f64 = 0.4;
const UNUSED_TERM: f64 = 0.4;
const USED_TERM: f64 = 0.015;
const REST_PARAMETER_FACTOR: f64 = 4.0;
const AS_KEYWORD_FACTOR: f64 = 0.7;
const NAMESAKE_IN_THE_MIDDLE: f64 = 1.5;
const STANDARD_KEYWORD: f64 = 0.3;
const STANDARD_ARGUMENT: f64 = 0.25;
const PASSED_IN_FILE: f64 = 0.5;
const PASSED_IN_PROJECT: f64 = 0.2;

/// Where nothing checks types, any two arguments can be swapped.
const LOWEST_DYNAMIC_FIT: f64 = 0.4;
/// The bounds on how much the names of the parameters speak against a swap, or for it.
const LOWEST_SWAP_GAIN: f64 = 0.1;
const HIGHEST_SWAP_GAIN: f64 = 12.0;
const OTHER_KEYWORD: f64 = 0.3;

const MOST_ADDED: usize = 14;
const MOST_UNFILLED: usize = 12;
const MOST_SWAPPED: usize = 6;
const MOST_KEYWORDS: usize = 6;
const LONGEST_BORROWED: usize = 50;

struct Call<'a> {
    node: Node<'a>,
    list: Node<'a>,
    name: &'a str,
    arguments: Vec<Node<'a>>,
    /// How many arguments go by position.
    positional: usize,
    signatures: Vec<Signature<'a>>,
}

impl<'a> Call<'a> {
    fn new(site: &Site<'a>, node: Node<'a>, list: Node<'a>) -> Call<'a> {
        let arguments = node.arguments();
        let is_named = |argument: Node| argument.is(Kind::Keyword) || argument.text().starts_with("**");
        let positional = arguments.iter().take_while(|argument| !is_named(**argument)).count();
        Call { node, list, name: callee_text(node), arguments, positional, signatures: site.signatures(node) }
    }

    /// Whether a call with this many arguments can work, as far as is known.
    fn allows(&self, count: usize) -> bool {
        self.arguments.iter().any(|argument| argument.is(Kind::Spread))
            || self.signatures.is_empty()
            || self.signatures.iter().any(|signature| signature.accepts(count))
    }

    fn has_keyword(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| argument.child(Role::Key).is_some_and(|key| key.text() == name))
    }

    fn passes(&self, text: &str) -> bool {
        self.arguments.iter().any(|argument| value_of(*argument).text() == text)
    }

    /// The place of a further keyword argument: the end, but before any `**rest`.
    fn keyword_place(&self) -> usize {
        let ends_with_rest = self.arguments.last().is_some_and(|last| last.text().starts_with("**"));
        self.arguments.len() - usize::from(ends_with_rest)
    }

    /// The parameters that it leaves to their defaults, with their places.
    fn unfilled(&self) -> impl Iterator<Item = (usize, &Parameter<'a>)> {
        let all = self.signatures.iter().flat_map(|signature| signature.parameters.iter().enumerate());
        all.filter(|(place, parameter)| *place >= self.positional && !self.has_keyword(parameter.name))
    }

    /// The optional arguments that are often forgotten for a standard function of its name.
    fn standard_options(&self, site: &Site) -> Vec<&'static str> {
        let rows = site.idioms.options.iter().filter(|(functions, _)| lists(functions, self.name));
        rows.flat_map(|(_, options)| options.iter().copied()).collect()
    }
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    for (node, list) in site.calls() {
        let call = Call::new(site, node, list);
        let boost = site.failure.boost(Symptom::Arity, ARITY_ERROR_BOOST)
            * factor_if(!call.allows(call.arguments.len()), WRONG_COUNT_BOOST);
        add(site, &call, boost, candidates);
        drop_each(&call, boost, candidates);
        if !lists("min max", call.name) {
            swap_arguments(site, &call, candidates);
        }
        swap_with_receiver(site, &call, candidates);
        for key in call.arguments.iter().filter_map(|argument| keyword_of(*argument)) {
            replace_keyword(site, &call, key, candidates);
        }
    }
}

fn keyword_of(argument: Node<'_>) -> Option<Node<'_>> {
    if argument.is(Kind::Keyword) { argument.child(Role::Key) } else { None }
}

fn add<'a>(site: &Site<'a>, call: &Call<'a>, boost: f64, candidates: &mut Candidates) {
    if !call.allows(call.arguments.len() + 1) {
        candidates.pruned += site.terms.len() as u64;
        return;
    }
    let terms: Vec<&Term> = site.terms_at(call.node).filter(|term| !call.passes(term.text())).collect();
    let mut further = FurtherArguments { site, call, options: Tally::new() };
    for (place, parameter) in call.unfilled().take(MOST_UNFILLED) {
        further.for_parameter(place, parameter, &terms);
    }
    for term in &terms {
        further.for_term(term);
    }
    if call.signatures.is_empty() {
        further.as_standard();
    }
    further.as_in_other_calls();

    let rate = if site.has_unused_variable() { ADD_RATE_WITH_UNUSED_VARIABLE } else { ADD_RATE };
    candidates.share(rate * boost, MOST_ADDED, further.options.into_options(), |(place, text)| {
        let title = format!("Pass {} to {}", code(&text), code(call.name));
        Some(Change::new([insert_item(call.list, place, &text)?], title).of(call.node))
    });
}

/// Collects the arguments that a call may lack, each with its place.
struct FurtherArguments<'s, 'a> {
    site: &'s Site<'a>,
    call: &'s Call<'a>,
    options: Tally<(usize, String), (usize, String)>,
}

impl<'a> FurtherArguments<'_, 'a> {
    fn push(&mut self, place: usize, text: &str, weight: f64) {
        self.options.add((place, text.to_owned()), weight);
    }

    fn has_keywords(&self) -> bool {
        self.site.rules.arguments == Arguments::Keywords
    }

    /// The values that suit a parameter's name and type.
    fn for_parameter(&mut self, place: usize, parameter: &Parameter<'a>, terms: &[&Term<'a>]) {
        let spelling = Spelling::of(parameter.name);
        let mut values = Vec::new();
        for term in terms {
            let fit = self.site.fit(term.ty, parameter.ty) * term.spelling.affinity(&spelling).powf(SPELLING_EXPONENT);
            let weight =
                TERM_FOR_PARAMETER * term.weight * fit * factor_if(term.is_unused(), UNUSED_FOR_PARAMETER_FACTOR);
            if weight > LOWEST_WEIGHT_FOR_PARAMETER {
                let prefers_keyword = parameter.optional && (place > 1 || term.name != parameter.name);
                values.push((term.text(), weight, prefers_keyword));
            }
        }
        if parameter.ty.sort == Sort::Boolean {
            values.extend(self.site.idioms.booleans.map(|truth| (truth, BOOLEAN_FOR_PARAMETER, true)));
        }
        let end = self.call.keyword_place();
        let is_next = place == self.call.positional && end == self.call.positional;
        for (value, weight, prefers_keyword) in values {
            if self.has_keywords() && (prefers_keyword || !is_next) {
                self.push(end, &format!("{}={value}", parameter.name), weight);
            } else if is_next {
                self.push(end, value, weight);
            }
        }
    }

    /// A term at each place where the call could take it.
    fn for_term(&mut self, term: &Term<'a>) {
        let call = self.call;
        let weight = term.weight * if term.is_unused() { UNUSED_TERM } else { USED_TERM };
        let holder = self.site.visible.get(term.text()).and_then(|name| name.parent());
        let pattern = holder.filter(|up| up.is(Kind::Pattern) && up.is_in(Kind::Parameters)).map(Node::text);
        match pattern {
            Some(rest) if call.passes(rest) => {}
            Some(rest) if rest.starts_with("**") => {
                self.push(call.arguments.len(), rest, REST_PARAMETER_FACTOR * weight)
            }
            Some(rest) if rest.starts_with(['*', '.']) => {
                self.push(call.positional, rest, REST_PARAMETER_FACTOR * weight)
            }
            _ if call.signatures.is_empty() || call.signatures.iter().any(|signature| signature.takes_more) => {
                self.push(call.positional, term.text(), weight);
                if self.has_keywords() && term.is_local && !call.has_keyword(term.name) {
                    self.push(call.keyword_place(), &format!("{0}={0}", term.name), AS_KEYWORD_FACTOR * weight);
                }
            }
            _ => {}
        }
        // An argument that is missing in the middle shifts those after it.
        for signature in &call.signatures {
            for (place, parameter) in signature.parameters.iter().enumerate().take(call.positional) {
                if parameter.name == term.name {
                    self.push(place, term.text(), NAMESAKE_IN_THE_MIDDLE);
                }
            }
        }
    }

    fn as_standard(&mut self) {
        let call = self.call;
        for option in call.standard_options(self.site) {
            let text = self.site.layout.requote(option);
            match option.split_once('=') {
                Some((keyword, _)) if self.has_keywords() => {
                    if !call.has_keyword(keyword) {
                        self.push(call.keyword_place(), &text, STANDARD_KEYWORD);
                    }
                }
                _ => self.push(call.positional, &text, STANDARD_ARGUMENT),
            }
        }
    }

    fn as_in_other_calls(&mut self) {
        let site = self.site;
        let call = self.call;
        for other in site.facts.vocabulary.calls(site.language, call.name) {
            let weight = if other.source().path() == site.source.path() { PASSED_IN_FILE } else { PASSED_IN_PROJECT };
            for (place, argument) in other.arguments().into_iter().enumerate() {
                let place = match keyword_of(argument) {
                    Some(keyword) if !call.has_keyword(keyword.text()) => call.keyword_place(),
                    None if place == call.positional && !argument.is(Kind::Spread) => place,
                    _ => continue,
                };
                if is_short_line(argument.text(), LONGEST_BORROWED) && site.can_borrow(argument) {
                    self.push(place, argument.text(), weight);
                }
            }
        }
    }
}

fn drop_each(call: &Call, boost: f64, candidates: &mut Candidates) {
    for &argument in &call.arguments {
        let is_last = call.arguments.last() == Some(&argument) || argument.is(Kind::Keyword);
        let rate = if !call.allows(call.arguments.len() - 1) {
            0.0
        } else if is_last && call.arguments.len() > 1 {
            DROP_LAST_RATE
        } else {
            DROP_OTHER_RATE
        };
        candidates.add(rate * boost, || {
            let title = format!("Drop the argument {}", code(argument.text()));
            Some(Change::new([remove_item(argument)], title).of(call.node))
        });
    }
}

fn swap_arguments<'a>(site: &Site<'a>, call: &Call<'a>, candidates: &mut Candidates) {
    let values: Vec<Node> = call
        .arguments
        .iter()
        .take(MOST_SWAPPED)
        .map(|&argument| if argument.is(Kind::Keyword) { value_of(argument) } else { argument })
        .collect();
    let boost = site.failure.boost(Symptom::Type, TYPE_ERROR_BOOST);
    for (at, &one) in values.iter().enumerate() {
        for (other_at, &other) in values.iter().enumerate().skip(at + 1) {
            if one.is(Kind::Spread) || other.is(Kind::Spread) {
                continue;
            }
            let mut fit = site.fit_of(one, other);
            if !site.is_statically_typed() {
                fit = fit.max(LOWEST_DYNAMIC_FIT);
            }
            let gain = suits(call, one, other_at) * suits(call, other, at)
                / (suits(call, one, at) * suits(call, other, other_at));
            let weight = fit * gain.clamp(LOWEST_SWAP_GAIN, HIGHEST_SWAP_GAIN) / (other_at - at) as f64;
            candidates.add(SWAP_RATE * weight * boost, || Some(swap(one, other).of(call.node)));
        }
    }
}

/// How well the name of a value goes with that of the parameter at a place.
fn suits(call: &Call, value: Node, place: usize) -> f64 {
    let keyword = call.arguments[place].child(Role::Key).map(Node::text);
    let parameter = keyword.or_else(|| Some(call.signatures.first()?.parameters.get(place)?.name));
    Spelling::of(last_name_text(value)).affinity(&Spelling::of(parameter.unwrap_or_default()))
}

/// `a.f(b)` becomes `b.f(a)`.
fn swap_with_receiver<'a>(site: &Site<'a>, call: &Call<'a>, candidates: &mut Candidates) {
    if let Some(receiver) = call.node.receiver()
        && let &[argument] = &call.arguments[..]
        && argument.kind().is_expression()
    {
        let fit = site.fit_of(receiver, argument);
        candidates.add(SWAP_WITH_RECEIVER_RATE * fit * fit, || Some(swap(receiver, argument).of(call.node)));
    }
}

fn replace_keyword<'a>(site: &Site<'a>, call: &Call<'a>, key: Node<'a>, candidates: &mut Candidates) {
    let mut names: Vec<&str> = call.unfilled().map(|(_, parameter)| parameter.name).collect();
    for other in site.facts.vocabulary.calls(site.language, call.name) {
        names.extend(other.arguments().into_iter().filter_map(keyword_of).map(Node::text));
    }
    for option in call.standard_options(site) {
        if let Some((keyword, _)) = option.split_once('=') {
            names.push(keyword);
        }
    }
    for name in site.counterparts(key.text()) {
        names.push(name);
    }

    let old = Spelling::of(key.text());
    let value = key.parent().and_then(|argument| argument.child(Role::Value));
    let value = Spelling::of(value.map_or("", last_name_text));
    let mut options = Tally::new();
    for name in names.into_iter().filter(|name| !call.has_keyword(name)) {
        let new = Spelling::of(name);
        options.add(name, OTHER_KEYWORD * new.affinity(&old) * new.affinity(&value) / old.affinity(&value));
    }
    let rate = if site.failure.blames(Symptom::Arity, key.text()) { BLAMED_KEYWORD_RATE } else { KEYWORD_RATE };
    candidates.share(rate, MOST_KEYWORDS, options.into_options(), |name| Some(Change::retyping(key, name)));
}
