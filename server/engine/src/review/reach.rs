//! Finds the changed lines and files that no test runs.
//!
//! Invariant: coverage does not see everything, such as a Java child process. So a statement counts as not run only if the
//! tests still pass when it throws.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Instant;

use redgreen_core::words::brief;
use redgreen_core::{Edit, FileChange, Patch, RelPath, TestId, Untested, UntestedKind};
use redgreen_repair::trap;
use redgreen_runners::manifests::declares_dependencies;
use redgreen_runners::{Role, Run, RunRequest};
use redgreen_syntax::{Kind, Node};

use super::Subject;
use super::changed::ChangedFile;
use crate::error::EngineError;

const CODE_WIDTH: usize = 100;
/// How many places get a run of their own, once the tests have noticed that some of them throw.
const MAX_SINGLE_RUNS: usize = 12;
const MAX_NOTICING_TESTS: usize = 20;
/// The extensions of prose and pictures. `txt` is one only outside a list of requirements.
const DOCUMENTS: [&str; 12] = ["md", "mdx", "rst", "adoc", "txt", "png", "jpg", "jpeg", "gif", "svg", "ico", "pdf"];

/// Statements that follow each other, and that coverage has not seen run.
struct Stretch<'a> {
    first: Node<'a>,
    last_line: u32,
}

pub(super) fn untested(kind: UntestedKind, statement: Node, lines: RangeInclusive<u32>) -> Untested {
    let source = statement.source();
    let code =
        brief(&source.text().as_str()[statement.start()..source.text().line_range(statement.line()).end], CODE_WIDTH);
    Untested { kind, file: source.path().clone(), line: *lines.start(), end_line: *lines.end(), code }
}

/// Whether running it does something of its own. A header or a declaration without a value does not.
pub(super) fn is_active(statement: Node) -> bool {
    match statement.kind() {
        Kind::Function | Kind::Class | Kind::Decorator | Kind::Import | Kind::Try | Kind::Catch | Kind::Case => false,
        Kind::Simple => statement.token("del").is_some(),
        Kind::Declaration | Kind::Declarator | Kind::ExpressionStatement => {
            statement.own().skip(1).any(|node| {
                node.text() == "="
                    || matches!(
                        node.kind(),
                        Kind::Call | Kind::New | Kind::Update | Kind::Await | Kind::Yield | Kind::Unary
                    )
            }) || statement.first_part().is_some_and(|part| part.is(Kind::Assign) && !part.op().is_empty())
        }
        _ => true,
    }
}

/// Whether `run` shows that a statement ran. One that has nothing to run counts as run.
pub(super) fn has_run(statement: Node, run: &Run) -> bool {
    let file = statement.source().path();
    let is_run_by_test = |first, last| run.results.values().any(|test| test.coverage.touches(file, first, last));
    let is_covered = |node: Node| {
        let (first, last) = node.lines().into_inner();
        run.load_coverage.touches(file, first, last) || is_run_by_test(first, last)
    };
    let does_something = |node: Node| node.walk().any(|it| it.is_statement() && !it.is_docstring() && is_active(it));
    // The line of a function's header runs when the function is defined.
    if let Some(body) = defined_function(statement).and_then(Node::body) {
        if !body.is(Kind::Block) {
            let (first, last) = body.lines().into_inner();
            return is_run_by_test(first, last);
        }
        return !does_something(body) || body.parts().filter(|part| !part.is_docstring()).any(is_covered);
    }
    let is_unconditional =
        statement.ancestors().all(|up| matches!(up.kind(), Kind::Module | Kind::Class | Kind::Block | Kind::Wrapper));
    if is_unconditional {
        return run.loaded.contains(file) || is_covered(statement) || !does_something(statement.source().root());
    }
    !does_something(statement) || is_covered(statement)
}

/// The named function that a statement does nothing but define.
fn defined_function(statement: Node) -> Option<Node> {
    let is_named = |node: &Node| node.is(Kind::Function) && node.name().is_some() && !node.is_in(Kind::Pair);
    if is_named(&statement) {
        return Some(statement);
    }
    statement
        .own()
        .find(is_named)
        .filter(|_| matches!(statement.kind(), Kind::Declaration | Kind::Declarator | Kind::ExpressionStatement))
}

pub(super) fn not_run(subject: &Subject, files: &[ChangedFile]) -> Result<Vec<Untested>, EngineError> {
    let mut stretches = Vec::new();
    for file in files {
        let added = file.hunks().into_iter().flat_map(|hunk| hunk.added);
        stretches.extend(joined(added.filter(|statement| !has_run(*statement, subject.run))));
    }
    let mut found = Vec::new();
    for Stretch { first, last_line } in without_noticed(subject, stretches)? {
        found.push(untested(UntestedKind::NotRun, first, first.line()..=last_line));
    }
    found.extend(subject.baseline.map(|baseline| removed_unseen(files, baseline)).unwrap_or_default());
    Ok(found)
}

/// Joins each statement to the one that holds it, or that it follows in its block.
fn joined<'a>(statements: impl Iterator<Item = Node<'a>>) -> Vec<Stretch<'a>> {
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut previous: Option<Node> = None;
    for statement in statements {
        if previous.is_some_and(|previous| previous.holds(statement)) {
            continue;
        }
        let follows = previous.is_some_and(|previous| {
            let mut siblings = previous.whole().parent().into_iter().flat_map(Node::parts);
            siblings.find(|it| it.start() >= previous.end()) == Some(statement.whole()) && !previous.is(Kind::Function)
        });
        let last_line = *statement.lines().end();
        match stretches.last_mut() {
            Some(stretch) if follows => stretch.last_line = last_line,
            _ => stretches.push(Stretch { first: statement, last_line }),
        }
        previous = Some(statement);
    }
    stretches
}

/// Leaves out the stretches that turn a passing test red when they throw.
fn without_noticed<'a>(subject: &Subject, mut stretches: Vec<Stretch<'a>>) -> Result<Vec<Stretch<'a>>, EngineError> {
    let project = subject.project;
    let trapped = |stretches: &[Stretch]| subject.tree.with(&traps(subject, stretches));
    if traps(subject, &stretches).is_empty() {
        return Ok(stretches);
    }
    let deadline = Some(Instant::now() + project.settings.proof_budget);
    let Ok(run) = project.run(&RunRequest { patch: trapped(&stretches).patch, deadline, ..RunRequest::default() })
    else {
        project.job.cancel.check()?;
        return Ok(stretches);
    };
    // If a trap keeps the code from compiling, no test has run and nothing is learnt.
    let failed = subject.run.passes().filter(|test| run.failure(&test.id).is_some());
    let noticing: Vec<TestId> = failed.take(MAX_NOTICING_TESTS).map(|test| test.id.clone()).collect();
    if noticing.is_empty() {
        return Ok(stretches);
    }
    let tried = &stretches[..stretches.len().min(MAX_SINGLE_RUNS)];
    let mut requests = vec![project.request(subject.tree, &noticing)];
    requests.extend(tried.chunks(1).map(|stretch| project.request(&trapped(stretch), &noticing)));
    let runs = project.run_all(&requests)?;
    let is_noticed = |run: &Run| noticing.iter().any(|id| runs[0].passed(id) && run.failure(id).is_some());
    let mut noticed = runs[1..].iter().map(is_noticed);
    stretches.retain(|_| !noticed.next().unwrap_or(false));
    Ok(stretches)
}

fn traps(subject: &Subject, stretches: &[Stretch]) -> Patch {
    let mut patch = Patch::default();
    for of_file in stretches.chunk_by(|one, other| one.first.source().path() == other.first.source().path()) {
        let thrown = |stretch: &Stretch| trap(defined_function(stretch.first).unwrap_or(stretch.first));
        let edits: Vec<Edit> = of_file.iter().filter_map(thrown).collect();
        patch = patch.then(&subject.tree.edit(of_file[0].first.source().path(), &edits).unwrap_or_default());
    }
    patch
}

/// The code that is taken away with nothing in its place, and that no test ran. A private function may simply be unused.
fn removed_unseen(files: &[ChangedFile], baseline: &Run) -> Vec<Untested> {
    let hunks: Vec<_> = files.iter().flat_map(ChangedFile::hunks).collect();
    let code = |statement: Node| -> String { statement.own().filter(|it| it.is_leaf()).map(Node::text).collect() };
    let added: BTreeSet<String> = hunks.iter().flat_map(|hunk| &hunk.added).map(|added| code(*added)).collect();
    let mut found = Vec::new();
    for hunk in hunks.iter().filter(|hunk| hunk.added.is_empty()) {
        let is_unused = |statement: &Node| {
            let around = std::iter::once(*statement).chain(statement.ancestors()).filter(|it| it.is(Kind::Function));
            around.last().is_some_and(|it| it.is_private() && hunk.removed.iter().any(|gone| gone.holds(it)))
        };
        let mut unseen = hunk.removed.iter().filter(|it| !has_run(**it, baseline) && !added.contains(&code(**it)));
        if let Some(first) = unseen.find(|statement| !is_unused(statement)) {
            found.push(untested(UntestedKind::Removed, *first, hunk.line..=hunk.line));
        }
    }
    found
}

/// For the changed files that are no code that redgreen reads: those that no test has read, and the names of the others.
pub(super) fn of_other_files(subject: &Subject) -> (Vec<Untested>, Vec<String>) {
    let mut unread = Vec::new();
    let mut read = Vec::new();
    for (file, change) in subject.patch.files() {
        let is_code = subject.base.source(file).is_some() || subject.tree.source(file).is_some();
        if is_code || subject.project.suite.role(file) != Role::Source || differs_only_in_layout(change) {
            continue;
        }
        let is_read =
            subject.run.loaded.contains(file) || subject.baseline.is_some_and(|run| run.loaded.contains(file));
        // Whatever a manifest says, the tests have run with the dependencies that are installed.
        if is_read && !declares_dependencies(file) {
            read.push(file.to_string());
        } else if !is_about_the_project(file) {
            let text = change.text_before();
            let first = change.edits().into_iter().next().unwrap_or(Edit::new(0..0, ""));
            let line = text.line_of(first.range.start);
            let (kind, code) = match first.text.trim() {
                "" => (UntestedKind::Removed, &text.as_str()[first.range.clone()]),
                added => (UntestedKind::NotRun, added),
            };
            let code = if code.contains('\0') { file.name().to_owned() } else { brief(code, CODE_WIDTH) };
            unread.push(Untested { kind, file: file.clone(), line, end_line: line, code });
        }
    }
    (unread, read)
}

fn differs_only_in_layout(change: &FileChange) -> bool {
    let [before, after] = [change.text_before(), change.text_after()];
    let lines =
        |text: &str| Vec::from_iter(text.lines().map(|it| it.trim_end().to_owned()).filter(|it| !it.is_empty()));
    lines(before.as_str()) == lines(after.as_str())
}

/// Documentation, a licence, and the hidden files that set up tools. No program's behaviour is in them.
fn is_about_the_project(file: &RelPath) -> bool {
    let is_document = match file.extension() {
        Some(extension) => DOCUMENTS.contains(&extension.to_lowercase().as_str()),
        None => !file.name().contains(char::is_lowercase),
    };
    let is_apart = file.parts().next().is_some_and(|top| top.starts_with('.') || ["doc", "docs"].contains(&top));
    (is_document || is_apart) && !declares_dependencies(file)
}

#[cfg(test)]
mod tests {
    use redgreen_core::{Status, TestError, TestResult};
    use redgreen_syntax::Source;

    use super::*;

    #[test]
    fn lines_that_have_not_run_are_joined_within_their_block() {
        let python =
            "import os\ndef f(a):\n    if a:\n        b = 1\n        return b\n    return 2\ndef g():\n    return 3\n";
        let script = "const f = (a) => a + 1;\nfunction g(a) {\n  let b;\n  try {\n    h();\n  } catch {}\n}\n";
        let java = "class C {\n  static final int A = 1;\n  void f() {\n    int b;\n    while (true) {\n      b = 1;\n    }\n  }\n}\n";
        for (file, text, covered, want) in [
            ("m.py", python, &[3, 6][..], "4-5 7-8"),
            ("m.py", python, &[3, 4, 5, 6, 8], ""),
            ("m.js", script, &[5], "1-1"),
            ("m.js", script, &[1], "2-7"),
            ("C.java", java, &[6], ""),
            ("C.java", java, &[], "3-8"),
        ] {
            let file = RelPath::new(file).unwrap();
            let mut test =
                TestResult { status: Status::Passed, ..TestResult::failed(TestId::new("t"), TestError::default()) };
            test.coverage.add(file.clone(), covered.iter().copied());
            let run =
                Run { results: [(test.id.clone(), test)].into(), loaded: [file.clone()].into(), ..Run::default() };
            let source = Source::parse(file, text.into()).unwrap();
            let unrun = source.root().walk().filter(|node| node.is_statement() && !has_run(*node, &run));
            let found = Vec::from_iter(joined(unrun).iter().map(|it| format!("{}-{}", it.first.line(), it.last_line)));
            assert_eq!(found.join(" "), want, "{text} with {covered:?}");
        }
    }

    #[test]
    fn documents_and_the_settings_of_tools_are_no_behaviour() {
        for (file, want) in [
            ("README.md", true),
            ("LICENSE", true),
            (".github/workflows/ci.yml", true),
            ("docs/Makefile", true),
            ("requirements.txt", false),
            ("shop/rates.json", false),
            ("bin/tool", false),
            ("src/fast.c", false),
        ] {
            assert_eq!(is_about_the_project(&RelPath::new(file).unwrap()), want, "{file}");
        }
    }
}
