//! Code from elsewhere in the file, made to fit this statement: as it is, or with one variable renamed.

use redgreen_syntax::{Kind, Modules, Node, Role};

use super::Site;
use crate::spelling::Spelling;
use crate::text::is_capitalised;
use crate::usage::{is_async, is_own_member, last_name_text};

/// How many variables are considered for the place of a foreign one, and how many are kept.
const MOST_CONSIDERED: usize = 10;
const MOST_RENAMINGS: usize = 2;
/// The weight of a renaming to a variable that the statement has, and to any other.
const TO_OWN_VARIABLE: f64 = 0.3;
const TO_OTHER_VARIABLE: f64 = 0.06;
const LOWEST_WEIGHT: f64 = 0.02;

/// Code that can stand here, perhaps once a variable is renamed.
#[derive(Clone, Copy)]
pub struct Adapted<'a, 'b> {
    pub code: Node<'a>,
    /// The old name and the new.
    renaming: Option<(&'a str, &'b str)>,
    /// 1 if nothing is renamed.
    pub weight: f64,
}

impl Adapted<'_, '_> {
    /// Renames the variable in any text that was made from the code.
    pub fn rename(&self, text: &str) -> String {
        let Some((from, to)) = self.renaming else { return text.to_owned() };
        let is_word = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
        let mut new = String::new();
        let mut done = 0;
        for (at, _) in text.match_indices(from) {
            let before = &text[..at];
            let after = &text[at + from.len()..];
            let is_member = before.ends_with('.') && !before.ends_with("...");
            if !before.ends_with(is_word) && !is_member && !after.starts_with(is_word) {
                new += &text[done..at];
                new += to;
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
    /// Whether code from elsewhere means the same here: all its names are known, and its keywords are allowed.
    pub fn can_borrow(&self, code: Node<'a>) -> bool {
        self.can_borrow_with(code, &[])
    }

    /// As [`Site::can_borrow`], where the names in `more` are known too.
    pub fn can_borrow_with(&self, code: Node<'a>, more: &[&str]) -> bool {
        code.walk().all(|node| match node.kind() {
            Kind::Name | Kind::Shorthand => {
                self.knows(node.text())
                    || more.contains(&node.text())
                    || self.may_be_class_of_package(node)
                    || is_declared_in(code, node)
            }
            Kind::This => self.has_receiver,
            Kind::Member => !is_own_member(node) || self.receiver_has(node),
            Kind::Await => self.function.is_some_and(is_async),
            Kind::Yield => self.function == node.enclosing(Kind::Function),
            Kind::Break | Kind::Continue => self.enclosing_loop().is_some() && node.first_part().is_none(),
            Kind::Declaration | Kind::Class | Kind::Import => false,
            _ => true,
        })
    }

    /// The classes of a file's own package need no import.
    fn may_be_class_of_package(&self, name: Node) -> bool {
        self.rules.modules == Modules::Packages && is_capitalised(name.text()) && name.role() == Role::Object
    }

    /// Whether the statement's class has the member that `self.name` means elsewhere.
    fn receiver_has(&self, member: Node<'a>) -> bool {
        let class = self.statement.enclosing(Kind::Class);
        let name = last_name_text(member);
        class == member.enclosing(Kind::Class)
            || class.is_some_and(|class| self.class_members(class).iter().any(|known| known.name == name))
    }

    /// The ways in which `code` can be used here, where the names in `more` are known too.
    pub fn adapt<'b>(&'b self, code: Node<'a>, more: &[&str]) -> Vec<Adapted<'a, 'b>> {
        if self.can_borrow_with(code, more) {
            return vec![Adapted { code, renaming: None, weight: 1.0 }];
        }
        let Some(foreign) = self.only_foreign_name(code, more) else { return Vec::new() };
        let Some(declaration) = foreign.declaration().filter(|name| name.is_local() && !code.holds(*name)) else {
            return Vec::new();
        };
        let ty = self.declared_type(declaration);
        let spelling = Spelling::of(foreign.text());
        let member = foreign.parent().filter(|up| up.is(Kind::Member)).and_then(Node::last_name);
        let is_assigned = code.walk().any(|node| node.text() == foreign.text() && node.is_written());
        let usable = self.terms_at(self.statement).filter(|term| {
            let is_fixed = is_assigned && self.is_constant(term);
            term.is_local
                && !is_fixed
                && !term.is_in(code)
                && !member.is_some_and(|member| self.lacks(term.text(), member.text()))
        });

        let mut all = Vec::new();
        for term in usable.take(MOST_CONSIDERED) {
            let prior = if self.mentions(term.text()) { TO_OWN_VARIABLE } else { TO_OTHER_VARIABLE };
            let weight = self.fit(term.ty, ty) * term.spelling.affinity(&spelling).sqrt() * prior;
            if weight > LOWEST_WEIGHT {
                all.push(Adapted { code, renaming: Some((foreign.text(), term.text())), weight });
            }
        }
        all.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        all.truncate(MOST_RENAMINGS);
        all
    }

    /// The one name that keeps `code` from being borrowed, if it can be renamed.
    fn only_foreign_name(&self, code: Node<'a>, more: &[&str]) -> Option<Node<'a>> {
        let foreign =
            code.walk().find(|node| node.is(Kind::Name) && !self.knows(node.text()) && !more.contains(&node.text()))?;
        // A key or a keyword of the same spelling must keep it.
        let is_label = |node: Node| {
            node.text() == foreign.text() && !node.is(Kind::Name) && !node.is_in(Kind::Member) && node.is_leaf()
        };
        let can_rename = foreign.role() != Role::Callee
            && !code.walk().any(is_label)
            && self.can_borrow_with(code, &[more, &[foreign.text()]].concat());
        if can_rename { Some(foreign) } else { None }
    }

    /// How well adapted code suits the statement: by its renaming, or else by the variables that it shares.
    pub fn relevance_of(&self, adapted: &Adapted) -> f64 {
        if adapted.weight < 1.0 { adapted.weight } else { self.relevance(adapted.code) }
    }
}

fn is_declared_in(code: Node, name: Node) -> bool {
    let scope = name.scope().or_else(|| name.declaration()?.scope());
    scope.is_some_and(|scope| code.holds(scope))
}
