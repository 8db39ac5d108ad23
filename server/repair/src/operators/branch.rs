//! A branch of an `if` chain moved to another place in it, so that another condition is asked first.

use redgreen_core::Edit;
use redgreen_syntax::{Blocks, Kind, Node, Role};

use crate::candidates::{Candidates, Change};
use crate::site::Site;
use crate::text::code;

/// For a move by one place. It falls with the distance.
const MOVE_RATE: f64 = 0.5;
const FARTHEST: usize = 3;

#[derive(Clone, Copy)]
struct Branch<'a> {
    condition: Node<'a>,
    body: Node<'a>,
}

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let chain = chain_of(site.statement);
    let Some(own) = chain.iter().position(|node| *node == site.statement) else { return };
    let Some(branches) = chain.into_iter().map(movable).collect::<Option<Vec<Branch>>>() else { return };
    for other in 0..branches.len() {
        let distance = other.abs_diff(own);
        if (1..=FARTHEST).contains(&distance) {
            candidates.add(MOVE_RATE / distance as f64, || Some(move_branch(&branches, own, other)));
        }
    }
}

/// `None` if its body is laid out differently from a usual one.
fn movable(branch: Node<'_>) -> Option<Branch<'_>> {
    let body = branch.body()?;
    let is_usual = match branch.source().language().rules.blocks {
        Blocks::Braces => body.is(Kind::Block),
        Blocks::Indented => body.line() > branch.line(),
    };
    if is_usual { Some(Branch { condition: branch.condition()?, body }) } else { None }
}

fn move_branch(branches: &[Branch], from: usize, to: usize) -> Change {
    let places = &branches[from.min(to)..=from.max(to)];
    let mut moved = places.to_vec();
    if to < from {
        moved.rotate_right(1);
    } else {
        moved.rotate_left(1);
    }
    let mut edits = Vec::new();
    for (place, new) in places.iter().zip(moved) {
        edits.push(Edit::new(place.condition.range(), new.condition.text()));
        edits.push(Edit::new(place.body.range(), new.body.text()));
    }
    let word = if to < from { "before" } else { "after" };
    let title = format!("Ask {} {word} {}", code(branches[from].condition.text()), code(branches[to].condition.text()));
    Change::new(edits, title)
}

/// The branches with a condition that `branch` is one of, in order.
fn chain_of(branch: Node) -> Vec<Node> {
    let heads = branch.ancestors().chain([branch]).filter(|head| head.is(Kind::If));
    heads.map(chain_from).filter(|chain| chain.contains(&branch)).max_by_key(Vec::len).unwrap_or_default()
}

fn chain_from(head: Node) -> Vec<Node> {
    let nested = std::iter::successors(Some(head), |branch| else_if(*branch));
    nested.chain(head.parts().filter(|part| part.is(Kind::Elif))).collect()
}

fn else_if(branch: Node) -> Option<Node> {
    let rest = branch.child(Role::Else)?;
    let next = if rest.is(Kind::Else) { rest.first_part()? } else { rest };
    if next.is(Kind::If) { Some(next) } else { None }
}
