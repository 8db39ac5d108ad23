//! Another function or method (`min` becomes `max`), or a call taken away.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use super::name::is_undefined;
use crate::expr::Expr;
use crate::failure::is_exception;
use crate::offers::{Change, Offers, code, tally};
use crate::site::{Site, is_discarded};
use crate::spelling::Spelling;

pub fn propose(site: &Site, offers: &mut Offers) {
    for call in site.nodes.iter().copied().filter(|node| matches!(node.kind(), Kind::Call | Kind::New)) {
        if let Some(name) = call.callee_name().filter(|name| !name.is(Kind::This) && !is_exception(name.text())) {
            replace(site, call, name, offers);
            unwrap(site, call, offers);
        }
    }
}

fn replace<'a>(site: &Site<'a>, call: Node<'a>, name: Node<'a>, offers: &mut Offers) {
    let (old, count) = (name.text(), call.arguments().len());
    let members = call.receiver().map(|object| site.members_of(object));
    let lacks = |name: &str| members.as_ref().is_some_and(|members| members.lacks(name));
    let is_blamed = site.failure.shows(Symptom::Name) && site.failure.blames(old);
    let is_missing = if members.is_some() { is_blamed } else { is_undefined(site, name) };

    let mut names: Vec<(&str, f64)> = Vec::new();
    for other in site.counterparts(old) {
        let is_absent = if members.is_some() { lacks(other) } else { !site.knows(other) };
        names.push((other, if is_absent { 0.0 } else { 2.5 }));
    }
    match &members {
        Some(members) => {
            let methods = members.known.iter().filter(|it| it.is_method);
            let called =
                site.local.iter().filter(|it| it.receiver().map(Node::text) == call.receiver().map(Node::text));
            names.extend(
                called.filter_map(|it| it.callee_name()).filter(|it| !lacks(it.text())).map(|it| (it.text(), 0.25)),
            );
            names.extend(methods.map(|it| (it.name, if it.declaration.is_some() { 0.25 } else { 0.06 })));
        }
        None => {
            let is_class = |name: &str| name.starts_with(char::is_uppercase);
            let is_callable = |it: &Node<'a>| !it.is_variable() || site.type_of(*it).sort == Sort::Function;
            let declared = site.visible.values().filter(|it| is_callable(it) && is_class(it.text()) == is_class(old));
            names.extend(declared.map(|it| (it.text(), if it.is_local() { 0.6 } else { 0.15 })));
            let called =
                site.local.iter().filter(|it| it.is(Kind::Name) && it.role() == Role::Callee && site.knows(it.text()));
            names.extend(called.map(|it| (it.text(), 0.25)));
            names.extend(site.idioms.globals.split(' ').filter(|_| is_missing).map(|name| (name, 0.05)));
        }
    }
    names.sort_by(|a, b| a.0.cmp(b.0));
    let spelling = Spelling::of(old);
    let pull = |name| Spelling::of(name).pull(&spelling).powf(if is_missing { 2.0 } else { 1.0 });
    let mut options = tally(names.into_iter().filter(|it| it.0 != old).map(|(name, weight)| (name, name, weight)));
    options.iter_mut().for_each(|option| option.1 *= pull(option.0));
    options.sort_by(|a, b| b.1.total_cmp(&a.1));
    options.truncate(60);

    let is_plain = call.arguments().iter().all(|it| !it.is(Kind::Spread));
    for (name, weight) in &mut options {
        let targets = site.targets(call, name);
        let signatures: Vec<_> = targets.iter().map(|it| site.signature(*it)).collect();
        if is_plain && !targets.is_empty() && !signatures.iter().any(|it| it.accepts(count)) {
            *weight = 0.0;
        } else if signatures.iter().any(|it| it.parameters.len() == count) {
            *weight *= 1.5;
        }
        if !is_discarded(call) && !is_missing {
            let result = targets.first().map_or_else(|| site.standard_result(name), |it| site.returned(*it));
            *weight *= result.fits(site.type_of(call), site.typed).sqrt();
        }
    }
    offers.share(if is_missing { 25.0 } else { 1.1 }, 40, options, |new| Some(Change::retyping(name, new)));
    if let Some(callee) = call.child(Role::Callee).filter(|it| count == 0 && it.is(Kind::Member) && !is_discarded(call))
    {
        let is_field = members.is_some_and(|all| all.known.iter().any(|it| it.name == old && !it.is_method));
        let rate = if is_field && !site.typed { 3.0 } else { 0.004 } * site.failure.favours(Symptom::Type, 8.0);
        offers.offer(rate, || Some(Change::replacing(call, &Expr::of(callee))));
    }
}

fn unwrap<'a>(site: &Site<'a>, call: Node<'a>, offers: &mut Offers) {
    if is_discarded(call) || call.is_in(Kind::Raise) {
        return;
    }
    let arguments = call.arguments();
    let is_value = |node: &Node| {
        !node.is_receiver()
            && node.declaration().is_none_or(|it| it.is_variable())
            && !node.text().starts_with(char::is_uppercase)
    };
    let receiver = call.receiver().filter(is_value);
    let inner = arguments.iter().take(2).filter(|it| it.kind().is_expression() && !it.kind().is_literal());
    let options =
        receiver.iter().map(|it| (*it, 1.0)).chain(inner.map(|it| (*it, if receiver.is_some() { 0.15 } else { 1.0 })));
    let options = options
        .map(|(inner, weight)| (inner, weight * site.type_of(inner).fits(site.type_of(call), site.typed).sqrt()));
    offers.share(if arguments.len() > 1 { 0.08 } else { 0.2 }, 3, options, |inner| {
        let title = format!("Drop the call of {}", code(call.callee_name()?.text()));
        Some(Change::replacing(call, &Expr::of(inner)).titled(title))
    });
}
