//! A statement moved: past its neighbours, out of its block or into the one above. Or deleted, which is only evidence.

use redgreen_syntax::{Kind, Node};

use crate::experiments::{calls_super, is_skippable};
use crate::layout::{lines_of, neighbour};
use crate::offers::{Change, Offers, code};
use crate::site::Site;

pub fn propose(site: &Site, offers: &mut Offers) {
    let (statement, layout) = (site.statement, &site.layout);
    let shown = || code(statement.text().lines().next().unwrap_or_default());
    if is_skippable(statement) {
        offers.offer(0.2, || {
            Some(Change::new([layout.remove(statement)], format!("Delete {}", shown())).silencing(true))
        });
    }
    let Some(lines) = lines_of(statement).filter(|it| site.is_in_body() && it.len() < 30 && !calls_super(statement))
    else {
        return;
    };
    let is_alone = statement.parent().is_some_and(|block| block.parts().count() == 1);
    let mut offer = |rate: f64, place: Option<redgreen_core::Edit>, whither: String| {
        offers.offer(rate, || {
            Some(Change::new([layout.remove(statement), place?], format!("Move {} {whither}", shown())))
        });
    };
    for direction in [-1, 1].into_iter().filter(|_| !statement.kind().is_jump()) {
        let mut matters = false;
        for distance in 1..=3 {
            let Some(other) = neighbour(statement, direction * distance)
                .filter(|it| !it.is_docstring() && !it.kind().is_jump() && !calls_super(*it))
            else {
                break;
            };
            let (first, second) = if direction < 0 { (other, statement) } else { (statement, other) };
            if declares_for(first, second) {
                break;
            }
            matters |= share_a_name(statement, other);
            let (place, word) = if direction < 0 {
                (layout.before(other, &lines), "above")
            } else {
                (layout.after(other, &lines), "below")
            };
            let whither = format!("{word} {}", code(other.text().lines().next().unwrap_or_default()));
            offer(if matters { 0.15 } else { 0.02 } / (distance * distance) as f64, place, whither);
        }
    }
    let holder = statement.ancestors().skip(1).find(|up| !matches!(up.kind(), Kind::Else | Kind::Elif | Kind::Catch));
    if let Some(holder) = holder.filter(|it| it.is_statement() && !it.is(Kind::Function) && !is_alone) {
        if neighbour(statement, 1).is_none() && !(statement.kind().is_jump() && neighbour(holder, 1).is_some()) {
            let rate = if statement.is(Kind::Return) && holder.kind().is_loop() { 3.0 } else { 0.25 };
            offer(rate, layout.after(holder, &lines), "out of its block".to_owned());
        }
        if neighbour(statement, -1).is_none() && !declares_for(holder, statement) {
            offer(0.2, layout.before(holder, &lines), "above its block".to_owned());
        }
    }
    let inner = |offset| {
        neighbour(statement, offset)
            .filter(|it| !matches!(it.kind(), Kind::Function | Kind::Class))
            .and_then(Node::body)
    };
    if let Some(last) = inner(-1)
        .and_then(|body| body.parts().last())
        .filter(|it| !it.kind().is_jump() && !statement.is(Kind::Declaration))
    {
        offer(
            if statement.kind().is_jump() { 0.03 } else { 0.15 },
            layout.after(last, &lines),
            "into the block above".to_owned(),
        );
    }
    if let Some(first) = inner(1).and_then(Node::first_part) {
        offer(0.08, layout.before(first, &lines), "into the block below".to_owned());
    }
}

/// Whether `second` uses a variable that does not exist before `first`.
fn declares_for(first: Node, second: Node) -> bool {
    let mut declared = first.own().filter(|it| it.is(Kind::Name) && it.scope().is_some() && it.declaration().is_none());
    declared.any(|name| second.walk().any(|it| it.is(Kind::Name) && it.text() == name.text()))
}

fn share_a_name(one: Node, other: Node) -> bool {
    let mut paths = one.walk().take(200).filter(|it| it.is_path() && !it.is_receiver());
    paths.any(|path| other.walk().take(200).any(|it| it.text() == path.text()))
}
