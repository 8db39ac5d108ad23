//! A branch of an `if` chain moved to another place in it, so that another condition is asked first.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role};

use crate::offers::{Change, Offers, code};
use crate::site::Site;

const FARTHEST: usize = 3;

pub fn propose(site: &Site, offers: &mut Offers) {
    let chain = chain_of(site.statement);
    let Some(own) = chain.iter().position(|it| *it == site.statement) else { return };
    // A body on its condition's line is indented differently from the others.
    let parts = |branch: &Node<'_>| {
        let (condition, body) = (branch.condition()?, branch.body()?);
        let is_movable = if site.language.rules.braces { body.is(Kind::Block) } else { body.line() > branch.line() };
        is_movable.then(|| [condition, body].map(|it| (it.range(), it.text().to_owned())))
    };
    let Some(parts) = chain.iter().map(parts).collect::<Option<Vec<_>>>() else { return };
    for other in (0..chain.len()).filter(|other| (1..=FARTHEST).contains(&other.abs_diff(own))) {
        let places = &parts[own.min(other)..=own.max(other)];
        let mut moved = places.to_vec();
        let word = if other < own {
            moved.rotate_right(1);
            "before"
        } else {
            moved.rotate_left(1);
            "after"
        };
        let pairs = places.iter().flatten().zip(moved.into_iter().flatten());
        let edits: Vec<Edit> = pairs.map(|((range, _), (_, text))| Edit::new(range.clone(), text)).collect();
        let title = format!("Ask {} {word} {}", code(&parts[own][0].1), code(&parts[other][0].1));
        offers.offer(0.5 / other.abs_diff(own) as f64, || Some(Change::new(edits, title)));
    }
}

/// The branches with a condition that `branch` is one of, in order.
fn chain_of(branch: Node) -> Vec<Node> {
    let heads = branch.ancestors().filter(|up| up.is(Kind::If)).chain([branch]);
    let chains = heads.filter(|head| head.is(Kind::If)).map(|head| {
        let nested = std::iter::successors(Some(head), |it| {
            let rest = it.child(Role::Else)?;
            if rest.is(Kind::Else) { rest.first_part() } else { Some(rest) }.filter(|next| next.is(Kind::If))
        });
        nested.chain(head.parts().filter(|it| it.is(Kind::Elif))).collect::<Vec<_>>()
    });
    chains.filter(|chain| chain.contains(&branch)).max_by_key(Vec::len).unwrap_or_default()
}
