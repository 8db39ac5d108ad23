//! Where names are bound, and which of them a place can see.

use std::collections::HashSet;

use super::{Node, Source};
use crate::kind::{Kind, Role};
use crate::rules::{MemberAccess, Variables};

/// A name and the scope that it is declared in, as the ids of their nodes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Declaration {
    scope: u32,
    name: u32,
}

impl Source {
    /// The parameters and local variables at that line, after the receiver if there is one.
    pub fn scope_names(&self, line: u32) -> Vec<String> {
        let Some(statement) = self.statement_node(line) else { return Vec::new() };
        // The body of `const f = (a) => a + 1` has no statement of its own.
        let inner = self.function_node_at(line).map(|(_, node)| node).filter(|node| statement.holds(*node));
        let place = inner.and_then(Node::body).unwrap_or(statement);
        let is_top_level = place.enclosing(Kind::Function).is_none();
        let mut variables = place.visible();
        variables.retain(|name| name.is_variable() && (is_top_level || name.is_local()));
        variables.sort_by_key(|name| name.id);

        let rules = self.language().rules;
        let mut names = Vec::new();
        if rules.member_access != MemberAccess::ThroughParameter && place.has_receiver() {
            names.push(rules.receiver.to_owned());
        }
        names.extend(variables.into_iter().map(|name| name.text().to_owned()));
        names
    }

    fn declarations(&self) -> &[Declaration] {
        self.declarations.get_or_init(|| {
            let mut all = Vec::new();
            for name in self.root().walk().filter(|node| node.is(Kind::Name)) {
                if let Some(scope) = name.scope() {
                    all.push(Declaration { scope: scope.id, name: name.id });
                }
            }
            all.sort_unstable();
            all
        })
    }

    /// The declarations of one scope, in order.
    fn declarations_in(&self, scope: u32) -> &[Declaration] {
        let all = self.declarations();
        &all[all.partition_point(|other| other.scope < scope)..all.partition_point(|other| other.scope <= scope)]
    }

    /// The declarations of one name in one scope, in order.
    fn declarations_of(&self, scope: u32, name: &str) -> &[Declaration] {
        let key = |declaration: &Declaration| (declaration.scope, self.node(declaration.name).text());
        let all = self.declarations_by_name.get_or_init(|| {
            let mut all = self.declarations().to_vec();
            all.sort_by_key(key);
            all
        });
        let start = all.partition_point(|other| key(other) < (scope, name));
        let end = all.partition_point(|other| key(other) <= (scope, name));
        &all[start..end]
    }
}

impl<'a> Node<'a> {
    /// What gives this name or target its value: a parameter, an assignment, a loop, a definition, an import.
    pub fn binder(self) -> Option<Node<'a>> {
        let parent = self.parent()?;
        match (parent.kind(), self.role()) {
            (Kind::Assign | Kind::ForEach | Kind::ForClause, Role::Left)
            | (Kind::Update, _)
            | (Kind::Declarator | Kind::Class, Role::Name)
            | (Kind::Function, Role::Name | Role::Parameters)
            | (Kind::Parameters, _)
            | (_, Role::Alias) => Some(parent),
            (Kind::Parameter, Role::Name) if parent.is_in(Kind::Pattern) => parent.binder().or(Some(parent)),
            (Kind::Parameter, Role::Name) => Some(parent),
            (Kind::Pattern | Kind::Tuple | Kind::List | Kind::Paren | Kind::Spread, _) => parent.binder(),
            (Kind::Other | Kind::Alias | Kind::Import, _) if self.is(Kind::Name) => self.binding_import(),
            _ => None,
        }
    }

    /// The import around this name, unless the name is that of its module, or gets another.
    fn binding_import(self) -> Option<Node<'a>> {
        let import = self.enclosing(Kind::Import)?;
        let is_renamed = self.parent()?.child(Role::Alias).is_some();
        let mut path = std::iter::once(self).chain(self.ancestors().take_while(|node| *node != import));
        if is_renamed || path.any(|node| node.role() == Role::Object) { None } else { Some(import) }
    }

    pub fn is_written(self) -> bool {
        self.binder().is_some()
    }

    /// Whether its value is used, as that of `n` is in `n += 1`.
    pub fn is_read(self) -> bool {
        if let Some(binder) = self.binder() {
            return binder.is(Kind::Update) || (binder.is(Kind::Assign) && !matches!(binder.op(), "=" | ":=" | ""));
        }
        let mut above = self.ancestors().take_while(|up| !up.is(Kind::Block));
        !above.any(|up| matches!(up.kind(), Kind::Import | Kind::Type))
    }

    /// The part of the file in which the name that is declared here can be seen; `None` if nothing is declared.
    pub fn scope(self) -> Option<Node<'a>> {
        let binder = self.binder()?;
        let needs_declaration = self.rules().variables == Variables::Declared;
        let is_for_block = needs_declaration && !binder.declares_for_whole_function();
        match binder.kind() {
            Kind::Update => None,
            Kind::Assign if needs_declaration || self.is_read() => None,
            Kind::Function if self.role() == Role::Parameters => Some(binder),
            Kind::Function | Kind::Class if !binder.is_statement() => Some(binder),
            Kind::ForClause => binder.parent(),
            Kind::ForEach | Kind::Catch if is_for_block => Some(binder),
            _ => binder
                .ancestors()
                .find(|node| node.is_definition_or_module() || (is_for_block && node.is_block_scope())),
        }
    }

    /// Whether a binder has the keyword `var`.
    fn declares_for_whole_function(self) -> bool {
        self.token("var").is_some()
            || self.parent().is_some_and(|up| up.is(Kind::Declaration) && up.token("var").is_some())
    }

    fn is_definition_or_module(self) -> bool {
        matches!(self.kind(), Kind::Module | Kind::Function | Kind::Class)
    }

    fn is_block_scope(self) -> bool {
        match self.kind() {
            Kind::Block => !self.is_in(Kind::Class) && self.children().next().is_some_and(|first| first.text() == "{"),
            Kind::For | Kind::Catch | Kind::Try => true,
            _ => false,
        }
    }

    /// The names that are declared directly in this scope, in order.
    pub fn declared(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.source.declarations_in(self.id).iter().map(move |declaration| self.source.node(declaration.name))
    }

    /// Every declaration that can be used here, innermost and latest first; a name may come more than once.
    /// With `only`, just those of that name.
    fn in_reach(self, only: Option<&'a str>) -> impl Iterator<Item = Node<'a>> {
        let sees_members = self.rules().member_access == MemberAccess::Direct;
        let home = self.ancestors().find(|node| node.is_definition_or_module());
        let scopes =
            self.ancestors().filter(move |scope| !scope.is(Kind::Class) || sees_members || Some(*scope) == home);
        scopes.flat_map(move |scope| {
            let is_filled_earlier = if sees_members {
                scope.is(Kind::Class)
            } else {
                // Code in a function runs later than the scopes around that function were filled.
                home.is_some_and(|home| home.is(Kind::Function) && !home.holds(scope))
            };
            self.in_reach_within(scope, only, is_filled_earlier || scope.is(Kind::Comprehension))
        })
    }

    /// As [`Node::in_reach`], for one scope. With `any_order`, what it declares further down counts too.
    fn in_reach_within(
        self,
        scope: Node<'a>,
        only: Option<&'a str>,
        any_order: bool,
    ) -> impl Iterator<Item = Node<'a>> {
        let source = self.source;
        let hoists_functions = self.rules().variables == Variables::Declared;
        let mut declarations = match only {
            Some(name) => source.declarations_of(scope.id, name),
            None => source.declarations_in(scope.id),
        };
        if only.is_some() && !any_order {
            // Of the declarations further down, only a hoisted function could be used here.
            let is_hoisted = hoists_functions
                && declarations.last().is_some_and(|last| source.node(last.name).is_in(Kind::Function));
            if !is_hoisted {
                declarations = &declarations[..declarations.partition_point(|declaration| declaration.name < self.id)];
            }
        }
        declarations.iter().rev().map(move |declaration| source.node(declaration.name)).filter(move |name| {
            let Some(binder) = name.binder() else { return false };
            any_order
                || (name.id < self.id && !self.runs_before_binding(binder))
                || (hoists_functions && binder.is(Kind::Function))
        })
    }

    /// Whether it is a part of what gives the binder's name its value.
    fn runs_before_binding(self, binder: Node) -> bool {
        match binder.kind() {
            Kind::Assign | Kind::Declarator => binder.holds(self),
            Kind::ForEach => binder.child(Role::Right).is_some_and(|items| items.holds(self)),
            _ => false,
        }
    }

    /// One declaration for each name that can be used here, innermost and latest first.
    pub fn visible(self) -> Vec<Node<'a>> {
        let mut seen = HashSet::new();
        self.in_reach(None).filter(|name| seen.insert(name.text())).collect()
    }

    /// Where the name that is used here was last declared.
    pub fn declaration(self) -> Option<Node<'a>> {
        if !self.is(Kind::Name) {
            return None;
        }
        let mut declarations = self.in_reach(Some(self.text()));
        if self.rules().member_access != MemberAccess::Direct {
            return declarations.next();
        }
        // Where members are visible, a field and a method may share a name.
        let is_called = self.role() == Role::Callee;
        declarations.find(|name| is_called == (name.role() == Role::Name && name.is_in(Kind::Function)))
    }

    /// Whether this declaration is of a variable, and not of a function, a class or an import.
    pub fn is_variable(self) -> bool {
        let defines = self.role() == Role::Name && (self.is_in(Kind::Function) || self.is_in(Kind::Class));
        !defines && self.enclosing(Kind::Import).is_none()
    }

    /// Whether this declaration belongs to a function.
    pub fn is_local(self) -> bool {
        let Some(scope) = self.scope() else { return false };
        scope.is(Kind::Function) || (!scope.is(Kind::Class) && scope.enclosing(Kind::Function).is_some())
    }

    /// Whether it is `self`, `this` or `super`.
    pub fn is_receiver(self) -> bool {
        self.is(Kind::This) || (self.is(Kind::Name) && self.text() == self.rules().receiver)
    }

    /// Whether `self` or `this` can be used here.
    pub fn has_receiver(self) -> bool {
        if self.rules().member_access == MemberAccess::ThroughParameter {
            return self.in_reach(Some(self.rules().receiver)).next().is_some();
        }
        let is_lambda = |node: &Node| node.token("=>").is_some() || node.token("->").is_some();
        let Some(function) = self.ancestors().find(|node| node.is(Kind::Function) && !is_lambda(node)) else {
            return false;
        };
        function.token("static").is_none() && (function.is_class_member() || function.walk().any(Node::is_receiver))
    }
}
