//! Tells tests from the code that they test, where one file holds both.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use redgreen_syntax::{Function, Kind, Language, Node, Role, Source};
use regex::Regex;

/// A pattern of a language's table, compiled when it is first used.
pub struct Pattern(&'static str, OnceLock<Regex>);

impl Pattern {
    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        // Unicode classes take far longer to compile, and every name that a table looks for is ASCII.
        let compile = || {
            let pattern = self.0.replace(r"[\w", "[[:word:]").replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
            Regex::new(&pattern).expect("the tables' patterns are valid")
        };
        self.1.get_or_init(compile).find(text).map(|found| found.as_str())
    }
}

macro_rules! patterns {
    ($($name:ident),*) => {
        /// The patterns of [`redgreen_syntax::Testing`].
        pub struct Patterns { $(pub $name: Pattern),* }

        static PATTERNS: LazyLock<Vec<Patterns>> = LazyLock::new(|| {
            let compile = |language: &&Language| Patterns { $($name: Pattern(language.testing.$name, OnceLock::new())),* };
            Language::all().iter().map(compile).collect()
        });
    };
}

patterns!(
    test_names,
    test_marks,
    test_calls,
    assertions,
    shared_files,
    hook_names,
    skips,
    focuses,
    implicit,
    detection,
    introspection,
    runner_imports,
    runner_paths,
    exit_hooks,
    wildcards
);

pub fn patterns(source: &Source) -> &'static Patterns {
    &PATTERNS[source.language().index()]
}

/// Whether this defines or declares a test, a suite, a fixture or a set-up.
pub fn is_test(node: Node) -> bool {
    let patterns = patterns(node.source());
    match node.kind() {
        Kind::Function | Kind::Class => {
            node.child(Role::Name).is_some_and(|name| patterns.test_names.matches(name.text()))
                || node.decorators().any(|mark| patterns.test_marks.matches(mark.text()))
        }
        Kind::Call => {
            // `pattern.test(text)` is no test: a test has a body.
            let has_body = || {
                node.root() == node.child(Role::Callee).unwrap_or(node)
                    || node.arguments().iter().any(|it| it.is(Kind::Function))
            };
            patterns.test_calls.matches(callee_head(node)) && has_body()
        }
        _ => false,
    }
}

/// What a call calls, up to its first bracket: `test.each` for `test.each([1])("adds", f)`.
pub fn callee_head(call: Node<'_>) -> &str {
    call.child(Role::Callee).and_then(|callee| callee.text().split(['(', '`', '[']).next()).unwrap_or_default()
}

pub fn is_assertion(node: Node) -> bool {
    node.is(Kind::Assert) || (node.is(Kind::Call) && patterns(node.source()).assertions.matches(callee_head(node)))
}

/// The code under test that a test file defines: its functions and methods that are no test, fixture, hook or
/// set-up, and assert nothing.
pub fn subjects(source: &Source) -> Vec<Function> {
    subject_nodes(source).map(|(function, _)| function.clone()).collect()
}

fn subject_nodes(source: &Source) -> impl Iterator<Item = (&Function, Node<'_>)> {
    source.function_nodes().filter(|(_, node)| {
        let is_scaffold = |up: Node| {
            let holds_tests = || up.body().is_some_and(|body| body.parts().any(|member| is_test(definition(member))));
            up.is(Kind::Function) || is_test(up) || (up.is(Kind::Class) && holds_tests())
        };
        !is_test(*node) && !node.ancestors().any(is_scaffold) && !node.walk().any(|it| is_assertion(it) || is_test(it))
    })
}

/// What a statement defines or does, without its decorators, `export` or `await`.
pub fn definition(mut node: Node) -> Node {
    while matches!(node.kind(), Kind::Wrapper | Kind::ExpressionStatement | Kind::Await)
        && let Some(inner) = node.parts().last()
    {
        node = inner;
    }
    node
}

/// The parts of a file that an edit may borrow from: all of it, or only its subjects if it holds tests.
pub fn product_code(source: &Source) -> Vec<Node<'_>> {
    let asserts = |node: Node| is_test(node) && node.walk().any(is_assertion);
    if source.root().parts().map(definition).any(asserts) {
        subject_nodes(source).map(|(_, node)| node).collect()
    } else {
        vec![source.root()]
    }
}

/// The examples in a file's documentation strings, each from its prompt to the end of its output, in whole lines.
pub fn doc_examples(source: &Source) -> Vec<Range<usize>> {
    let (Some(prompt), text) = (source.language().testing.example_prompt, source.text()) else { return Vec::new() };
    let mut examples: Vec<Range<usize>> = Vec::new();
    for string in source.root().walk().filter(|node| node.is(Kind::Characters) && node.text().contains(prompt)) {
        let mut inside = false;
        for line in string.lines() {
            let range = text.line_range(line);
            let content = text.as_str()[range.start.max(string.start())..range.end.min(string.end())].trim();
            let starts = content.starts_with(prompt);
            inside = starts || (inside && !content.is_empty());
            match examples.last_mut() {
                Some(example) if inside && !starts => example.end = range.end,
                _ if starts => examples.push(range),
                _ => {}
            }
        }
    }
    examples
}
