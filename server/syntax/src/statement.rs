//! Which statement a line belongs to, and what that statement reads, writes and calls.
//!
//! Invariant: a statement owns its header and its expressions, never the statements nested in it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::{Kind, Node, Role, Source};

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

pub(crate) struct LineIndex {
    /// For each line, the statements that have code on it, from left to right.
    owners: Vec<Vec<u32>>,
    spans: BTreeMap<u32, RangeInclusive<u32>>,
}

/// Tokens that only give structure: a line of nothing else does nothing.
const SCAFFOLD: &[&str] = &["", "{", "}", ")", "]", ";", ",", ":", "else", "try", "finally", "do", "default", "export"];

impl LineIndex {
    fn new(source: &Source) -> LineIndex {
        let owners = vec![Vec::new(); source.text().line_count() as usize + 1];
        let mut index = LineIndex { owners, spans: BTreeMap::new() };
        for statement in source.root().walk().filter(|node| node.is_statement() && !node.is_docstring()) {
            let mut nested = false;
            for node in statement.own_with_blocks() {
                nested |= node != statement && (node.is(Kind::Block) || node.is_statement());
                if !node.is_leaf() || node.is(Kind::Comment) {
                    continue;
                }
                let scaffold = node.is(Kind::Token) && SCAFFOLD.contains(&node.text());
                if !scaffold || (!nested && index.spans.contains_key(&statement.id)) {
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
    fn line_index(&self) -> &LineIndex {
        self.lines.get_or_init(|| LineIndex::new(self))
    }

    /// The statement that holds this line; of several on one line, the first. `None` where nothing runs.
    pub fn statement_at(&self, line: u32) -> Option<Statement> {
        let node = self.statement_node(line)?;
        Some(Statement { lines: self.line_index().spans[&node.id].clone(), kind: node.statement_kind() })
    }

    pub fn statement_node(&self, line: u32) -> Option<Node<'_>> {
        self.line_index().owners.get(line as usize)?.first().map(|&id| self.node(id))
    }

    /// The first of `lines` in each statement. What a statement reads and writes is the same from any of its lines, and
    /// costs its whole length each time.
    pub fn one_line_each(&self, lines: impl IntoIterator<Item = u32>) -> Vec<u32> {
        let mut seen = std::collections::HashSet::new();
        let is_first = |&line: &u32| self.statement_node(line).is_some_and(|statement| seen.insert(statement.id));
        lines.into_iter().filter(is_first).collect()
    }

    /// The statement at this line, and those that can only be reached through it as they share its lines.
    pub fn statement_nodes(&self, line: u32) -> Vec<Node<'_>> {
        let (Some(first), index) = (self.statement_node(line), self.line_index()) else { return Vec::new() };
        let lines = index.spans[&first.id].clone().map(|line| &index.owners[line as usize]);
        let mut ids: Vec<u32> = lines.filter(|owners| owners.first() == Some(&first.id)).flatten().copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids.into_iter().map(|id| self.node(id)).collect()
    }

    /// The names and attribute paths that the statement reads, in order of appearance.
    pub fn watch_names(&self, line: u32) -> Vec<String> {
        self.collect(line, |node| {
            let is_called = |node: Node| node.role() == Role::Callee;
            let extended = node.parent().is_some_and(|up| up.is(Kind::Member) && !is_called(up) && up.is_read());
            let lone_receiver = node.is_receiver() && node.role() == Role::Object;
            (node.is_watchable() && !is_called(node) && !extended && !lone_receiver).then(|| node.path_text())
        })
    }

    /// The objects whose attributes the statement uses: `a` and `a.b` for `a.b.c`.
    pub fn object_names(&self, line: u32) -> Vec<String> {
        self.collect(line, |node| (node.role() == Role::Object && node.is_watchable()).then(|| node.path_text()))
    }

    /// The names and attribute paths that the statement assigns, also by element or through a call for its effect.
    pub fn names_written(&self, line: u32) -> Vec<String> {
        self.collect(line, |node| {
            let mut target = match node.kind() {
                Kind::Call if node.is_in(Kind::ExpressionStatement) => node.receiver()?,
                Kind::Name | Kind::Member | Kind::Index if node.is_written() => node,
                _ => return None,
            };
            while !target.is_path() {
                target = target.child(Role::Object).or_else(|| target.receiver())?;
            }
            Some(target.path_text())
        })
    }

    /// The last name of each call in the statement.
    pub fn callees(&self, line: u32) -> Vec<String> {
        self.collect(line, |node| Some(node.callee_name()?.text().to_owned()))
    }

    fn collect(&self, line: u32, pick: impl Fn(Node) -> Option<String>) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let nodes = self.statement_nodes(line).into_iter().flat_map(Node::own);
        nodes.filter_map(pick).filter(|name| seen.insert(name.clone())).collect()
    }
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

    /// A path that can be evaluated just before its statement runs.
    fn is_watchable(self) -> bool {
        if !self.is_path() || !self.is_read() || self.root().text() == "super" {
            return false;
        }
        let root = self.root();
        match root.declaration() {
            // A variable of a comprehension or lambda does not exist yet.
            Some(name) => {
                name.statement() != self.statement()
                    || self.statement().is_some_and(|it| {
                        name.scope().is_some_and(|scope| scope == it || !it.holds(scope) || scope.name().is_some())
                    })
            }
            None => !(self.source.language().rules.typed && root.text().starts_with(char::is_uppercase)),
        }
    }

    /// A path in its plainest spelling, whatever lies between its names.
    pub fn path_text(self) -> String {
        let names = self.walk().filter(|node| node.is_leaf() && !matches!(node.kind(), Kind::Token | Kind::Comment));
        names.map(Node::text).collect::<Vec<_>>().join(".")
    }
}
