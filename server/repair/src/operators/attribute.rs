//! Another attribute (`box.left` becomes `box.right`), one more (`reply.body`), or one fewer.

use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use super::name::{hints, is_trivial};
use crate::expr::Expr;
use crate::members::Member;
use crate::offers::{Change, Offers};
use crate::site::{Site, is_discarded};
use crate::spelling::Spelling;
use crate::types::Type;

pub fn propose(site: &Site, offers: &mut Offers) {
    for member in site.each(Kind::Member).filter(|node| node.role() != Role::Callee && !site.statement.is(Kind::Import))
    {
        if let (Some(object), Some(property)) = (member.child(Role::Object), member.child(Role::Property)) {
            replace(site, member, object, property, offers);
            if !member.is_written() && !object.is_receiver() && !is_discarded(member) {
                let fit = site.type_of(object).fits(site.type_of(member), site.typed);
                offers.offer(0.06 * fit, || Some(Change::replacing(member, &Expr::of(object))));
            }
        }
    }
    for &node in site.values.iter().filter(|node| node.role() != Role::Object && !is_discarded(**node)) {
        if node.is_path() || matches!(node.kind(), Kind::Index | Kind::Call) {
            append(site, node, offers);
        }
    }
}

fn type_of<'a>(site: &Site<'a>, path: &str, member: &Member<'a>) -> Type<'a> {
    let declared = || member.declaration.filter(|it| !it.is_in(Kind::Function)).map(|it| site.declared_type(it));
    site.recorded_type(path).or_else(declared).unwrap_or_else(|| site.standard_result(member.name))
}

fn replace<'a>(site: &Site<'a>, member: Node<'a>, object: Node<'a>, property: Node<'a>, offers: &mut Offers) {
    let (mut members, hints, old) = (site.members_of(object), hints(site, member), property.text());
    let is_blamed = site.failure.shows(Symptom::Name) && site.failure.blames(old);
    let is_missing = !member.is_written() && is_blamed;
    // Reading a property that is not there is no error in JavaScript, and may be meant.
    let rate = if is_missing {
        25.0
    } else if members.lacks(old) && !member.is_written() {
        3.0
    } else {
        1.0
    };
    let counterparts: Vec<&str> = site.counterparts(old).collect();
    for &name in &counterparts {
        if members.lacks(name) {
            offers.pruned += 1;
        } else if !members.known.iter().any(|it| it.name == name) {
            members.known.push(Member { name, is_method: false, declaration: None });
        }
    }
    let is_method = members.known.iter().any(|it| it.name == old && it.is_method)
        && !members.known.iter().any(|it| it.name == old && !it.is_method);
    let options =
        members.known.iter().filter(|it| it.name != old && (it.is_method == is_method || !site.typed)).map(|other| {
            let path = format!("{}.{}", object.text(), other.name);
            let fit = if is_missing { 1.0 } else { type_of(site, &path, other).fits(site.type_of(member), site.typed) };
            let privacy =
                if other.name.starts_with('_') && !old.starts_with('_') && !object.is_receiver() { 0.1 } else { 1.0 };
            let habit = if counterparts.contains(&other.name) {
                4.0
            } else if site.term(&path).is_some_and(|it| it.reads > 0) {
                2.0
            } else {
                1.0
            };
            let weight = fit
                * privacy
                * habit
                * hints.pull(&Spelling::of(other.name))
                * if other.is_method == is_method { 1.0 } else { 0.03 };
            (other.name, if is_trivial(member, &path) { 0.0 } else { weight })
        });
    offers.share(rate, 40, options, |name| Some(Change::retyping(property, name)));
    if !member.is_written() {
        let rate = if is_method || (is_blamed && site.typed) {
            1.5
        } else if members.complete || site.typed {
            0.0
        } else {
            0.01
        };
        offers.offer(rate, || Some(Change::replacing(member, &Expr::of(member).followed_by("()"))));
    }
}

fn append<'a>(site: &Site<'a>, node: Node<'a>, offers: &mut Offers) {
    let ty = site.type_of(node);
    if !matches!(ty.sort, Sort::Object | Sort::Unknown) {
        return;
    }
    let (members, hints) = (site.members_of(node), hints(site, node));
    let takes_nothing = |member: &Member<'a>| match member.declaration.and_then(Node::parent) {
        Some(function) => {
            site.signature(function).parameters.iter().all(|it| it.optional && !site.language.rules.braces)
        }
        None => false,
    };
    let usable = members.known.iter().filter(|it| (!it.is_method || takes_nothing(it)) && !it.name.starts_with("__"));
    let options = usable
        .map(|member| (member, hints.pull(&Spelling::of(member.name)) * if member.is_method { 0.2 } else { 0.4 }));
    // Where types are declared, a value of another type rarely compiles.
    let rate = if site.typed { 0.03 } else { 0.2 } * site.failure.favours(Symptom::Type, 6.0);
    offers.share(rate, 8, options, |member| {
        let suffix = format!(".{}{}", member.name, if member.is_method { "()" } else { "" });
        Some(Change::replacing(node, &Expr::of(node).followed_by(&suffix)))
    });
}
