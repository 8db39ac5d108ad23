//! The named functions of a file.

use std::ops::{Range, RangeInclusive};

use crate::{Kind, Node, Role, Source};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// With the classes and functions around it: `Cart.total`.
    pub name: String,
    /// With its decorators and signature.
    pub lines: RangeInclusive<u32>,
    /// In bytes, with its braces.
    pub body: Range<usize>,
    pub body_lines: RangeInclusive<u32>,
}

impl Source {
    /// In the order in which they start.
    pub fn functions(&self) -> &[Function] {
        &self.function_index().0
    }

    /// Each of [`Source::functions`] with its node.
    pub fn function_nodes(&self) -> impl DoubleEndedIterator<Item = (&Function, Node<'_>)> {
        let (functions, ids) = self.function_index();
        functions.iter().zip(ids.iter().map(|&id| self.node(id)))
    }

    /// The innermost named function. An anonymous one takes the name it is assigned to, or else belongs to the
    /// function around it.
    pub fn function_at(&self, line: u32) -> Option<Function> {
        self.function_node_at(line).map(|(function, _)| function.clone())
    }

    pub fn function_node_at(&self, line: u32) -> Option<(&Function, Node<'_>)> {
        let (functions, ids) = self.function_index();
        let innermost = self.innermost.get_or_init(|| {
            let mut places = vec![None; self.text().line_count() as usize + 1];
            for (place, function) in (0..).zip(functions) {
                places[*function.lines.start() as usize..=*function.lines.end() as usize].fill(Some(place));
            }
            places
        });
        let place = (*innermost.get(line as usize)?)? as usize;
        Some((&functions[place], self.node(ids[place])))
    }

    /// The named functions whose body holds this line, the innermost first.
    pub fn functions_around(&self, line: u32) -> impl Iterator<Item = &Function> {
        let (functions, ids) = self.function_index();
        let innermost = self.function_node_at(line).map(|(_, node)| node);
        let nodes = innermost.into_iter().flat_map(|node| std::iter::once(node).chain(node.ancestors()));
        let around = nodes.filter_map(move |node| Some(&functions[ids.binary_search(&node.id).ok()?]));
        around.filter(move |function| function.body_lines.contains(&line))
    }

    fn function_index(&self) -> &(Vec<Function>, Vec<u32>) {
        let describe = |node: Node| {
            let (name, body) = (node.qualified_name()?, node.child(Role::Body)?);
            let lines = node.whole().line()..=*node.lines().end();
            Some((Function { name, lines, body: body.range(), body_lines: body.lines() }, node.id))
        };
        self.functions
            .get_or_init(|| self.root().walk().filter(|node| node.is(Kind::Function)).filter_map(describe).unzip())
    }
}

impl<'a> Node<'a> {
    /// The name of a function or class: its own, or the one it is assigned to.
    pub fn name(self) -> Option<&'a str> {
        let assigned = || {
            let holder = self.ancestors().find(|node| !matches!(node.kind(), Kind::Paren | Kind::Cast))?;
            match holder.kind() {
                Kind::Declarator => holder.child(Role::Name)?.last_name(),
                Kind::Assign => holder.child(Role::Left)?.last_name(),
                Kind::Pair if self.source.language().rules.braces => holder.child(Role::Key),
                _ => None,
            }
        };
        let exported = || self.parent().filter(|parent| parent.is(Kind::Wrapper))?.token("default");
        let name = self.child(Role::Name).or_else(assigned).or_else(exported)?;
        Some(name.string_value().unwrap_or(name.text()))
    }

    pub fn qualified_name(self) -> Option<String> {
        let outer = self.ancestors().filter(|node| matches!(node.kind(), Kind::Function | Kind::Class));
        let mut names: Vec<&str> = std::iter::once(self.name()?).chain(outer.filter_map(Node::name)).collect();
        names.reverse();
        Some(names.join("."))
    }

    /// A definition with its decorators or `export`.
    pub fn whole(self) -> Node<'a> {
        self.parent().filter(|parent| parent.is(Kind::Wrapper)).unwrap_or(self)
    }

    /// The decorators or annotations of a definition.
    pub fn decorators(self) -> impl Iterator<Item = Node<'a>> {
        let holder = self.child_of_kind(Kind::Modifiers).unwrap_or(self.whole());
        holder.children().filter(|child| child.is(Kind::Decorator))
    }

    /// The parameters of a function, each as a whole.
    pub fn parameters(self) -> Vec<Node<'a>> {
        match self.child(Role::Parameters) {
            Some(list) if list.is(Kind::Parameters) => list.parts().collect(),
            only => only.into_iter().collect(),
        }
    }

    /// Whether it stands directly in the body of a class.
    pub fn is_class_member(self) -> bool {
        let mut above = self.whole().ancestors().skip_while(|node| node.is(Kind::Block));
        self.whole().is_in(Kind::Block)
            && above.next().is_some_and(|node| matches!(node.kind(), Kind::Class | Kind::New))
    }
}
