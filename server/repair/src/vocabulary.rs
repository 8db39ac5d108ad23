//! What the project's own code offers to an edit: its functions, classes, member names and runs of tokens.
//!
//! Invariant: tests are left out, so none of their literals can reach a patch.

use std::collections::HashMap;
use std::sync::Arc;

use redgreen_syntax::{Kind, Language, Node, Role, Source};

use crate::ngrams::Ngrams;
use crate::test_code::product_code;

/// How many places are kept for one name.
const MOST_PLACES: usize = 40;

/// A node of one of the sources.
#[derive(Clone, Copy)]
struct Place {
    source: u32,
    node: u32,
}

type Index = HashMap<Box<str>, Vec<Place>>;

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
    pub(crate) ngrams: Ngrams,
}

impl Vocabulary {
    pub fn new(sources: impl IntoIterator<Item = Arc<Source>>) -> Vocabulary {
        let mut all = Vocabulary::default();
        for (number, source) in sources.into_iter().enumerate() {
            for part in product_code(&source) {
                all.ngrams.learn(part);
                for node in part.walk() {
                    all.learn(number as u32, node);
                }
            }
            all.sources.push(source);
        }
        all
    }

    fn learn(&mut self, source: u32, node: Node) {
        let place = Place { source, node: node.id() };
        match node.kind() {
            Kind::Function => record(&mut self.functions, node.name(), place),
            Kind::Class => record(&mut self.classes, node.name(), place),
            Kind::Call | Kind::New => record(&mut self.calls, node.callee_name().map(Node::text), place),
            Kind::Member => {
                let object = node.child(Role::Object).and_then(Node::last_name);
                record(&mut self.accesses, object.map(Node::text), place);
            }
            Kind::Import => {
                for name in node.imported_names() {
                    self.imports.entry(name.text().into()).or_default().push(place);
                }
            }
            _ => {}
        }
    }

    /// The places of a name in the files that code of this language can use.
    fn find<'a>(
        &'a self,
        index: &'a Index,
        language: &Language,
        name: &str,
    ) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let ecosystem = language.rules.ecosystem;
        let places = index.get(name).map(Vec::as_slice).unwrap_or_default();
        let nodes = places.iter().map(|place| self.sources[place.source as usize].node(place.node));
        nodes.filter(move |node| node.source().language().rules.ecosystem == ecosystem)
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

fn record(index: &mut Index, name: Option<&str>, place: Place) {
    let Some(name) = name else { return };
    let Some(places) = index.get_mut(name) else {
        index.insert(name.into(), vec![place]);
        return;
    };
    if places.len() < MOST_PLACES {
        places.push(place);
    }
}
