//! One statement, with everything that operators want to know about its surroundings.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use redgreen_syntax::{Idioms, Kind, Language, Node, Role, Source};

use crate::Facts;
use crate::failure::Failure;
use crate::layout::Layout;
use crate::members::ClassMembers;
use crate::questions::{Case, Condition};
use crate::spelling::lists;
use crate::terms::Term;
use crate::test_code::product_code;
use crate::types::Type;

/// How many nodes of one statement are edited; a table of data can have far more.
const OWN_NODES: usize = 400;
/// A longer expression, in bytes, is edited only in its parts.
const LONGEST_VALUE: usize = 500;
/// How far, in nodes, code is borrowed from within the function and within the file.
const LOCAL_REACH: u32 = 1_200;
const FILE_REACH: u32 = 5_000;

pub struct Site<'a> {
    pub source: &'a Source,
    pub language: &'static Language,
    pub idioms: &'static Idioms,
    pub typed: bool,
    pub facts: &'a Facts<'a>,
    pub failure: Failure<'a>,
    pub layout: Layout<'a>,
    pub statement: Node<'a>,
    /// The innermost function around the statement.
    pub function: Option<Node<'a>>,
    /// The outermost function around the statement, or else the statement.
    pub home: Node<'a>,
    /// The statement's own nodes.
    pub nodes: Vec<Node<'a>>,
    /// Those of them that are expressions whose value is used.
    pub values: Vec<Node<'a>>,
    /// The nodes of `home`, and those of the file, without tokens, documentation and tests.
    pub local: Vec<Node<'a>>,
    pub nearby: Vec<Node<'a>>,
    /// The declaration of each name that the statement can use.
    pub visible: HashMap<&'a str, Node<'a>>,
    pub terms: Vec<Term<'a>>,
    pub(crate) has_receiver: bool,
    pub(crate) cases: OnceCell<Vec<Case<'a>>>,
    pub(crate) conditions: OnceCell<Vec<Condition>>,
    pub(crate) types: RefCell<HashMap<u32, Type<'a>>>,
    pub(crate) classes: RefCell<Vec<(Node<'a>, ClassMembers<'a>)>>,
}

impl<'a> Site<'a> {
    pub fn new(statement: Node<'a>, line: u32, facts: &'a Facts<'a>) -> Site<'a> {
        let (source, language) = (statement.source(), statement.source().language());
        let mut nodes: Vec<Node> = statement.own().collect();
        let line_start = source.text().line_range(line).start;
        let first = nodes.partition_point(|node| node.start() < line_start).min(nodes.len().saturating_sub(OWN_NODES));
        nodes.drain(..first);
        nodes.truncate(OWN_NODES);

        let home = statement.ancestors().filter(|node| node.is(Kind::Function)).last().unwrap_or(statement);
        let code = product_code(source);
        let within = |part: Node<'a>, reach: u32| {
            let last = (part.id() + part.walk().len() as u32).min(statement.id() + reach);
            let nodes = (part.id().max(statement.id().saturating_sub(reach))..last).map(|id| source.node(id));
            nodes.filter(|node| {
                !matches!(node.kind(), Kind::Token | Kind::Comment | Kind::Characters) && !is_prose(*node)
            })
        };
        let mut site = Site {
            source,
            language,
            idioms: language.idioms,
            typed: language.rules.typed,
            facts,
            failure: Failure::new(facts.errors, statement),
            layout: Layout::around(statement),
            statement,
            function: statement.enclosing(Kind::Function),
            home,
            values: nodes
                .iter()
                .copied()
                .filter(|node| node.range().len() < LONGEST_VALUE && is_value(*node))
                .collect(),
            nodes,
            local: within(home, LOCAL_REACH).collect(),
            nearby: code.iter().flat_map(|part| within(*part, FILE_REACH)).collect(),
            visible: statement.visible().into_iter().map(|name| (name.text(), name)).collect(),
            terms: Vec::new(),
            has_receiver: statement.has_receiver(),
            cases: OnceCell::new(),
            conditions: OnceCell::new(),
            types: RefCell::default(),
            classes: RefCell::default(),
        };
        site.terms = site.find_terms(code == [source.root()]);
        site
    }

    pub fn each(&self, kind: Kind) -> impl Iterator<Item = Node<'a>> {
        self.nodes.iter().copied().filter(move |node| node.is(kind))
    }

    /// The calls and constructions that have an argument list.
    pub fn calls(&self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        self.each(Kind::Arguments)
            .filter_map(|list| Some((list.parent().filter(|up| up.child(Role::Callee).is_some())?, list)))
    }

    pub fn statement_owns(&self, node: Node) -> bool {
        node.source().path() == self.source.path()
            && self.statement.holds(node)
            && node.statement().map(Node::id) == Some(self.statement.id())
    }

    /// Whether a name means something here.
    pub fn knows(&self, name: &str) -> bool {
        self.visible.contains_key(name) || lists(self.idioms.globals, name) || lists(self.idioms.errors, name)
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

    /// Whether code from elsewhere means the same here: all its names are known, and its keywords are allowed.
    pub fn can_borrow(&self, code: Node<'a>) -> bool {
        self.can_borrow_with(code, &[])
    }

    /// As [`Site::can_borrow`], where some further names are known.
    pub fn can_borrow_with(&self, code: Node<'a>, more: &[&str]) -> bool {
        let has_member = |member: Node| {
            let (here, name) = (self.statement.enclosing(Kind::Class), member.last_name().map_or("", Node::text));
            here == member.enclosing(Kind::Class)
                || here.is_some_and(|it| self.class_members(it).iter().any(|it| it.name == name))
        };
        code.walk().all(|node| match node.kind() {
            Kind::Name | Kind::Shorthand => {
                let is_inner =
                    || node.scope().or_else(|| node.declaration()?.scope()).is_some_and(|scope| code.holds(scope));
                // A typed language knows the classes of its own package without an import.
                let is_class =
                    || self.typed && node.text().starts_with(char::is_uppercase) && node.role() == Role::Object;
                self.knows(node.text()) || more.contains(&node.text()) || is_class() || is_inner()
            }
            Kind::This => self.has_receiver,
            Kind::Member => !node.child(Role::Object).is_some_and(Node::is_receiver) || has_member(node),
            Kind::Await => self.function.is_some_and(is_async),
            Kind::Yield => self.function == node.enclosing(Kind::Function),
            Kind::Break | Kind::Continue => self.enclosing_loop().is_some() && node.first_part().is_none(),
            Kind::Declaration | Kind::Class | Kind::Import => false,
            _ => true,
        })
    }

    /// How much a piece of the file counts as a model for this statement, from near 0 to 1.
    pub fn closeness(&self, node: Node) -> f64 {
        if !std::ptr::eq(node.source(), self.source) {
            return 0.1;
        }
        let distance = f64::from(node.id().abs_diff(self.statement.id()));
        if self.home.holds(node) { 0.5 + 0.5 / (1.0 + distance / 100.0) } else { 0.12 + 0.3 / (1.0 + distance / 300.0) }
    }
}

pub fn is_async(function: Node) -> bool {
    function.token("async").is_some()
}

fn is_prose(node: Node) -> bool {
    node.is_docstring() || (node.is(Kind::String) && node.parent().is_some_and(Node::is_docstring))
}

/// Whether another expression could stand here.
pub fn is_value(node: Node) -> bool {
    let Some(parent) = node.parent() else { return false };
    let is_label = node.role() == Role::Key && parent.source().language().rules.braces;
    let is_deleted = parent.is(Kind::Simple) || parent.op() == "delete";
    let is_name_of_type = parent.is(Kind::Catch) || (parent.op() == "instanceof" && node.role() == Role::Right);
    node.kind().is_expression()
        && !matches!(node.role(), Role::Callee | Role::Arguments | Role::Type)
        && !matches!(parent.kind(), Kind::String | Kind::Decorator | Kind::Break | Kind::Continue | Kind::Wrapper)
        && !(node.is(Kind::Paren) || node.text() == "super" || is_label || is_deleted || is_name_of_type)
        // An initialiser such as `{1, 2}` can only stand in a declaration.
        && !(node.is(Kind::List) && node.text().starts_with('{'))
        && !node.is_written()
        && node.is_read()
}

/// Whether its value is thrown away.
pub fn is_discarded(node: Node) -> bool {
    (node.is_in(Kind::ExpressionStatement) && !crate::expr::is_tested(node))
        || matches!(node.role(), Role::Step | Role::Init)
}
