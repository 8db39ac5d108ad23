//! A statement moved: past its neighbours, out of its block or into the one above. Or deleted, which is only evidence.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node};

use crate::candidates::{Candidates, Change};
use crate::layout::{is_only_statement, lines_of, neighbour};
use crate::site::Site;
use crate::text::{code, first_line};
use crate::usage::{calls_super, is_first_declaration, is_skippable};

const DELETE_RATE: f64 = 0.2;
/// These two fall with the square of the distance.
const PAST_RELATED_RATE: f64 = 0.15;
const PAST_UNRELATED_RATE: f64 = 0.02;
const BELOW_BLOCK_RATE: f64 = 0.25;
const RETURN_BELOW_LOOP_RATE: f64 = 3.0;
const ABOVE_BLOCK_RATE: f64 = 0.2;
const INTO_PREVIOUS_RATE: f64 = 0.15;
const JUMP_INTO_PREVIOUS_RATE: f64 = 0.03;
const INTO_NEXT_RATE: f64 = 0.08;

const FARTHEST: isize = 3;
const MOST_MOVED_LINES: usize = 29;
/// How many nodes of two statements are searched for a name that they share.
const MOST_COMPARED_NODES: usize = 200;

pub fn propose(site: &Site, candidates: &mut Candidates) {
    let statement = site.statement;
    if is_skippable(statement) {
        candidates.add(DELETE_RATE, || {
            Some(Change::new([site.layout.remove(statement)], format!("Delete {}", shown(statement))).silencing(true))
        });
    }
    if !site.is_in_body() || calls_super(statement) {
        return;
    }
    let Some(lines) = lines_of(statement).filter(|lines| lines.len() <= MOST_MOVED_LINES) else { return };
    if !statement.kind().is_jump() {
        past_neighbours(site, &lines, -1, candidates);
        past_neighbours(site, &lines, 1, candidates);
    }
    out_of_block(site, &lines, candidates);
    into_block(site, &lines, candidates);
}

fn shown(statement: Node) -> String {
    code(first_line(statement.text()))
}

/// Removes the statement. `insertion` puts it back, at the place that `destination` describes.
fn moved(site: &Site, insertion: Edit, destination: &str) -> Change {
    Change::new(
        [site.layout.remove(site.statement), insertion],
        format!("Move {} {destination}", shown(site.statement)),
    )
}

/// `direction` is -1 for upwards and 1 for downwards.
fn past_neighbours(site: &Site, lines: &[String], direction: isize, candidates: &mut Candidates) {
    let statement = site.statement;
    let is_upwards = direction < 0;
    let mut passes_related = false;
    for distance in 1..=FARTHEST {
        let Some(other) = neighbour(statement, direction * distance) else { break };
        let is_dependent = if is_upwards { declares_for(other, statement) } else { declares_for(statement, other) };
        if is_dependent || other.is_docstring() || other.kind().is_jump() || calls_super(other) {
            break;
        }
        passes_related |= share_a_name(statement, other);
        let rate = if passes_related { PAST_RELATED_RATE } else { PAST_UNRELATED_RATE };
        candidates.add(rate / (distance * distance) as f64, || {
            if is_upwards {
                Some(moved(site, site.layout.before(other, lines)?, &format!("above {}", shown(other))))
            } else {
                Some(moved(site, site.layout.after(other, lines)?, &format!("below {}", shown(other))))
            }
        });
    }
}

fn out_of_block(site: &Site, lines: &[String], candidates: &mut Candidates) {
    let statement = site.statement;
    let mut above_block = statement.ancestors().skip(1);
    let Some(holder) = above_block.find(|up| !matches!(up.kind(), Kind::Else | Kind::Elif | Kind::Catch)) else {
        return;
    };
    if !holder.is_statement() || holder.is(Kind::Function) || is_only_statement(statement) {
        return;
    }
    let would_cut_off_code = statement.kind().is_jump() && neighbour(holder, 1).is_some();
    if neighbour(statement, 1).is_none() && !would_cut_off_code {
        let ends_loop_early = statement.is(Kind::Return) && holder.kind().is_loop();
        let rate = if ends_loop_early { RETURN_BELOW_LOOP_RATE } else { BELOW_BLOCK_RATE };
        candidates.add(rate, || Some(moved(site, site.layout.after(holder, lines)?, "out of its block")));
    }
    if neighbour(statement, -1).is_none() && !declares_for(holder, statement) {
        candidates.add(ABOVE_BLOCK_RATE, || Some(moved(site, site.layout.before(holder, lines)?, "above its block")));
    }
}

fn into_block(site: &Site, lines: &[String], candidates: &mut Candidates) {
    let statement = site.statement;
    if let Some(last) = block_of_neighbour(statement, -1).and_then(|block| block.parts().last())
        && !last.kind().is_jump()
        && !statement.is(Kind::Declaration)
    {
        let rate = if statement.kind().is_jump() { JUMP_INTO_PREVIOUS_RATE } else { INTO_PREVIOUS_RATE };
        candidates.add(rate, || Some(moved(site, site.layout.after(last, lines)?, "into the block above")));
    }
    if let Some(first) = block_of_neighbour(statement, 1).and_then(Node::first_part) {
        candidates.add(INTO_NEXT_RATE, || Some(moved(site, site.layout.before(first, lines)?, "into the block below")));
    }
}

/// The body of a neighbour that is no definition.
fn block_of_neighbour(statement: Node<'_>, offset: isize) -> Option<Node<'_>> {
    neighbour(statement, offset).filter(|other| !matches!(other.kind(), Kind::Function | Kind::Class))?.body()
}

/// Whether `second` uses a variable that does not exist before `first`.
fn declares_for(first: Node, second: Node) -> bool {
    let mut declared = first.own().filter(|node| is_first_declaration(*node));
    declared.any(|name| second.walk().any(|node| node.is(Kind::Name) && node.text() == name.text()))
}

fn share_a_name(one: Node, other: Node) -> bool {
    let mut paths = one.walk().take(MOST_COMPARED_NODES).filter(|node| node.is_path() && !node.is_receiver());
    paths.any(|path| other.walk().take(MOST_COMPARED_NODES).any(|node| node.text() == path.text()))
}
