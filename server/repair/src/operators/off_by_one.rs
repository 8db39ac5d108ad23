//! One more or one less, above all in an index, a bound, a slice or a range; and a slice's missing or spare bound.

use redgreen_core::Edit;
use redgreen_syntax::{Kind, Node, Role, Sort, Symptom};

use crate::expr::{Expr, is_comparison, is_tested};
use crate::offers::{Change, Offers, code};
use crate::site::{Site, is_discarded};
use crate::spelling::lists;

pub fn propose(site: &Site, offers: &mut Offers) {
    let boost = site.failure.favours(Symptom::Index, 3.0) * site.failure.favours(Symptom::Endless, 3.0);
    for &node in site.values.iter().filter(|it| !it.kind().is_literal() && !is_discarded(**it) && !is_tested(**it)) {
        let Some(parent) = node.ancestors().find(|up| !up.is(Kind::Paren)) else { continue };
        let is_sum = |node: Node| node.is(Kind::Binary) && matches!(node.op(), "+" | "-");
        let ends_in_number = |node: Node| is_sum(node) && node.child(Role::Right).is_some_and(|it| it.is(Kind::Number));
        // One `+ 1` for a whole sum is enough, and a sum with a number in it is changed there.
        if is_sum(parent)
            || ends_in_number(node)
            || node.role() == Role::Object
            || node.text().starts_with('-')
            || node.is(Kind::Ternary)
        {
            continue;
        }
        let callee =
            parent.parent().filter(|_| parent.is(Kind::Arguments)).and_then(Node::callee_name).map_or("", Node::text);
        let is_bound =
            parent.is(Kind::Slice) || lists("range slice substring subList splice charAt copyOfRange randint", callee);
        let fit = match site.type_of(node).sort {
            Sort::Integer => 1.0,
            Sort::Number => 0.7,
            Sort::Fraction => 0.15,
            Sort::Unknown if is_bound => 1.0,
            Sort::Unknown if node.role() == Role::Index => 0.5,
            Sort::Unknown => 0.12,
            _ => 0.0,
        };
        let rate = match () {
            _ if is_bound || node.role() == Role::Index => 0.45,
            // The other comparison operator says the same more plainly.
            _ if is_comparison(parent.op()) => {
                if node.role() == Role::Right {
                    0.15
                } else {
                    0.04
                }
            }
            _ if parent.is(Kind::Binary) => 0.07,
            _ => 0.2,
        };
        for operator in ["+", "-"] {
            let new = || Expr::binary(site.language, &Expr::of(node), operator, &Expr::atom("1"));
            offers.offer(rate * fit * boost, || Some(Change::replacing(node, &new())));
        }
    }
    site.each(Kind::Slice).for_each(|slice| bounds(site, slice, offers));
}

fn bounds<'a>(site: &Site<'a>, slice: Node<'a>, offers: &mut Offers) {
    let Some(colon) = slice.token(":") else { return };
    let stop_end = slice.children().filter(|it| it.text() == ":").nth(1).map_or(slice.end(), Node::start);
    let (start, stop) = (slice.start()..colon.start(), colon.end()..stop_end);
    let text = |range: &std::ops::Range<usize>| site.source.text().as_str()[range.clone()].trim();
    let change = |edits: Vec<Edit>, what: String| Some(Change::new(edits, what).of(slice));
    for (range, usual) in [(&start, "1"), (&stop, "-1")] {
        if !text(range).is_empty() {
            offers.offer(0.12, || {
                change(vec![Edit::new(range.clone(), "")], format!("Drop the bound {}", code(text(range))))
            });
            continue;
        }
        let terms = site.terms_at(slice).map(|term| (term.text(), 0.3 * term.weight * term.ty.fills('I', false)));
        offers.share(0.25, 5, terms.chain([(usual, 1.0)]), |bound| {
            change(vec![Edit::new(range.clone(), bound)], format!("Bound the slice by {}", code(bound)))
        });
    }
    let flipped = vec![Edit::new(start.clone(), text(&stop)), Edit::new(stop.clone(), text(&start))];
    offers.offer(0.3, || change(flipped, "Swap the bounds of the slice".to_owned()));
}
