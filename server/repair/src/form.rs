//! The forms of a language's table, parsed: matching code against them and writing code from them.
//!
//! Invariant: a form is parsed once, by the language's own parser, so its holes get their parentheses by the same
//! rules as any other place.

use std::collections::HashMap;
use std::sync::LazyLock;

use parking_lot::RwLock;
use redgreen_syntax::{Kind, Language, Node, Role, Source};

use crate::expr::Expr;
use crate::text::is_capitalised;

/// An expression in which each single capital letter is a hole. The syntax crate's `idioms.rs` lists them.
pub struct Form {
    source: Source,
    root: u32,
    /// Each hole's letter once, in order of appearance.
    pub holes: Vec<char>,
}

/// By language and text. Forms come only from the tables, so this stays small.
type Forms = HashMap<(&'static str, &'static str), &'static Form>;
static FORMS: LazyLock<RwLock<Forms>> = LazyLock::new(RwLock::default);

impl Form {
    pub fn of(language: &'static Language, text: &'static str) -> &'static Form {
        let key = (language.name, text);
        if let Some(form) = FORMS.read().get(&key) {
            return form;
        }
        FORMS.write().entry(key).or_insert_with(|| Box::leak(Box::new(Form::parse(language, text))))
    }

    fn parse(language: &'static Language, text: &str) -> Form {
        let source = language.parse(&format!("form = ({text});")).expect("a language parses its own code");
        debug_assert_eq!(source.syntax_error(), None, "{language:?}: {text}");
        let root = source.root().walk().find(|node| node.is(Kind::Paren)).and_then(Node::first_part);
        let root = root.expect("a form is an expression");
        let mut holes = Vec::new();
        for letter in root.walk().filter_map(hole) {
            if !holes.contains(&letter) {
                holes.push(letter);
            }
        }
        Form { root: root.id(), holes, source }
    }

    pub fn root(&self) -> Node<'_> {
        self.source.node(self.root)
    }

    /// The names that it takes for granted, such as `Math`.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.root().walk().filter(|node| is_free_name(*node)).map(Node::text)
    }

    /// What stands in each hole, if `node` has this form.
    pub fn bind<'a>(&self, node: Node<'a>) -> Option<Vec<(char, Node<'a>)>> {
        let mut bound = Vec::new();
        if bind(self.root(), node, &mut bound) { Some(bound) } else { None }
    }

    /// The form with its holes filled, and with `quote` around its own strings.
    pub fn fill(&self, quote: &str, holes: &[(char, Expr)]) -> Expr {
        let root = self.root();
        if let Some(whole) = filling(root, holes) {
            return whole.clone();
        }
        let source = self.source.text().as_str();
        let mut text = String::new();
        let mut done = root.start();
        for node in root.walk() {
            let Some(filling) = filling(node, holes) else { continue };
            text += &source[done..node.start()].replace('"', quote);
            text += &filling.at(node);
            done = node.end();
        }
        text += &source[done..root.end()].replace('"', quote);
        Expr::like(root, text)
    }
}

fn filling<'h>(node: Node, holes: &'h [(char, Expr)]) -> Option<&'h Expr> {
    let letter = hole(node)?;
    holes.iter().find(|(other, _)| *other == letter).map(|(_, expr)| expr)
}

fn is_free_name(node: Node) -> bool {
    match node.kind() {
        Kind::Name => hole(node).is_none() && !node.is_written() && node.declaration().is_none(),
        Kind::Type => node.is_leaf() && is_capitalised(node.text()),
        _ => false,
    }
}

/// The letter, if this node of a form is a hole.
pub fn hole(node: Node) -> Option<char> {
    match node.text().as_bytes() {
        &[letter] if node.is(Kind::Name) && letter.is_ascii_uppercase() => Some(char::from(letter)),
        _ => None,
    }
}

fn bind<'a>(pattern: Node, node: Node<'a>, bound: &mut Vec<(char, Node<'a>)>) -> bool {
    if let Some(letter) = hole(pattern) {
        bound.push((letter, node));
        return node.kind().is_expression() && node.role() != Role::Type;
    }
    if pattern.kind() != node.kind() {
        return false;
    }
    if pattern.is(Kind::String) {
        return pattern.string_value() == node.string_value();
    }
    if pattern.is_leaf() {
        return pattern.text() == node.text();
    }
    let mut children = node.children().filter(|child| !child.is(Kind::Comment));
    pattern.children().all(|part| children.next().is_some_and(|child| bind(part, child, bound)))
        && children.next().is_none()
}
