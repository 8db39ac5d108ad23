//! One statement, with everything that operators want to know about its surroundings.
//!
//! Each file of this folder adds one kind of knowledge to [`Site`]. None of them writes an edit.

mod borrow;
mod conditions;
mod contrast;
mod edge_cases;
mod empty_values;
mod exits;
mod inference;
mod members;
mod signatures;
mod terms;
mod types;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use redgreen_syntax::{Idioms, Kind, Language, Modules, Node, Role, Rules, Source, Typing};

use self::conditions::Condition;
pub use self::edge_cases::EdgeCase;
use self::members::ClassMembers;
pub use self::members::{Member, Members};
pub use self::signatures::{Parameter, Signature};
pub use self::terms::Term;
pub use self::types::{Type, is_fraction};
use crate::expr::Expr;
use crate::facts::Facts;
use crate::failure::Failure;
use crate::form::Form;
use crate::layout::Layout;
use crate::test_code::product_code;
use crate::text::lists;
use crate::usage::is_value;

/// How many nodes of one statement are edited; a table of data can have far more.
const MOST_OWN_NODES: usize = 400;
/// A longer expression, in bytes, is edited only in its parts.
const LONGEST_VALUE: usize = 500;
/// How far, in nodes, code is borrowed from within the function and within the file.
const LOCAL_REACH: u32 = 1_200;
const FILE_REACH: u32 = 5_000;

/// How much code counts as a model, by where it stands.
const IN_FUNCTION: Falloff = Falloff { far: 0.5, near_bonus: 0.5, half_distance: 100.0 };
const IN_FILE: Falloff = Falloff { far: 0.12, near_bonus: 0.3, half_distance: 300.0 };
const IN_OTHER_FILE: f64 = 0.1;
/// The relevance of code that shares no variable with the statement.
const UNRELATED: f64 = 0.4;

/// A weight that falls with the distance in nodes.
struct Falloff {
    far: f64,
    near_bonus: f64,
    /// Where half of the bonus is left.
    half_distance: f64,
}

impl Falloff {
    fn between(&self, one: Node, other: Node) -> f64 {
        let distance = f64::from(one.id().abs_diff(other.id()));
        self.far + self.near_bonus / (1.0 + distance / self.half_distance)
    }
}

pub struct Site<'a> {
    pub source: &'a Source,
    pub language: &'static Language,
    pub rules: &'static Rules,
    pub idioms: &'static Idioms,
    pub facts: &'a Facts<'a>,
    pub failure: Failure<'a>,
    pub layout: Layout<'a>,
    pub statement: Node<'a>,
    /// The innermost function around the statement.
    pub function: Option<Node<'a>>,
    /// The outermost function around the statement, or else the statement.
    pub outermost: Node<'a>,
    /// The statement's own nodes.
    pub nodes: Vec<Node<'a>>,
    /// Those of them that are expressions whose value is used.
    pub values: Vec<Node<'a>>,
    /// The nodes of `outermost`, without tokens and documentation.
    pub local: Vec<Node<'a>>,
    /// The nodes of the file, without tokens, documentation and tests.
    pub nearby: Vec<Node<'a>>,
    /// The declaration of each name that the statement can use.
    pub visible: HashMap<&'a str, Node<'a>>,
    pub terms: Vec<Term<'a>>,
    /// `self` or `this` can be used.
    pub has_receiver: bool,
    edge_cases: OnceCell<Vec<EdgeCase<'a>>>,
    conditions: OnceCell<Vec<Condition>>,
    types: RefCell<HashMap<u32, Type<'a>>>,
    classes: RefCell<Vec<(Node<'a>, ClassMembers<'a>)>>,
}

impl<'a> Site<'a> {
    pub fn new(statement: Node<'a>, line: u32, facts: &'a Facts<'a>) -> Site<'a> {
        let source = statement.source();
        let language = source.language();
        let nodes = own_nodes(statement, line);
        let values =
            nodes.iter().copied().filter(|node| node.range().len() < LONGEST_VALUE && is_value(*node)).collect();
        let outermost = statement.ancestors().filter(|node| node.is(Kind::Function)).last().unwrap_or(statement);
        let product = product_code(source);
        let mut site = Site {
            source,
            language,
            rules: language.rules,
            idioms: language.idioms,
            facts,
            failure: Failure::new(facts.errors, statement),
            layout: Layout::around(statement),
            statement,
            function: statement.enclosing(Kind::Function),
            outermost,
            nodes,
            values,
            local: code_near(statement, outermost, LOCAL_REACH).collect(),
            nearby: product.iter().flat_map(|part| code_near(statement, *part, FILE_REACH)).collect(),
            visible: statement.visible().into_iter().map(|name| (name.text(), name)).collect(),
            terms: Vec::new(),
            has_receiver: statement.has_receiver(),
            edge_cases: OnceCell::new(),
            conditions: OnceCell::new(),
            types: RefCell::default(),
            classes: RefCell::default(),
        };
        site.terms = site.find_terms(product == [source.root()]);
        site
    }

    /// The statement's own nodes of a kind.
    pub fn each(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> {
        self.nodes.iter().copied().filter(move |node| node.is(kind))
    }

    /// The statement's calls and constructions, each with its argument list.
    pub fn calls(&self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        let lists = self.each(Kind::Arguments).filter_map(|list| Some((list.parent()?, list)));
        lists.filter(|(call, _)| call.child(Role::Callee).is_some())
    }

    /// Whether a node, perhaps of another parse of the same file, is a part of the statement.
    pub fn statement_owns(&self, node: Node) -> bool {
        node.source().path() == self.source.path()
            && self.statement.holds(node)
            && node.statement().map(Node::id) == Some(self.statement.id())
    }

    /// Whether a node of the statement has this text.
    pub fn mentions(&self, text: &str) -> bool {
        self.nodes.iter().any(|node| node.text() == text)
    }

    /// Whether the statement uses the value of this expression.
    pub fn uses(&self, text: &str) -> bool {
        self.values.iter().any(|node| node.text() == text)
    }

    /// Whether a name means something here.
    pub fn knows(&self, name: &str) -> bool {
        self.visible.contains_key(name) || lists(self.idioms.globals, name) || lists(self.idioms.errors, name)
    }

    pub fn is_statically_typed(&self) -> bool {
        self.rules.typing == Typing::Static
    }

    /// Whether statements can be added beside this one, and run when it does.
    pub fn is_in_body(&self) -> bool {
        self.function.is_some()
            && !self.statement.is_class_member()
            && !matches!(self.statement.kind(), Kind::Function | Kind::Class | Kind::Decorator)
    }

    /// The loop that a `break` beside this statement would leave.
    pub fn enclosing_loop(&self) -> Option<Node<'a>> {
        let mut above = self.statement.ancestors().take_while(|up| !up.is(Kind::Function));
        above.find(|up| up.kind().is_loop() && up.body().is_some_and(|body| body.holds(self.statement)))
    }

    /// The class whose members the statement can reach through `self` or `this`.
    pub fn receiver_class(&self) -> Option<Node<'a>> {
        if self.has_receiver { self.statement.enclosing(Kind::Class) } else { None }
    }

    /// How much a piece of code counts as a model for this statement, from near 0 to 1.
    pub fn closeness(&self, node: Node) -> f64 {
        if !self.is_in_file(node) {
            IN_OTHER_FILE
        } else if self.outermost.holds(node) {
            IN_FUNCTION.between(node, self.statement)
        } else {
            IN_FILE.between(node, self.statement)
        }
    }

    /// More for code that is about the same variables as the statement.
    pub fn relevance(&self, code: Node) -> f64 {
        let is_related = code.walk().any(|node| node.is_path() && !node.is_receiver() && self.mentions(node.text()));
        if is_related { 1.0 } else { UNRELATED }
    }

    fn is_in_file(&self, node: Node) -> bool {
        std::ptr::eq(node.source(), self.source)
    }

    pub fn form(&self, text: &'static str) -> &'static Form {
        Form::of(self.language, text)
    }

    /// A form with its holes filled, in the file's quotes.
    pub fn fill(&self, form: &Form, holes: &[(char, Expr)]) -> Expr {
        form.fill(self.layout.quote, holes)
    }

    /// Whether the names that a form takes for granted are there.
    pub fn can_write(&self, form: &Form) -> bool {
        form.names().all(|name| self.knows(name) || self.imports_all_utilities())
    }

    /// Whether the file imports the whole package that the classes in forms come from.
    fn imports_all_utilities(&self) -> bool {
        self.rules.modules == Modules::Packages
            && self.source.root().parts().any(|node| node.is(Kind::Import) && node.text().ends_with("util.*;"))
    }

    pub fn has_operator(&self, operator: &str) -> bool {
        self.idioms.precedence.iter().any(|level| level.contains(&operator))
    }

    pub fn binary(&self, left: &Expr, operator: &str, right: &Expr) -> Expr {
        Expr::binary(self.language, left, operator, right)
    }

    /// The standard names that can stand in the place of this one.
    pub fn counterparts(&self, name: &str) -> impl Iterator<Item = &'static str> {
        let groups = self.idioms.counterparts.iter().filter(move |group| lists(group, name));
        groups.flat_map(|group| group.split(' ')).filter(move |other| *other != name)
    }
}

/// Of a very long statement, the nodes from `line` on.
fn own_nodes(statement: Node<'_>, line: u32) -> Vec<Node<'_>> {
    let mut nodes: Vec<Node> = statement.own().collect();
    let line_start = statement.source().text().line_range(line).start;
    let first = nodes.partition_point(|node| node.start() < line_start).min(nodes.len().saturating_sub(MOST_OWN_NODES));
    nodes.drain(..first);
    nodes.truncate(MOST_OWN_NODES);
    nodes
}

/// The nodes of `part` that are code, and within reach of the statement.
fn code_near<'a>(statement: Node<'a>, part: Node<'a>, reach: u32) -> impl Iterator<Item = Node<'a>> {
    let first = part.id().max(statement.id().saturating_sub(reach));
    let end = (part.id() + part.walk().len() as u32).min(statement.id() + reach);
    let nodes = (first..end).map(move |id| part.source().node(id));
    nodes.filter(|node| !matches!(node.kind(), Kind::Token | Kind::Comment | Kind::Characters) && !is_prose(*node))
}

fn is_prose(node: Node) -> bool {
    node.is_docstring() || (node.is(Kind::String) && node.parent().is_some_and(Node::is_docstring))
}
