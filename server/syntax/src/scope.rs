//! Where names are bound, and which of them a place can see.

use std::collections::HashSet;

use crate::{Kind, Node, Role, Source};

impl Source {
    /// The parameters and local variables at that line, after the receiver if there is one.
    pub fn scope_names(&self, line: u32) -> Vec<String> {
        let Some(statement) = self.statement_node(line) else { return Vec::new() };
        // The body of `const f = (a) => a + 1` has no statement of its own.
        let inner = self.function_node_at(line).map(|(_, node)| node).filter(|node| statement.holds(*node));
        let place = inner.and_then(Node::body).unwrap_or(statement);
        let function = place.enclosing(Kind::Function);
        let is_local = |name: &Node| function.is_none() || name.is_local();
        let mut names: Vec<Node> = place.visible().into_iter().filter(|it| it.is_variable() && is_local(it)).collect();
        names.sort_by_key(|name| name.id);
        let rules = self.language().rules;
        let receiver = (rules.braces && place.has_receiver()).then_some(rules.receiver);
        receiver.into_iter().chain(names.into_iter().map(Node::text)).map(str::to_owned).collect()
    }

    fn declarations(&self) -> &[(u32, u32)] {
        self.declarations.get_or_init(|| {
            let names = self.root().walk().filter(|node| node.is(Kind::Name));
            let mut all: Vec<(u32, u32)> = names.filter_map(|name| Some((name.scope()?.id, name.id))).collect();
            all.sort_unstable();
            all
        })
    }

    /// The declarations of one name in one scope, in order.
    fn declarations_of(&self, scope: u32, name: &str) -> &[(u32, u32)] {
        let key = |row: &(u32, u32)| (row.0, self.node(row.1).text());
        let all = self.spellings.get_or_init(|| {
            let mut all = self.declarations().to_vec();
            all.sort_by_key(key);
            all
        });
        &all[all.partition_point(|row| key(row) < (scope, name))..all.partition_point(|row| key(row) <= (scope, name))]
    }

    fn declarations_in(&self, scope: u32) -> &[(u32, u32)] {
        let all = self.declarations();
        &all[all.partition_point(|row| row.0 < scope)..all.partition_point(|row| row.0 <= scope)]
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
            (Kind::Parameter, Role::Name) => parent.binder().filter(|_| parent.is_in(Kind::Pattern)).or(Some(parent)),
            (Kind::Pattern | Kind::Tuple | Kind::List | Kind::Paren | Kind::Spread, _) => parent.binder(),
            (Kind::Other | Kind::Alias | Kind::Import, _) if self.is(Kind::Name) => {
                let import = self.enclosing(Kind::Import)?;
                let mut path = std::iter::once(self).chain(self.ancestors().take_while(|node| *node != import));
                let renamed = parent.child(Role::Alias).is_some();
                (!renamed && !path.any(|node| node.role() == Role::Object)).then_some(import)
            }
            _ => None,
        }
    }

    pub fn is_written(self) -> bool {
        self.binder().is_some()
    }

    /// Whether its value is used, as that of `n` is in `n += 1`.
    pub fn is_read(self) -> bool {
        match self.binder() {
            Some(binder) => {
                binder.is(Kind::Update) || (binder.is(Kind::Assign) && !matches!(binder.op(), "=" | ":=" | ""))
            }
            None => !self
                .ancestors()
                .take_while(|up| !up.is(Kind::Block))
                .any(|up| matches!(up.kind(), Kind::Import | Kind::Type)),
        }
    }

    /// The part of the file in which the name that is declared here can be seen; `None` if nothing is declared.
    pub fn scope(self) -> Option<Node<'a>> {
        let (binder, braces) = (self.binder()?, self.source.language().rules.braces);
        let keyword = |words: &[&str]| words.iter().any(|word| binder.token(word).is_some());
        let hoisted = keyword(&["var"])
            || binder.parent().is_some_and(|up| up.is(Kind::Declaration) && up.token("var").is_some());
        match binder.kind() {
            Kind::Update => return None,
            Kind::Assign if braces || self.is_read() => return None,
            Kind::Function if self.role() == Role::Parameters => return Some(binder),
            Kind::Function | Kind::Class if !binder.is_statement() => return Some(binder),
            Kind::ForClause => return binder.parent(),
            Kind::ForEach | Kind::Catch if braces && !hoisted => return Some(binder),
            _ => {}
        }
        binder.ancestors().find(|node| match node.kind() {
            Kind::Module | Kind::Function | Kind::Class => true,
            Kind::Block => {
                braces
                    && !hoisted
                    && !node.is_in(Kind::Class)
                    && node.children().next().is_some_and(|first| first.text() == "{")
            }
            Kind::For | Kind::Catch | Kind::Try => braces && !hoisted,
            _ => false,
        })
    }

    /// The names that are declared directly in this scope, in order.
    pub fn declared(self) -> impl DoubleEndedIterator<Item = Node<'a>> {
        self.source.declarations_in(self.id).iter().map(move |row| self.source.node(row.1))
    }

    /// Every declaration that can be used here, innermost and latest first; a name may come more than once.
    /// With `only`, just those of that name.
    fn in_reach(self, only: Option<&'a str>) -> impl Iterator<Item = Node<'a>> {
        let rules = self.source.language().rules;
        let home = self.ancestors().find(|node| matches!(node.kind(), Kind::Function | Kind::Class | Kind::Module));
        let scopes =
            self.ancestors().filter(move |scope| !scope.is(Kind::Class) || rules.typed || Some(*scope) == home);
        scopes.flat_map(move |scope| {
            // Code in a function runs later than the scopes around that function were filled.
            let later = home.is_some_and(|home| home.is(Kind::Function) && !home.holds(scope));
            let any_order = scope.is(Kind::Comprehension) || if rules.typed { scope.is(Kind::Class) } else { later };
            let source = self.source;
            let mut rows =
                only.map_or_else(|| source.declarations_in(scope.id), |it| source.declarations_of(scope.id, it));
            // Of the declarations further down, only a hoisted function could be used here.
            let is_function = |row: &(u32, u32)| source.node(row.1).is_in(Kind::Function);
            if only.is_some() && !any_order && !(rules.braces && rows.last().is_some_and(is_function)) {
                rows = &rows[..rows.partition_point(|row| row.1 < self.id)];
            }
            rows.iter().rev().map(move |row| source.node(row.1)).filter(move |name| {
                let Some(binder) = name.binder() else { return false };
                let unfinished = match binder.kind() {
                    Kind::Assign | Kind::Declarator => binder.holds(self),
                    Kind::ForEach => binder.child(Role::Right).is_some_and(|items| items.holds(self)),
                    _ => false,
                };
                any_order || (name.id < self.id && !unfinished) || (rules.braces && binder.is(Kind::Function))
            })
        })
    }

    /// One declaration for each name that can be used here, innermost and latest first.
    pub fn visible(self) -> Vec<Node<'a>> {
        let mut seen = HashSet::new();
        self.in_reach(None).filter(|name| seen.insert(name.text())).collect()
    }

    /// Where the name that is used here was last declared.
    pub fn declaration(self) -> Option<Node<'a>> {
        let is_method = |name: &Node| name.role() == Role::Name && name.is_in(Kind::Function);
        // Where members are visible, a field and a method may share a name.
        let fits =
            |name: &Node| !self.source.language().rules.typed || is_method(name) == (self.role() == Role::Callee);
        self.is(Kind::Name).then_some(())?;
        self.in_reach(Some(self.text())).find(fits)
    }

    /// Whether this declaration is of a variable, and not of a function, a class or an import.
    pub fn is_variable(self) -> bool {
        let defines = self.role() == Role::Name && (self.is_in(Kind::Function) || self.is_in(Kind::Class));
        !defines && self.enclosing(Kind::Import).is_none()
    }

    /// Whether this declaration belongs to a function.
    pub fn is_local(self) -> bool {
        self.scope().is_some_and(|scope| {
            scope.is(Kind::Function) || (!scope.is(Kind::Class) && scope.enclosing(Kind::Function).is_some())
        })
    }

    pub fn is_receiver(self) -> bool {
        self.is(Kind::This) || (self.is(Kind::Name) && self.text() == self.source.language().rules.receiver)
    }

    /// Whether `self` or `this` can be used here.
    pub fn has_receiver(self) -> bool {
        let rules = self.source.language().rules;
        if !rules.braces {
            return self.in_reach(Some(rules.receiver)).next().is_some();
        }
        let is_lambda = |node: &Node| node.token("=>").or(node.token("->")).is_some();
        self.ancestors().find(|node| node.is(Kind::Function) && !is_lambda(node)).is_some_and(|function| {
            function.token("static").is_none() && (function.is_class_member() || function.walk().any(Node::is_receiver))
        })
    }
}
