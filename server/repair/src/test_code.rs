//! Tells tests from the code that they test, where one file holds both.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use redgreen_syntax::{Function, Kind, Language, Node, Role, Source};
use regex::Regex;

/// A pattern of a language's table, compiled when it is first used.
pub struct Pattern {
    text: &'static str,
    compiled: OnceLock<Regex>,
}

impl Pattern {
    fn new(text: &'static str) -> Pattern {
        Pattern { text, compiled: OnceLock::new() }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.find(text).is_some()
    }

    pub fn find<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.compiled.get_or_init(|| self.compile()).find(text).map(|found| found.as_str())
    }

    /// Unicode classes take far longer to compile, and every name that a table looks for is ASCII.
    fn compile(&self) -> Regex {
        let ascii = self.text.replace(r"[\w", "[[:word:]").replace(r"\w", "[[:word:]]").replace(r"\b", r"(?-u:\b)");
        Regex::new(&ascii).expect("the tables' patterns are valid")
    }
}

macro_rules! patterns {
    ($($name:ident),*) => {
        /// The patterns of [`redgreen_syntax::Testing`].
        pub struct Patterns { $(pub $name: Pattern),* }

        static PATTERNS: LazyLock<Vec<Patterns>> = LazyLock::new(|| {
            let compile = |language: &&Language| Patterns { $($name: Pattern::new(language.testing.$name)),* };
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
        Kind::Call => patterns.test_calls.matches(callee_head(node)) && is_plain_call_or_has_body(node),
        _ => false,
    }
}

/// `pattern.test(text)` is no test: a test that is declared through a method has a body.
fn is_plain_call_or_has_body(call: Node) -> bool {
    call.root() == call.child(Role::Callee).unwrap_or(call)
        || call.arguments().iter().any(|argument| argument.is(Kind::Function))
}

/// Whether this is a call that declares a test, a suite or a set-up.
pub fn is_test_call(node: Node) -> bool {
    node.is(Kind::Call) && is_test(node)
}

/// Whether this is a test or a suite with an assertion in it.
pub fn is_asserting_test(node: Node) -> bool {
    is_test(node) && node.walk().any(is_assertion)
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
    source.function_nodes().filter(|(_, node)| is_subject(*node))
}

fn is_subject(function: Node) -> bool {
    !is_test(function)
        && !function.ancestors().any(|up| up.is(Kind::Function) || is_test(up) || is_class_of_tests(up))
        && !function.walk().any(|node| is_assertion(node) || is_test(node))
}

fn is_class_of_tests(node: Node) -> bool {
    node.is(Kind::Class) && node.body().is_some_and(|body| body.parts().any(|member| is_test(definition(member))))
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
    if source.root().parts().map(definition).any(is_asserting_test) {
        subject_nodes(source).map(|(_, node)| node).collect()
    } else {
        vec![source.root()]
    }
}

/// The examples in a file's documentation strings, each from its prompt to the end of its output, in whole lines.
pub fn doc_examples(source: &Source) -> Vec<Range<usize>> {
    let Some(prompt) = source.language().testing.example_prompt else { return Vec::new() };
    let text = source.text();
    let mut examples: Vec<Range<usize>> = Vec::new();
    for string in source.root().walk().filter(|node| node.is(Kind::Characters) && node.text().contains(prompt)) {
        let mut is_inside = false;
        for line in string.lines() {
            let range = text.line_range(line);
            let content = text.as_str()[range.start.max(string.start())..range.end.min(string.end())].trim();
            if content.starts_with(prompt) {
                is_inside = true;
                examples.push(range);
            } else if content.is_empty() {
                is_inside = false;
            } else if is_inside && let Some(example) = examples.last_mut() {
                example.end = range.end;
            }
        }
    }
    examples
}
