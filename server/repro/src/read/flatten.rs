//! Turns a snippet into a flat list of statements, each with its comment.
//!
//! The scaffolding that only makes a snippet run is taken off: `main`, a test function, `try`, a promise's callback.

use std::ops::RangeInclusive;

use redgreen_syntax::{Kind, Node, Role, Source};

use crate::languages::Dialect;
use crate::script::{outdented, sole};

#[derive(Clone, Debug, Default)]
pub(crate) struct Flat {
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
    pub statements: Vec<Flat>,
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
        let code = if self.in_class { pattern!(r"\b(self|this)\.").replace_all(&code, "").into_owned() } else { code };
        self.result.statements.push(Flat { code, line: node.line(), span: Some(node.lines()), ..Flat::default() });
    }

    fn all(&mut self, body: Node) {
        if matches!(body.kind(), Kind::Block | Kind::Module) {
            body.parts().for_each(|statement| self.one(statement));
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
            pattern!(r"^(pass|\.\.\.|t\.(plan|end)\(.*|done\(\);?|unittest\.main\(\)|return;?|package .*)$");
        let head = node.text().lines().next().unwrap_or_default();
        let calls_unwrapped =
            node.walk().filter_map(Node::callee_name).any(|it| self.unwrapped.contains(&it.text().to_owned()));
        let body = node.body();
        match (node.kind(), body) {
            _ if is_scaffold.is_match(statement.text()) || head.contains("use strict") => {}
            (Kind::If, Some(body)) if head.contains("__name__") || head.contains("require.main") => self.all(body),
            (Kind::If, _) if pattern!(r"^if \(err(or)?\)").is_match(head) => {}
            (Kind::Try, Some(body)) if !head.contains('(') => self.all(body),
            (Kind::Function, Some(body)) if is_entry_point(node) => {
                let names = node.parameters().into_iter().map(Node::text).filter(|_| !self.dialect.table().braces);
                self.result.fixtures.extend(
                    names.filter(|name| *name != "self").map(|name| name.split(':').next().unwrap_or(name).to_owned()),
                );
                self.unwrapped.extend(node.name().map(str::to_owned));
                self.all(body);
            }
            (Kind::Class, Some(body))
                if body.parts().flat_map(|it| [it].into_iter().chain(it.parts())).any(is_entry_point) =>
            {
                self.in_class = true;
                let (entries, others): (Vec<Node>, Vec<Node>) = body
                    .parts()
                    .partition(|it| is_entry_point(it.parts().last().filter(|_| it.is(Kind::Wrapper)).unwrap_or(*it)));
                others.into_iter().chain(entries).for_each(|member| self.one(member));
                self.in_class = false;
            }
            (Kind::Declaration, _) if self.in_class => {
                let code =
                    pattern!(r"^((public|private|protected|static) )+").replace(&outdented(node), "").into_owned();
                self.push(node, code);
            }
            (Kind::With, Some(body)) if pattern!(r"[rR]aises\w*\(").is_match(head) => {
                self.all(body);
                let kind = pattern!(r"aises\w*\(([\w.]+)").captures(head).map(|found| found[1].to_owned());
                self.result.statements.last_mut().into_iter().for_each(|last| last.must_raise = kind.clone());
            }
            (Kind::ForEach, Some(body)) if self.unroll(node, body).is_some() => {}
            (Kind::Return, _) => node.first_part().into_iter().for_each(|value| self.one(value)),
            (Kind::Call | Kind::Await, _) if calls_unwrapped || self.callback(node).is_some() => {}
            _ => self.push(statement, outdented(statement)),
        }
    }

    /// A loop that tries a few listed inputs becomes one call for each.
    fn unroll(&mut self, node: Node, body: Node) -> Option<()> {
        let (name, items) = (node.child(Role::Left)?, node.child(Role::Right).filter(|it| it.kind().is_collection())?);
        let prints = body.walk().any(|it| self.dialect.printed(it).is_some());
        let jumps = body.walk().any(|it| it.kind().is_jump());
        (prints && !jumps && !items.is(Kind::Dict) && items.parts().count() <= MAX_UNROLLED).then_some(())?;
        let first = self.result.statements.len();
        for item in items.parts() {
            self.push(item, format!("{}{} = {}", self.dialect.table().declare, name.text(), outdented(item)));
            self.all(body);
        }
        self.result.statements[first..].iter_mut().for_each(|statement| statement.span = None);
        Some(())
    }

    /// Takes the body of a function that a call runs once, at once or when its result is ready.
    fn callback(&mut self, node: Node) -> Option<()> {
        let call = if node.is(Kind::Await) { node.first_part()? } else { node };
        let callee = call.child(Role::Callee)?.bare();
        let (name, arguments) = (call.callee_name().map_or("", Node::text), call.arguments());
        if callee.is(Kind::Function) && arguments.is_empty() {
            return callee.body().map(|body| self.all(body));
        }
        let last = *arguments.last()?;
        if self.dialect.table().braces && matches!(name, "catch" | "finally") {
            return call.receiver().map(|promise| self.one(promise));
        }
        if name == "then" && !last.is(Kind::Function) {
            self.push(node, format!("{}(await {})", last.text(), outdented(call.receiver()?)));
            return Some(());
        }
        let function = if name == "then" { arguments[0] } else { last };
        let (body, parameters) = (function.body().filter(|_| function.is(Kind::Function))?, function.parameters());
        let names: Vec<&str> = parameters.iter().map(|it| it.text()).collect();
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

fn is_entry_point(node: Node) -> bool {
    let Some(name) = node.name().filter(|_| node.is(Kind::Function)) else { return false };
    let is_called = |statement: Node| {
        let call = pattern!(r"^(?:await |asyncio\.run\()?(\w+)\(\)").captures(statement.text());
        statement.is(Kind::ExpressionStatement) && call.is_some_and(|found| &found[1] == name)
    };
    let only_run = node.parameters().is_empty()
        && node.decorators().next().is_none()
        && node.source().root().parts().any(is_called)
        && node.source().root().walk().filter(|it| it.is(Kind::Name) && it.text() == name).count() == 2;
    let is_marked = node.decorators().any(|it| pattern!(r"^@(Test|Before)").is_match(it.text()));
    is_marked || only_run || name == "main" || name == "setUp" || name.starts_with("test_")
}

fn attach_comments(source: &Source, statements: &mut [Flat]) {
    let mut runs: Vec<(RangeInclusive<u32>, bool, String)> = Vec::new();
    for node in source.root().walk().filter(|node| node.is(Kind::Comment)) {
        let text = pattern!(r"(?m)^(?:#+|//+|/\*+|\s*\* )[ ]?|\s*\*/$").replace_all(node.text(), "").into_owned();
        let beside =
            !source.text().line(node.line()).trim_start().starts_with(node.text().lines().next().unwrap_or(""));
        let column = |line: u32| source.indent(line).len();
        match runs.last_mut() {
            // A comment beside code goes on below only if it is aligned with it.
            Some((lines, was_beside, all))
                if !beside
                    && lines.end() + 1 == node.line()
                    && (!*was_beside || column(node.line()) > column(*lines.start())) =>
            {
                *lines = *lines.start()..=*node.lines().end();
                all.extend(["\n", &text]);
            }
            _ => runs.push((node.lines(), beside, text)),
        }
    }
    for (lines, beside, text) in runs {
        let find = |pick: &dyn Fn(&RangeInclusive<u32>) -> bool| {
            statements.iter().rposition(|it| it.span.as_ref().is_some_and(pick))
        };
        let above = find(&|span| span.end() <= lines.start());
        let below = find(&|span| *span.start() == lines.end() + 1);
        let touches = find(&|span| span.end() + 1 == *lines.start()).is_some();
        let within = find(&|span| span.start() <= lines.start() && lines.start() < span.end());
        let is_result = pattern!(
            r#"^\s*(?:[-=]>|→|[-\[{('"<\d]|(?i:expect|actual|got|output|print|result|return|true|false|none|null|undefined)|\w+(Error|Exception))"#
        );
        let (index, is_heading) = match (above, below) {
            _ if within.is_some() && !(beside && statements[within.unwrap_or(0)].line == *lines.start()) => continue,
            _ if within.is_some() => (within, true),
            (Some(_), _) if beside || (touches && is_result.is_match(&text)) => (above, false),
            (_, Some(_)) => (below, true),
            _ => (above, false),
        };
        if let Some(statement) = index.map(|index| &mut statements[index]) {
            let slot = if is_heading { &mut statement.heading } else { &mut statement.comment };
            slot.extend([if slot.is_empty() { "" } else { "\n" }, &text]);
        }
    }
}

/// Whether a piece of code is only a value, as printed output often is.
pub(crate) fn is_only_value(dialect: &dyn Dialect, code: &str) -> bool {
    let is_value = |node: Node| !node.walk().any(|it| matches!(it.kind(), Kind::Call | Kind::New | Kind::Name));
    dialect.expression(code).is_some_and(|source| sole(&source).is_some_and(is_value))
}
