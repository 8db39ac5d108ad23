//! A place in a parsed file, and the ways to move from it.

use std::fmt;
use std::ops::{Range, RangeInclusive};

use super::Source;
use crate::kind::{Kind, Role};
use crate::lower::Slot;
use crate::rules::Rules;

/// A node of a file's syntax tree.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(super) source: &'a Source,
    pub(super) id: u32,
}

impl<'a> Node<'a> {
    fn slot(self) -> &'a Slot {
        &self.source.slots[self.id as usize]
    }

    pub(super) fn rules(self) -> &'static Rules {
        self.source.language().rules
    }

    pub fn source(self) -> &'a Source {
        self.source
    }

    /// Its position in document order; [`Source::node`] is the inverse.
    pub fn id(self) -> u32 {
        self.id
    }

    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.slot().kind == kind
    }

    pub fn role(self) -> Role {
        self.slot().role
    }

    pub fn start(self) -> usize {
        self.slot().start as usize
    }

    pub fn end(self) -> usize {
        self.slot().end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn text(self) -> &'a str {
        self.source.text().as_str().get(self.range()).unwrap_or_default()
    }

    pub fn line(self) -> u32 {
        self.source.text().line_of(self.start())
    }

    pub fn lines(self) -> RangeInclusive<u32> {
        self.line()..=self.source.text().line_of(self.end().saturating_sub(1).max(self.start()))
    }

    pub fn parent(self) -> Option<Node<'a>> {
        if self.id == 0 { None } else { Some(self.source.node(self.slot().parent)) }
    }

    /// Whether its parent is of this kind.
    pub fn is_in(self, kind: Kind) -> bool {
        self.parent().is_some_and(|parent| parent.is(kind))
    }

    /// Innermost first, without the node itself.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'a>> + Clone {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn enclosing(self, kind: Kind) -> Option<Node<'a>> {
        self.ancestors().find(|node| node.is(kind))
    }

    /// Whether `other` is this node or lies in it.
    pub fn holds(self, other: Node) -> bool {
        (self.id..self.slot().after).contains(&other.id)
    }

    /// The node and all that it holds, in document order.
    pub fn walk(self) -> impl DoubleEndedIterator<Item = Node<'a>> + ExactSizeIterator + Clone {
        (self.id..self.slot().after).map(move |id| self.source.node(id))
    }

    /// As [`Node::walk`], without the descendants that `skip` picks and what they hold.
    pub fn walk_except(self, skip: impl Fn(Node<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
        let mut next = self.id;
        std::iter::from_fn(move || {
            while next < self.slot().after {
                let node = self.source.node(next);
                if node != self && skip(node) {
                    next = node.slot().after;
                } else {
                    next += 1;
                    return Some(node);
                }
            }
            None
        })
    }

    /// As [`Node::walk`], with only the nodes that overlap these bytes.
    pub fn walk_within(self, range: Range<usize>) -> impl Iterator<Item = Node<'a>> {
        let (start, end) = (range.start, range.end);
        let is_outside = move |node: Node| node.end() <= start || end <= node.start();
        self.walk_except(is_outside).filter(move |node| !is_outside(*node))
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let inside = move |id: u32| if id < self.slot().after { Some(self.source.node(id)) } else { None };
        std::iter::successors(inside(self.id + 1), move |child| inside(child.slot().after))
    }

    /// The children that are neither tokens nor comments.
    pub fn parts(self) -> impl Iterator<Item = Node<'a>> + Clone {
        self.children().filter(|child| !matches!(child.kind(), Kind::Token | Kind::Comment))
    }

    pub fn first_part(self) -> Option<Node<'a>> {
        self.parts().next()
    }

    pub fn child(self, role: Role) -> Option<Node<'a>> {
        self.children().find(|child| child.role() == role)
    }

    pub fn child_of_kind(self, kind: Kind) -> Option<Node<'a>> {
        self.children().find(|child| child.is(kind))
    }

    /// The keyword or mark among its children or its modifiers.
    pub fn token(self, text: &str) -> Option<Node<'a>> {
        let modifiers = self.child_of_kind(Kind::Modifiers).into_iter().flat_map(Node::children);
        self.children().chain(modifiers).find(|child| child.is(Kind::Token) && child.text() == text)
    }

    pub fn is_leaf(self) -> bool {
        self.slot().after == self.id + 1
    }

    /// The text of each leaf but comments, which is the same however the code is laid out.
    pub fn tokens(self) -> impl Iterator<Item = &'a str> + Clone {
        self.walk().filter(|node| node.is_leaf() && !node.is(Kind::Comment)).map(Node::text)
    }

    /// The operator of an operation or an assignment.
    pub fn operator(self) -> Option<Node<'a>> {
        if !matches!(self.kind(), Kind::Binary | Kind::Unary | Kind::Update | Kind::Assign) {
            return None;
        }
        self.child(Role::Operator)
            .or_else(|| self.children().find(|child| child.is(Kind::Token) && child.text() != ":"))
    }

    /// The text of its operator, or nothing.
    pub fn op(self) -> &'a str {
        self.operator().map_or("", Node::text)
    }

    /// The expression inside any parentheses.
    pub fn bare(mut self) -> Node<'a> {
        while self.is(Kind::Paren)
            && let Some(inner) = self.first_part()
        {
            self = inner;
        }
        self
    }

    /// What a branch, loop or filter tests.
    pub fn condition(self) -> Option<Node<'a>> {
        let condition = self.child(Role::Condition)?;
        let expression = if condition.is(Kind::ExpressionStatement) { condition.first_part()? } else { condition };
        Some(expression.bare())
    }

    /// What a compound statement or a function runs first.
    pub fn body(self) -> Option<Node<'a>> {
        self.child(Role::Body).or_else(|| self.child(Role::Then)).or_else(|| self.child_of_kind(Kind::Block))
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Node<'a>> {
        match self.child(Role::Arguments) {
            Some(list) if list.is(Kind::Arguments) => list.parts().collect(),
            only => only.into_iter().collect(),
        }
    }

    /// The last name of what a call calls.
    pub fn callee_name(self) -> Option<Node<'a>> {
        // A table calls nothing, and has many children to look through.
        if self.kind().is_collection() {
            return None;
        }
        self.child(Role::Callee)?.last_name()
    }

    /// The `a` of the call `a.b()`.
    pub fn receiver(self) -> Option<Node<'a>> {
        self.child(Role::Callee).filter(|callee| callee.is(Kind::Member))?.child(Role::Object)
    }

    /// The `c` of `a.b.c`, or a name itself.
    pub fn last_name(self) -> Option<Node<'a>> {
        match self.kind() {
            Kind::Member => self.child(Role::Property),
            Kind::Name | Kind::Property | Kind::Shorthand | Kind::This => Some(self),
            Kind::Type if self.is_leaf() => Some(self),
            Kind::Type => self.first_part()?.last_name(),
            _ => None,
        }
    }

    /// The `a` of `a.b[0].c()`.
    pub fn root(mut self) -> Node<'a> {
        while let Some(inner) = self.child(Role::Object).or_else(|| self.child(Role::Callee)) {
            self = inner;
        }
        self
    }

    /// Whether it is a name or a chain of attributes.
    pub fn is_path(self) -> bool {
        match self.kind() {
            Kind::Name | Kind::This | Kind::Shorthand => true,
            Kind::Member => self.child(Role::Object).is_some_and(Node::is_path),
            _ => false,
        }
    }

    /// What stands between the quotes of a string with no interpolation.
    pub fn string_value(self) -> Option<&'a str> {
        if !self.is(Kind::String) || !self.parts().all(|part| part.is(Kind::Characters)) {
            return None;
        }
        match (self.first_part(), self.parts().last()) {
            (Some(first), Some(last)) => self.source.text().as_str().get(first.start()..last.end()),
            _ if self.is_leaf() => self.text().get(1..self.text().len().checked_sub(1)?),
            _ => Some(""),
        }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.source, other.source)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?} {:?}", self.role(), self.kind(), self.text())
    }
}
