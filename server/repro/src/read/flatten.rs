//! Turns a snippet into a flat list of statements, each with its comment.
//!
//! The scaffolding that only makes a snippet run is taken off: `main`, a test function, `try`, a promise's callback.

use std::ops::RangeInclusive;

use lazy_regex::regex;
use redgreen_syntax::{Blocks, Kind, Node, Role, Source};

use crate::languages::Dialect;
use crate::script::{outdented, sole};

#[derive(Clone, Debug, Default)]
pub(crate) struct FlatStatement {
    pub code: String,
    /// Counted from 1, in the snippet.
    pub line: u32,
    /// The comment beside or below it.
    pub comment: String,
    /// The comment above it.
    pub heading: String,
    /// A ready-made test requires it to raise this.
    pub must_raise: Option<String>,
    /// The lines on which a comment is about it.
    span: Option<RangeInclusive<u32>>,
}

#[derive(Default)]
pub(crate) struct Flattened {
    pub statements: Vec<FlatStatement>,
    pub fixtures: Vec<String>,
}

const MAX_UNROLLED: usize = 8;
/// Loops within loops would multiply without end.
const MAX_STATEMENTS: usize = 1000;

pub(crate) fn flatten(dialect: &dyn Dialect, code: &str) -> Flattened {
    let Some(source) = dialect.parse(code) else { return Flattened::default() };
    let mut flattener = Flattener { dialect, result: Flattened::default(), unwrapped: Vec::new(), in_class: false };
    flattener.all(source.root());
    attach_comments(&source, &mut flattener.result.statements);
    flattener.result
}

struct Flattener<'a> {
    dialect: &'a dyn Dialect,
    result: Flattened,
    /// The functions whose bodies have been taken, so that their calls are left out.
    unwrapped: Vec<String>,
    in_class: bool,
}

impl Flattener<'_> {
    fn push(&mut self, node: Node, code: String) {
        // What a test keeps on its instance becomes a plain variable.
        let code =
            if self.in_class { regex!(r"(?-u:\b)(self|this)\.").replace_all(&code, "").into_owned() } else { code };
        self.result.statements.push(FlatStatement {
            code,
            line: node.line(),
            span: Some(node.lines()),
            ..FlatStatement::default()
        });
    }

    fn all(&mut self, body: Node) {
        if matches!(body.kind(), Kind::Block | Kind::Module) {
            for statement in body.parts() {
                self.one(statement);
            }
        } else {
            self.one(body);
        }
    }

    fn one(&mut self, statement: Node) {
        if self.result.statements.len() >= MAX_STATEMENTS {
            return;
        }
        let node = match statement.kind() {
            Kind::ExpressionStatement | Kind::Wrapper => statement.parts().last().unwrap_or(statement),
            _ => statement,
        };
        let is_scaffold =
            regex!(r"^(pass|\.\.\.|t\.(plan|end)\(.*|done\(\);?|unittest\.main\(\)|return;?|package .*)$");
        let head = node.text().lines().next().unwrap_or_default();
        let calls_unwrapped =
            node.walk().filter_map(Node::callee_name).any(|it| self.unwrapped.contains(&it.text().to_owned()));
        let body = node.body();
        match (node.kind(), body) {
            _ if is_scaffold.is_match(statement.text()) || head.contains("use strict") => {}
            (Kind::If, Some(body)) if head.contains("__name__") || head.contains("require.main") => self.all(body),
            (Kind::If, _) if regex!(r"^if \(err(or)?\)").is_match(head) => {}
            (Kind::Try, Some(body)) if !head.contains('(') => self.all(body),
            (Kind::Function, Some(body)) if is_entry_point(node) => self.entry_point(node, body),
            (Kind::Class, Some(body)) if has_entry_point(body) => self.class_body(body),
            (Kind::Declaration, _) if self.in_class => {
                let code = regex!(r"^((public|private|protected|static) )+").replace(&outdented(node), "").into_owned();
                self.push(node, code);
            }
            (Kind::With, Some(body)) if regex!(r"[rR]aises[[:word:]]*\(").is_match(head) => {
                self.all(body);
                let kind = regex!(r"aises[[:word:]]*\(([[:word:].]+)").captures(head).map(|found| found[1].to_owned());
                if let Some(last) = self.result.statements.last_mut() {
                    last.must_raise = kind;
                }
            }
            (Kind::ForEach, Some(body)) if self.unroll(node, body).is_some() => {}
            (Kind::Return, _) => {
                if let Some(value) = node.first_part() {
                    self.one(value);
                }
            }
            (Kind::Call | Kind::Await, _) if calls_unwrapped || self.callback(node).is_some() => {}
            _ => self.push(statement, outdented(statement)),
        }
    }

    /// Takes the body of `main` or of a test.
    fn entry_point(&mut self, function: Node, body: Node) {
        if self.dialect.language().testing.parameters_are_fixtures {
            for parameter in function.parameters().into_iter().map(Node::text).filter(|name| *name != "self") {
                self.result.fixtures.push(parameter.split(':').next().unwrap_or(parameter).to_owned());
            }
        }
        self.unwrapped.extend(function.name().map(str::to_owned));
        self.all(body);
    }

    /// Takes the members of a class that has entry points, and those last.
    fn class_body(&mut self, body: Node) {
        let mut members: Vec<Node> = body.parts().collect();
        members.sort_by_key(|&member| {
            let undecorated = if member.is(Kind::Wrapper) { member.parts().last().unwrap_or(member) } else { member };
            is_entry_point(undecorated)
        });
        self.in_class = true;
        for member in members {
            self.one(member);
        }
        self.in_class = false;
    }

    /// A loop that tries a few listed inputs becomes one call for each. `None` if it is another kind of loop.
    fn unroll(&mut self, node: Node, body: Node) -> Option<()> {
        let name = node.child(Role::Left)?;
        let items = node.child(Role::Right).filter(|it| it.kind().is_collection())?;
        let prints = body.walk().any(|it| self.dialect.printed(it).is_some());
        let jumps = body.walk().any(|it| it.kind().is_jump());
        if !prints || jumps || items.is(Kind::Dict) || items.parts().count() > MAX_UNROLLED {
            return None;
        }
        let first = self.result.statements.len();
        for item in items.parts() {
            self.push(item, format!("{}{} = {}", self.dialect.table().declare, name.text(), outdented(item)));
            self.all(body);
        }
        for statement in &mut self.result.statements[first..] {
            statement.span = None;
        }
        Some(())
    }

    /// Takes the body of a function that a call runs once, at once or when its result is ready.
    fn callback(&mut self, node: Node) -> Option<()> {
        let call = if node.is(Kind::Await) { node.first_part()? } else { node };
        let callee = call.child(Role::Callee)?.bare();
        let name = call.callee_name().map_or("", Node::text);
        let arguments = call.arguments();
        if callee.is(Kind::Function) && arguments.is_empty() {
            self.all(callee.body()?);
            return Some(());
        }
        let last = *arguments.last()?;
        if self.dialect.rules().blocks == Blocks::Braces && matches!(name, "catch" | "finally") {
            self.one(call.receiver()?);
            return Some(());
        }
        if name == "then" && !last.is(Kind::Function) {
            self.push(node, format!("{}(await {})", last.text(), outdented(call.receiver()?)));
            return Some(());
        }
        let function = if name == "then" { arguments[0] } else { last };
        if !function.is(Kind::Function) {
            return None;
        }
        let body = function.body()?;
        let names: Vec<&str> = function.parameters().into_iter().map(Node::text).collect();
        let bind = |name: Option<&&str>| name.map_or(String::new(), |name| format!("const {name} = "));
        match (name, names.first()) {
            ("test" | "it" | "describe" | "suite" | "beforeEach", _) if callee.is(Kind::Name) => {}
            ("then", first) => self.push(callee, format!("{}await {}", bind(first), outdented(call.receiver()?))),
            (_, Some(&("err" | "error"))) if !matches!(name, "on" | "once" | "use" | "setErrorHandler") => {
                let given: String = arguments[..arguments.len() - 1].iter().map(|it| outdented(*it) + ", ").collect();
                let settle = "(error, result) => (error ? reject(error) : resolve(result))";
                let promise = format!("new Promise((resolve, reject) => {}({given}{settle}))", outdented(callee));
                self.push(callee, format!("{}await {promise}", bind(names.get(1))));
            }
            _ => return None,
        }
        self.all(body);
        Some(())
    }
}

fn has_entry_point(class_body: Node) -> bool {
    class_body.parts().any(|member| is_entry_point(member) || member.parts().any(is_entry_point))
}

/// Whether a node is a function that is only there to be run once: a test, a set-up, or `main` by any name.
fn is_entry_point(node: Node) -> bool {
    if !node.is(Kind::Function) {
        return false;
    }
    let Some(name) = node.name() else { return false };
    let is_called = |statement: Node| {
        let call = regex!(r"^(?:await |asyncio\.run\()?([[:word:]]+)\(\)").captures(statement.text());
        statement.is(Kind::ExpressionStatement) && call.is_some_and(|found| &found[1] == name)
    };
    let only_run = node.parameters().is_empty()
        && node.decorators().next().is_none()
        && node.source().root().parts().any(is_called)
        && node.source().root().walk().filter(|it| it.is(Kind::Name) && it.text() == name).count() == 2;
    let is_marked = node.decorators().any(|it| regex!(r"^@(Test|Before)").is_match(it.text()));
    is_marked || only_run || name == "main" || name == "setUp" || name.starts_with("test_")
}

/// Comments on lines that follow each other, as one text.
struct Comment {
    lines: RangeInclusive<u32>,
    /// It starts after code on its line.
    is_beside: bool,
    text: String,
}

fn comments(source: &Source) -> Vec<Comment> {
    let column = |line: u32| source.indent(line).len();
    let mut comments: Vec<Comment> = Vec::new();
    for node in source.root().walk().filter(|node| node.is(Kind::Comment)) {
        let text = regex!(r"(?m)^(?:#+|//+|/\*+|\s*\* )[ ]?|\s*\*/$").replace_all(node.text(), "").into_owned();
        let first_line = node.text().lines().next().unwrap_or("");
        let is_beside = !source.text().line(node.line()).trim_start().starts_with(first_line);
        // A comment beside code goes on below only if it is aligned with it.
        if !is_beside
            && let Some(last) = comments.last_mut()
            && last.lines.end() + 1 == node.line()
            && (!last.is_beside || column(node.line()) > column(*last.lines.start()))
        {
            last.lines = *last.lines.start()..=*node.lines().end();
            last.text.extend(["\n", &text]);
        } else {
            comments.push(Comment { lines: node.lines(), is_beside, text });
        }
    }
    comments
}

fn attach_comments(source: &Source, statements: &mut [FlatStatement]) {
    for comment in comments(source) {
        let Some(slot) = slot_for(&comment, statements) else { continue };
        if !slot.is_empty() {
            slot.push('\n');
        }
        slot.push_str(&comment.text);
    }
}

/// The `comment` or the `heading` of the statement that a comment is about.
fn slot_for<'a>(comment: &Comment, statements: &'a mut [FlatStatement]) -> Option<&'a mut String> {
    let first = *comment.lines.start();
    if let Some(around) = last_with_span(statements, |span| *span.start() <= first && first < *span.end()) {
        let statement = &mut statements[around];
        return if comment.is_beside && statement.line == first { Some(&mut statement.heading) } else { None };
    }
    let starts_as_result = regex!(
        r#"^\s*(?:[-=]>|→|[-\[{('"<0-9]|(?i:expect|actual|got|output|print|result|return|true|false|none|null|undefined)|[[:word:]]+(Error|Exception))"#
    );
    let above = last_with_span(statements, |span| *span.end() <= first);
    let below = last_with_span(statements, |span| *span.start() == comment.lines.end() + 1);
    let touches_above = last_with_span(statements, |span| span.end() + 1 == first).is_some();
    let is_result = comment.is_beside || (touches_above && starts_as_result.is_match(&comment.text));
    match below {
        Some(below) if above.is_none() || !is_result => Some(&mut statements[below].heading),
        _ => Some(&mut statements[above?].comment),
    }
}

fn last_with_span(statements: &[FlatStatement], pick: impl Fn(&RangeInclusive<u32>) -> bool) -> Option<usize> {
    statements.iter().rposition(|statement| statement.span.as_ref().is_some_and(&pick))
}

/// Whether a piece of code is only a value, as printed output often is.
pub(crate) fn is_only_value(dialect: &dyn Dialect, code: &str) -> bool {
    let is_value = |node: Node| !node.walk().any(|it| matches!(it.kind(), Kind::Call | Kind::New | Kind::Name));
    dialect.expression(code).is_some_and(|source| sole(&source).is_some_and(is_value))
}
