//! Code from elsewhere in the file, made to fit this statement: as it is, or with one variable renamed.

use redgreen_syntax::{Kind, Node, Role};

use crate::site::Site;
use crate::spelling::Spelling;

/// Code that can stand here once each `from` in it is read as `to`.
#[derive(Clone, Copy)]
pub struct Adapted<'a, 'b> {
    pub code: Node<'a>,
    renaming: Option<(&'a str, &'b str)>,
    /// 1 if nothing is renamed.
    pub weight: f64,
}

impl<'a> Adapted<'a, '_> {
    /// Renames the variable in any text that was made from the code.
    pub fn rename(&self, text: &str) -> String {
        let Some((from, to)) = self.renaming else { return text.to_owned() };
        let is_word = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let (mut new, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(from) {
            let (before, after) = (&text[..at], &text[at + from.len()..]);
            let is_member = before.ends_with('.') && !before.ends_with("...");
            if !before.ends_with(is_word) && !is_member && !after.starts_with(is_word) {
                new.extend([&text[done..at], to]);
                done = at + from.len();
            }
        }
        new + &text[done..]
    }

    pub fn text(&self) -> String {
        self.rename(self.code.text())
    }
}

impl<'a> Site<'a> {
    /// The ways in which `code` can be used here, where the names in `more` are known too.
    pub fn adapt<'b>(&'b self, code: Node<'a>, more: &[&str]) -> Vec<Adapted<'a, 'b>> {
        if self.can_borrow_with(code, more) {
            return vec![Adapted { code, renaming: None, weight: 1.0 }];
        }
        let is_foreign = |node: &Node| node.is(Kind::Name) && !self.knows(node.text()) && !more.contains(&node.text());
        let Some(foreign) = code.walk().find(is_foreign).filter(|it| it.role() != Role::Callee) else {
            return Vec::new();
        };
        // A key or a keyword of the same spelling must keep it.
        let is_label =
            |it: Node| it.text() == foreign.text() && !it.is(Kind::Name) && !it.is_in(Kind::Member) && it.is_leaf();
        if code.walk().any(is_label) || !self.can_borrow_with(code, &[more, &[foreign.text()]].concat()) {
            return Vec::new();
        }
        let Some(declaration) = foreign.declaration().filter(|it| it.is_local() && !code.holds(*it)) else {
            return Vec::new();
        };
        let (ty, spelling) = (self.declared_type(declaration), Spelling::of(foreign.text()));
        let member = foreign.parent().filter(|up| up.is(Kind::Member)).and_then(Node::last_name).map(Node::text);
        let is_assigned = code.walk().any(|it| it.text() == foreign.text() && it.is_written());
        let usable = self.terms_at(self.statement).filter(|term| {
            let is_fixed = is_assigned && self.is_constant(term);
            term.is_local
                && !is_fixed
                && !code.walk().any(|it| it.text() == term.text())
                && !member.is_some_and(|it| self.lacks(term.text(), it))
        });
        let mut all: Vec<Adapted> = usable
            .take(10)
            .map(|term| {
                let is_here = self.nodes.iter().any(|it| it.text() == term.text());
                let weight = term.ty.fits(ty, self.typed)
                    * term.spelling.pull(&spelling).sqrt()
                    * if is_here { 0.3 } else { 0.06 };
                Adapted { code, renaming: Some((foreign.text(), term.text())), weight }
            })
            .filter(|it| it.weight > 0.02)
            .collect();
        all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        all.truncate(2);
        all
    }
}
