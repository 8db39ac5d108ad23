//! A value passed through a function or method that the file defines, or that it applies to other values.

use redgreen_syntax::{Kind, Node, Role};

use crate::expr::Expr;
use crate::offers::{Change, Offers, tally};
use crate::site::{Site, is_discarded};
use crate::spelling::Spelling;
use crate::types::Type;

/// Something that turns one value into another.
struct Helper<'a> {
    /// What is written before and after the value. Nothing stands before it for a method.
    around: (String, String),
    /// What its input is called, and the types that it takes and gives.
    input: Spelling,
    takes: Type<'a>,
    gives: Type<'a>,
}

pub fn propose(site: &Site, offers: &mut Offers) {
    let is_open = |it: &&Node| {
        !it.kind().is_literal()
            && !it.is_receiver()
            && !is_discarded(**it)
            && !it.text().starts_with(char::is_uppercase)
    };
    let values: Vec<Node> = site.values.iter().filter(is_open).copied().take(16).collect();
    if values.is_empty() {
        return;
    }
    let helpers = tally(
        defined(site).into_iter().chain(applied(site)).map(|(helper, weight)| (helper.around.clone(), helper, weight)),
    );
    for node in values {
        let (ty, spelling) = (site.type_of(node), Spelling::of(node.last_name().map_or("", Node::text)));
        let outer = node.ancestors().nth(1).filter(|it| it.is(Kind::Call)).map_or("", Node::text);
        let options = helpers.iter().map(|(helper, weight)| {
            let (before, after) = &helper.around;
            let is_done = [outer, node.text()].iter().any(|text| text.starts_with(before) && text.ends_with(after));
            let is_absent = before.is_empty() && site.lacks(node.text(), after.trim_matches(['.', '(', ')']));
            let fit = ty.fits(helper.takes, site.typed) * helper.gives.fits(ty, site.typed).sqrt();
            (&helper.around, if is_done || is_absent { 0.0 } else { weight * fit * helper.input.pull(&spelling) })
        });
        offers.share(if node.role() == Role::Object { 0.08 } else { 0.3 }, 8, options, |(before, after)| {
            let own = Expr::of(node);
            let new = if before.is_empty() {
                own.followed_by(after)
            } else {
                Expr::atom([before, &own.as_item(), after].map(String::as_str).concat())
            };
            Some(Change::replacing(node, &new))
        });
    }
}

/// The functions of one parameter that can be called here.
fn defined<'a>(site: &Site<'a>) -> Vec<(Helper<'a>, f64)> {
    let mut found: Vec<(String, Node)> = Vec::new();
    for name in site.visible.values() {
        let function = match name.parent() {
            Some(up) if up.is(Kind::Declarator) && up.child(Role::Value).is_some_and(|it| it.is(Kind::Function)) => {
                up.child(Role::Value)
            }
            Some(up) if up.is(Kind::Function) && name.role() == Role::Name => Some(up),
            _ if name.is_local() => None,
            _ => site.facts.vocabulary.functions(site.language, name.text()).find(|it| !it.is_class_member()),
        };
        found.extend(function.map(|it| (name.text().to_owned(), it)));
    }
    if let Some(class) = site.statement.enclosing(Kind::Class).filter(|_| site.has_receiver && !site.typed) {
        for member in site.class_members(class).iter().filter(|it| it.is_method && !it.name.starts_with("__")) {
            let function = member.declaration.and_then(Node::parent);
            found.extend(function.map(|it| (format!("{}.{}", site.language.rules.receiver, member.name), it)));
        }
    }
    found.retain(|it| Some(it.1) != site.function);
    found.sort_by(|a, b| site.closeness(b.1).total_cmp(&site.closeness(a.1)).then_with(|| a.0.cmp(&b.0)));
    let has_result = |function: Node| {
        let returns = |it: Node| matches!(it.kind(), Kind::Return | Kind::Yield) && it.first_part().is_some();
        function.body().is_some_and(|body| !body.is(Kind::Block) || body.walk().any(returns))
    };
    let helper = |(callee, function): (String, Node<'a>)| {
        let signature = site.signature(function);
        let first = signature.parameters.first().filter(|_| signature.accepts(1) && has_result(function))?;
        let is_idle = site.facts.vocabulary.calls(site.language, function.name()?).next().is_none();
        let weight = if signature.parameters.len() == 1 { 0.3 } else { 0.05 } * if is_idle { 2.0 } else { 1.0 };
        let around = (callee + "(", ")".to_owned());
        Some((
            Helper { around, input: Spelling::of(first.name), takes: first.ty, gives: site.returned(function) },
            weight,
        ))
    };
    found.into_iter().take(50).filter_map(helper).collect()
}

/// The calls nearby whose only variable input is their first argument or their receiver.
fn applied<'a>(site: &Site<'a>) -> Vec<(Helper<'a>, f64)> {
    let is_model = |call: &&Node| {
        call.is(Kind::Call)
            && call.text().len() < 70
            && !is_discarded(**call)
            && !call.is_in(Kind::Raise)
            && !call.text().contains(['\n', '\r'])
    };
    let mut calls: Vec<Node> = site.nearby.iter().filter(is_model).copied().collect();
    calls.sort_by_key(|call| call.id().abs_diff(site.statement.id()));
    let helper = |call: Node<'a>| {
        let (callee, arguments) = (call.child(Role::Callee)?, call.arguments());
        let is_fixed = |all: &[Node]| all.iter().all(|it| it.child(Role::Value).unwrap_or(*it).kind().is_literal());
        let is_value = |it: &Node| !it.is_receiver() && it.root().declaration().is_some_and(|name| name.is_local());
        let input = match arguments.split_first() {
            _ if is_fixed(&arguments) => call.receiver().filter(is_value)?,
            Some((first, rest))
                if is_fixed(rest)
                    && first.kind().is_expression()
                    && first.role() != Role::Arguments
                    && callee.is_path()
                    && site.can_borrow(callee) =>
            {
                *first
            }
            _ => return None,
        };
        let around = (
            call.text()[..input.start() - call.start()].to_owned(),
            call.text()[input.end() - call.start()..].to_owned(),
        );
        let input_name = Spelling::of(input.last_name().map_or("", Node::text));
        let helper = Helper { around, input: input_name, takes: site.type_of(input), gives: site.type_of(call) };
        (!helper.around.1.starts_with('?')).then(|| (helper, 0.5 * site.closeness(call)))
    };
    calls.into_iter().take(60).filter_map(helper).collect()
}
