//! Which statement a line belongs to, and what that statement reads, writes and calls.
//!
//! Invariant: a statement owns its header and its expressions, never the statements nested in it.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use super::{Node, Source};
use crate::kind::{Kind, Role};
use crate::rules::Modules;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    /// Of a compound statement, only the header.
    pub lines: RangeInclusive<u32>,
    pub kind: StatementKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StatementKind {
    Condition,
    Loop,
    Return,
    Raise,
    Assignment,
    Call,
    Signature,
    Import,
    Other,
}

pub(super) struct StatementIndex {
    /// For each line, the statements that have code on it, from left to right.
    owners: Vec<Vec<u32>>,
    /// The lines of each statement, or of its header.
    spans: BTreeMap<u32, RangeInclusive<u32>>,
}

/// Tokens that only give structure: a line of nothing else does nothing.
const STRUCTURE: &[&str] =
    &["", "{", "}", ")", "]", ";", ",", ":", "else", "try", "finally", "do", "default", "export"];

impl StatementIndex {
    fn new(source: &Source) -> StatementIndex {
        let owners = vec![Vec::new(); source.text().line_count() as usize + 1];
        let mut index = StatementIndex { owners, spans: BTreeMap::new() };
        for statement in source.root().walk().filter(|node| node.is_statement() && !node.is_docstring()) {
            let mut is_past_header = false;
            for node in statement.own_with_blocks() {
                is_past_header |= node != statement && (node.is(Kind::Block) || node.is_statement());
                if !node.is_leaf() || node.is(Kind::Comment) {
                    continue;
                }
                let is_structure = node.is(Kind::Token) && STRUCTURE.contains(&node.text());
                if !is_structure || (!is_past_header && index.spans.contains_key(&statement.id)) {
                    index.add(statement.id, node.lines());
                }
            }
        }
        index
    }

    fn add(&mut self, statement: u32, lines: RangeInclusive<u32>) {
        let span = self.spans.entry(statement).or_insert(lines.clone());
        *span = *span.start()..=*lines.end();
        for line in lines {
            let owners = &mut self.owners[line as usize];
            if owners.last() != Some(&statement) {
                owners.push(statement);
            }
        }
    }
}

impl Source {
    fn statement_index(&self) -> &StatementIndex {
        self.statements.get_or_init(|| StatementIndex::new(self))
    }

    /// The statement that holds this line; of several on one line, the first. `None` where nothing runs.
    pub fn statement_at(&self, line: u32) -> Option<Statement> {
        let node = self.statement_node(line)?;
        Some(Statement { lines: self.statement_index().spans[&node.id].clone(), kind: node.statement_kind() })
    }

    /// The node of [`Source::statement_at`].
    pub fn statement_node(&self, line: u32) -> Option<Node<'_>> {
        self.statement_index().owners.get(line as usize)?.first().map(|&id| self.node(id))
    }

    /// The first of `lines` in each statement. What a statement reads and writes is the same from any of its lines, and
    /// costs its whole length each time.
    pub fn one_line_each(&self, lines: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut seen = HashSet::new();
        let mut firsts = Vec::new();
        for line in lines {
            if self.statement_node(line).is_some_and(|statement| seen.insert(statement.id)) {
                firsts.push(line);
            }
        }
        firsts
    }

    /// The statement at this line, and those that can only be reached through it as they share its lines.
    pub fn statement_nodes(&self, line: u32) -> Vec<Node<'_>> {
        let Some(first) = self.statement_node(line) else { return Vec::new() };
        let index = self.statement_index();
        let mut ids: Vec<u32> = Vec::new();
        for line in index.spans[&first.id].clone() {
            let owners = &index.owners[line as usize];
            if owners.first() == Some(&first.id) {
                ids.extend(owners);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().map(|id| self.node(id)).collect()
    }

    /// The names and attribute paths that the statement reads, in order of appearance.
    pub fn watch_names(&self, line: u32) -> Vec<String> {
        distinct(self.nodes_at(line).filter(|node| node.is_whole_value() && node.is_watchable()).map(Node::path_text))
    }

    /// The objects whose attributes the statement uses: `a` and `a.b` for `a.b.c`.
    pub fn object_names(&self, line: u32) -> Vec<String> {
        distinct(
            self.nodes_at(line).filter(|node| node.role() == Role::Object && node.is_watchable()).map(Node::path_text),
        )
    }

    /// The names and attribute paths that the statement assigns, also by element or through a call for its effect.
    pub fn names_written(&self, line: u32) -> Vec<String> {
        distinct(self.nodes_at(line).filter_map(Node::changed_path).map(Node::path_text))
    }

    /// The last name of each call in the statement.
    pub fn callees(&self, line: u32) -> Vec<String> {
        distinct(self.nodes_at(line).filter_map(Node::callee_name).map(|name| name.text().to_owned()))
    }

    /// The own nodes of [`Source::statement_nodes`].
    fn nodes_at(&self, line: u32) -> impl Iterator<Item = Node<'_>> {
        self.statement_nodes(line).into_iter().flat_map(Node::own)
    }
}

/// Each name once, in order of appearance.
fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = HashSet::new();
    names.filter(|name| seen.insert(name.clone())).collect()
}

impl<'a> Node<'a> {
    pub fn is_statement(self) -> bool {
        use Kind::*;
        match self.kind() {
            Return | Raise | Assert | Break | Continue | Import | Simple | If | Elif | While | For | ForEach => true,
            Try | Catch | With | Switch | Case => true,
            ExpressionStatement | Declaration => !matches!(self.role(), Role::Init | Role::Condition),
            Function | Class => {
                self.parent().is_some_and(|parent| matches!(parent.kind(), Module | Block | Wrapper | Dict))
            }
            Declarator => self.is_in(Block),
            Decorator => self.is_in(Wrapper),
            Wrapper => self.child(Role::Value).is_some_and(|value| !matches!(value.kind(), Function | Class)),
            _ => false,
        }
    }

    /// A string on its own: documentation, or a directive such as `"use strict"`.
    pub fn is_docstring(self) -> bool {
        self.is(Kind::ExpressionStatement) && self.parts().all(|part| part.is(Kind::String))
    }

    /// The statement that it is, or is a part of.
    pub fn statement(self) -> Option<Node<'a>> {
        std::iter::once(self).chain(self.ancestors()).find(|node| node.is_statement())
    }

    /// The statement with its parts, but for types and nested statements.
    pub fn own(self) -> impl Iterator<Item = Node<'a>> {
        self.walk_except(|node| {
            matches!(node.kind(), Kind::Block | Kind::Comment) || node.is_statement() || node.is_in(Kind::Type)
        })
    }

    /// With the first level of what is nested in it, which marks where its header ends.
    fn own_with_blocks(self) -> impl Iterator<Item = Node<'a>> {
        let is_body = move |node: Node| node != self && (node.is(Kind::Block) || node.is_statement());
        let nodes = self.walk_except(move |node| node.parent().is_some_and(is_body));
        nodes.filter(move |node| !(is_body(*node) && node.is_leaf()))
    }

    pub fn statement_kind(self) -> StatementKind {
        match self.kind() {
            Kind::If | Kind::Elif | Kind::Switch | Kind::Case => StatementKind::Condition,
            Kind::While | Kind::For | Kind::ForEach => StatementKind::Loop,
            Kind::Return => StatementKind::Return,
            Kind::Raise => StatementKind::Raise,
            Kind::Declaration | Kind::Declarator | Kind::Assign | Kind::Update => StatementKind::Assignment,
            Kind::Call | Kind::New | Kind::This => StatementKind::Call,
            Kind::Function | Kind::Class | Kind::Decorator => StatementKind::Signature,
            Kind::Import => StatementKind::Import,
            Kind::ExpressionStatement | Kind::Await | Kind::Paren => {
                self.first_part().map_or(StatementKind::Other, Node::statement_kind)
            }
            _ => StatementKind::Other,
        }
    }

    /// Whether it is used for its own value, and is neither called nor the start of a longer path.
    fn is_whole_value(self) -> bool {
        let is_extended =
            self.parent().is_some_and(|up| up.is(Kind::Member) && up.role() != Role::Callee && up.is_read());
        let is_lone_receiver = self.is_receiver() && self.role() == Role::Object;
        self.role() != Role::Callee && !is_extended && !is_lone_receiver
    }

    /// Whether it is a path that can be evaluated just before its statement runs.
    fn is_watchable(self) -> bool {
        if !self.is_path() || !self.is_read() || self.root().text() == "super" {
            return false;
        }
        let Some(name) = self.root().declaration() else {
            let may_be_class =
                self.rules().modules == Modules::Packages && self.root().text().starts_with(char::is_uppercase);
            return !may_be_class;
        };
        if name.statement() != self.statement() {
            return true;
        }
        let Some(statement) = self.statement() else { return false };
        // A variable of a comprehension or lambda does not exist yet.
        name.scope().is_some_and(|scope| scope == statement || !statement.holds(scope) || scope.name().is_some())
    }

    /// The path that this target, or this call for its effect, changes.
    fn changed_path(self) -> Option<Node<'a>> {
        let mut target = match self.kind() {
            Kind::Call if self.is_in(Kind::ExpressionStatement) => self.receiver()?,
            Kind::Name | Kind::Member | Kind::Index if self.is_written() => self,
            _ => return None,
        };
        while !target.is_path() {
            target = target.child(Role::Object).or_else(|| target.receiver())?;
        }
        Some(target)
    }

    /// A path in its plainest spelling, whatever lies between its names.
    pub fn path_text(self) -> String {
        let names = self.walk().filter(|node| node.is_leaf() && !matches!(node.kind(), Kind::Token | Kind::Comment));
        names.map(Node::text).collect::<Vec<_>>().join(".")
    }
}
