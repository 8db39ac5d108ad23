//! Another keyword, type or modifier (`int` becomes `long`, `in` becomes `of`), and a missing `await`.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Symptom};

use crate::expr::Expr;
use crate::offers::{Change, Offers, code};
use crate::site::{Site, is_async};

pub fn propose(site: &Site, offers: &mut Offers) {
    let is_keyword = |node: &Node| match node.kind() {
        Kind::Token => node.parent().is_some_and(|up| match up.kind() {
            Kind::Declaration => true,
            Kind::Modifiers => up.is_in(Kind::Declaration),
            Kind::ForEach => site.language.rules.braces,
            _ => false,
        }),
        Kind::Type => site.typed,
        kind => kind == Kind::Null,
    };
    for node in site.nodes.iter().copied().filter(is_keyword) {
        for &(old, new, rate) in site.idioms.tokens.iter().filter(|row| row.0 == node.text()) {
            if new.is_empty() {
                let is_constant = node.parent().is_some_and(|up| up.token("final").is_some());
                let edit = Edit::new(
                    node.start()..node.end() + usize::from(site.source.text().as_str()[node.end()..].starts_with(' ')),
                    "",
                );
                offers.offer(if is_constant { 0.1 * rate } else { rate }, || {
                    Some(Change::new([edit], format!("Drop {}", code(old))))
                });
            } else {
                let boost = if site.typed { 1.0 } else { site.failure.favours(Symptom::Type, 9.0) };
                offers.offer(rate * boost, || Some(Change::retyping(node, new)));
            }
        }
    }
    for cast in site.each(Kind::Cast).filter(|_| site.typed) {
        offers.offer(0.1, || Some(Change::replacing(cast, &Expr::of(cast.child(Role::Value)?))));
    }
    awaits(site, offers);
}

fn awaits(site: &Site, offers: &mut Offers) {
    let boost = site.failure.favours(Symptom::Pending, 9.0);
    for &node in
        site.values.iter().filter(|it| !it.is_in(Kind::Await) && it.enclosing(Kind::Function).is_some_and(is_async))
    {
        let is_pending = site
            .recorded(node.text())
            .any(|value| ["Promise", "coroutine", "Task", "Future"].contains(&value.type_name.as_str()));
        let rate = match node.callee_name() {
            _ if is_pending => 3.0,
            Some(name) if node.is(Kind::Call) => match &site.targets(node, name.text())[..] {
                targets if targets.iter().any(|it| is_async(*it)) => 4.0,
                [] if !site.standard_result(name.text()).is_known() => 0.5,
                _ => 0.1,
            },
            _ => continue,
        };
        let title = format!("Await {}", code(node.text()));
        offers.offer(rate * boost, || Some(Change::replacing(node, &Expr::of(node).awaited()).titled(title)));
    }
    for node in site.each(Kind::Await) {
        offers.offer(0.02, || Some(Change::replacing(node, &Expr::of(node.first_part()?))));
    }
}
