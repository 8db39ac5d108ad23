//! What the project's own code offers to an edit: its functions, classes, member names and habits.
//!
//! Invariant: tests are left out, so none of their literals can reach a patch.

use std::collections::HashMap;
use std::sync::Arc;

use redgreen_syntax::{Kind, Language, Node, Role, Source};

use crate::phrases::Phrases;
use crate::test_code::product_code;

/// How many places are kept for one name.
const PLACES: usize = 40;

type Index = HashMap<Box<str>, Vec<(u32, u32)>>;

#[derive(Default)]
pub struct Vocabulary {
    sources: Vec<Arc<Source>>,
    functions: Index,
    classes: Index,
    calls: Index,
    /// Member accesses, by the last name of their object.
    accesses: Index,
    /// Imports, by a name that they bind.
    imports: Index,
    pub(crate) phrases: Phrases,
}

impl Vocabulary {
    pub fn new(sources: impl IntoIterator<Item = Arc<Source>>) -> Vocabulary {
        let mut all = Vocabulary::default();
        for (number, source) in sources.into_iter().enumerate() {
            for part in product_code(&source) {
                all.phrases.learn(part);
                part.walk().for_each(|node| all.learn(number as u32, node));
            }
            all.sources.push(source);
        }
        all
    }

    fn learn(&mut self, source: u32, node: Node) {
        let (index, name) = match node.kind() {
            Kind::Function => (&mut self.functions, node.name()),
            Kind::Class => (&mut self.classes, node.name()),
            Kind::Call | Kind::New => (&mut self.calls, node.callee_name().map(Node::text)),
            Kind::Member => (&mut self.accesses, node.child(Role::Object).and_then(Node::last_name).map(Node::text)),
            Kind::Import => {
                for name in node.walk().filter(|name| name.is(Kind::Name) && name.is_written()) {
                    self.imports.entry(name.text().into()).or_default().push((source, node.id()));
                }
                return;
            }
            _ => return,
        };
        let Some(name) = name else { return };
        match index.get_mut(name) {
            Some(places) if places.len() >= PLACES => {}
            Some(places) => places.push((source, node.id())),
            None => drop(index.insert(name.into(), vec![(source, node.id())])),
        }
    }

    fn find<'a>(
        &'a self,
        index: &'a Index,
        language: &Language,
        name: &str,
    ) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let (places, rules) = (index.get(name).map_or(&[][..], Vec::as_slice), language.rules);
        let nodes = places.iter().map(|&(source, id)| self.sources[source as usize].node(id));
        nodes.filter(move |node| std::ptr::eq(node.source().language().rules, rules))
    }

    pub(crate) fn functions<'a>(&'a self, language: &Language, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.find(&self.functions, language, name)
    }

    pub(crate) fn class(&self, language: &Language, name: &str) -> Option<Node<'_>> {
        self.find(&self.classes, language, name).next()
    }

    pub(crate) fn calls<'a>(&'a self, language: &Language, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.find(&self.calls, language, name)
    }

    /// The places where a member is taken from an object of this name.
    pub(crate) fn accesses<'a>(
        &'a self,
        language: &Language,
        object: &str,
    ) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.find(&self.accesses, language, object)
    }

    pub(crate) fn imports<'a>(&'a self, language: &Language, name: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.find(&self.imports, language, name)
    }
}
