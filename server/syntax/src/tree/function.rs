//! The named functions of a file, and the parts of a definition.

use std::ops::{Range, RangeInclusive};

use super::{Node, Source};
use crate::kind::{Kind, Role};
use crate::rules::{Keys, Privacy};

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

impl Function {
    /// `None` without a name or a body.
    fn of(node: Node) -> Option<Function> {
        let name = node.qualified_name()?;
        let body = node.child(Role::Body)?;
        let lines = node.whole().line()..=*node.lines().end();
        Some(Function { name, lines, body: body.range(), body_lines: body.lines() })
    }
}

pub(super) struct FunctionIndex {
    /// In the order in which they start.
    functions: Vec<Function>,
    /// The id of each one's node.
    ids: Vec<u32>,
}

impl Source {
    /// In the order in which they start.
    pub fn functions(&self) -> &[Function] {
        &self.function_index().functions
    }

    /// Each of [`Source::functions`] with its node.
    pub fn function_nodes(&self) -> impl DoubleEndedIterator<Item = (&Function, Node<'_>)> {
        let index = self.function_index();
        index.functions.iter().zip(index.ids.iter().map(|&id| self.node(id)))
    }

    /// The innermost named function. An anonymous one takes the name it is assigned to, or else belongs to the
    /// function around it.
    pub fn function_at(&self, line: u32) -> Option<Function> {
        self.function_node_at(line).map(|(function, _)| function.clone())
    }

    /// As [`Source::function_at`], with its node.
    pub fn function_node_at(&self, line: u32) -> Option<(&Function, Node<'_>)> {
        let index = self.function_index();
        let place = self.innermost_functions().get(line as usize).copied().flatten()? as usize;
        Some((&index.functions[place], self.node(index.ids[place])))
    }

    /// The named functions whose body holds this line, the innermost first.
    pub fn functions_around(&self, line: u32) -> impl Iterator<Item = &Function> {
        let index = self.function_index();
        let innermost = self.function_node_at(line).map(|(_, node)| node);
        std::iter::successors(innermost, |node| node.parent())
            .filter_map(move |node| index.ids.binary_search(&node.id).ok())
            .map(move |place| &index.functions[place])
            .filter(move |function| function.body_lines.contains(&line))
    }

    /// Whether a statement that exports has this name, outside the bodies of its functions.
    fn exports(&self, name: &str) -> bool {
        self.root().parts().any(|statement| {
            let words: Vec<&str> = statement.walk_except(|node| node.role() == Role::Body).map(Node::text).collect();
            words.contains(&name) && (words.contains(&"export") || words.contains(&"exports"))
        })
    }

    fn function_index(&self) -> &FunctionIndex {
        self.functions.get_or_init(|| {
            let mut index = FunctionIndex { functions: Vec::new(), ids: Vec::new() };
            for node in self.root().walk().filter(|node| node.is(Kind::Function)) {
                if let Some(function) = Function::of(node) {
                    index.functions.push(function);
                    index.ids.push(node.id);
                }
            }
            index
        })
    }

    fn innermost_functions(&self) -> &[Option<u32>] {
        self.innermost_functions.get_or_init(|| {
            let mut places = vec![None; self.text().line_count() as usize + 1];
            for (place, function) in self.functions().iter().enumerate() {
                places[*function.lines.start() as usize..=*function.lines.end() as usize].fill(Some(place as u32));
            }
            places
        })
    }
}

impl<'a> Node<'a> {
    /// The name of a function or class: its own, the one it is assigned to, or `default` if it is exported so.
    pub fn name(self) -> Option<&'a str> {
        let name =
            self.child(Role::Name).or_else(|| self.assigned_name()).or_else(|| self.wrapper()?.token("default"))?;
        Some(name.string_value().unwrap_or(name.text()))
    }

    fn assigned_name(self) -> Option<Node<'a>> {
        let holder = self.ancestors().find(|node| !matches!(node.kind(), Kind::Paren | Kind::Cast))?;
        match holder.kind() {
            Kind::Declarator => holder.child(Role::Name)?.last_name(),
            Kind::Assign => holder.child(Role::Left)?.last_name(),
            Kind::Pair if self.rules().keys == Keys::Names => holder.child(Role::Key),
            _ => None,
        }
    }

    /// Its name, after those of the classes and functions around it.
    pub fn qualified_name(self) -> Option<String> {
        let mut names = vec![self.name()?];
        let outer = self.ancestors().filter(|node| matches!(node.kind(), Kind::Function | Kind::Class));
        names.extend(outer.filter_map(Node::name));
        names.reverse();
        Some(names.join("."))
    }

    /// A definition with its decorators or `export`.
    pub fn whole(self) -> Node<'a> {
        self.wrapper().unwrap_or(self)
    }

    fn wrapper(self) -> Option<Node<'a>> {
        self.parent().filter(|parent| parent.is(Kind::Wrapper))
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

    pub fn is_constructor(self) -> bool {
        let wanted = self.rules().constructor.or_else(|| self.enclosing(Kind::Class)?.name());
        self.is(Kind::Function) && self.is_class_member() && self.name() == wanted
    }

    /// Whether this function is meant for its own module or class alone.
    pub fn is_private(self) -> bool {
        let Some(name) = self.name() else { return true };
        let is_marked = |name: &str| name.starts_with(['_', '#']) && !name.ends_with("__");
        let is_nested = self.enclosing(Kind::Function).is_some();
        match self.rules().privacy {
            Privacy::Underscore => {
                is_nested || is_marked(name) || self.enclosing(Kind::Class).and_then(Node::name).is_some_and(is_marked)
            }
            Privacy::Modifiers => {
                let is_public = self.child_of_kind(Kind::Modifiers).is_some_and(|all| all.token("public").is_some());
                !is_public && self.enclosing(Kind::Class).is_none_or(|class| class.token("interface").is_none())
            }
            Privacy::Exports if self.is_class_member() || self.is_in(Kind::Pair) || self.is_in(Kind::Assign) => {
                is_marked(name) || self.token("private").is_some()
            }
            Privacy::Exports => is_nested || !self.source().exports(name),
        }
    }

    /// Whether it stands directly in the body of a class.
    pub fn is_class_member(self) -> bool {
        let holder = self.whole().ancestors().find(|node| !node.is(Kind::Block));
        self.whole().is_in(Kind::Block) && holder.is_some_and(|node| matches!(node.kind(), Kind::Class | Kind::New))
    }
}
