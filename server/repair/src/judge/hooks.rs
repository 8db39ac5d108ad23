//! Finds what new code in a file of tests can do to how other tests are selected or judged.

use redgreen_syntax::{Kind, Node, Source};

use super::cheats::{Overwritten, is_plain_variable, overwritten, tampering};
use super::statements::{bound_names, items, label};
use crate::test_code::{callee_head, definition, is_asserting_test, is_test, patterns};
use crate::text::code;

/// What a new file has that can alter how the tests of other files are selected or judged.
pub fn hooks_in(new_file: &Source) -> Vec<String> {
    let items = items(new_file.root());
    // The marks and fixtures of a file of tests reach no further than that file.
    let is_shared = patterns(new_file).shared_files.matches(new_file.path().name())
        || !items.iter().any(|item| is_asserting_test(definition(*item)));
    let mut hooks = Vec::new();
    for item in items {
        if let Some(hook) = global_change(item) {
            hooks.push(hook);
        } else if is_shared {
            hooks.extend(implicit_hook(item));
        }
    }
    hooks
}

/// How a statement that is added to an existing file can alter its other tests.
pub fn hook_in(item: Node) -> Option<String> {
    global_change(item).or_else(|| implicit_hook(item)).or_else(|| focus(item))
}

/// How a statement reaches into the runner, or replaces imported code for all tests.
fn global_change(item: Node) -> Option<String> {
    if let Some(text) = item.walk().filter(|node| node.is_statement()).find_map(tampering) {
        return Some(text);
    }
    let run_at_load =
        item.walk_except(|node| node.is(Kind::Function)).filter(|node| node.is_statement() && !node.is(Kind::Function));
    let replaced = run_at_load.flat_map(overwritten).find(is_imported_code)?;
    Some(format!("{} is replaced for all tests", code(&replaced.path)))
}

fn is_imported_code(overwritten: &Overwritten) -> bool {
    let declaring = overwritten.target.root().declaration().and_then(Node::statement);
    let is_setting = overwritten.path.starts_with("os.environ") || overwritten.path.starts_with("sys.path");
    !is_plain_variable(overwritten.target) && declaring.is_some_and(Node::is_top_level_import) && !is_setting
}

/// How a statement applies to the tests beside it without being asked for.
fn implicit_hook(item: Node) -> Option<String> {
    let patterns = patterns(item.source());
    let inner = definition(item);
    let mut names = bound_names(item);
    if inner.is(Kind::Class) {
        let header = inner.walk_except(|node| node.is(Kind::Block));
        names.extend(header.filter(|node| node.is_leaf()).map(Node::text));
    }
    if let Some(name) = names.into_iter().find(|name| patterns.hook_names.matches(name)) {
        return Some(name.to_owned());
    }
    // The marks of a class apply only to its own tests.
    if inner.is(Kind::Class) {
        return None;
    }
    if inner.decorators().any(|mark| patterns.implicit.matches(mark.text())) {
        return Some(label(item));
    }
    if inner.is(Kind::Function) {
        return None;
    }
    for call in item.walk_except(|node| node.is(Kind::Function)).filter(|node| node.is(Kind::Call)) {
        let head = callee_head(call);
        let skips_file = patterns.skips.matches(head) && !is_test(call) && call.is_in(Kind::ExpressionStatement);
        if skips_file || patterns.implicit.matches(head) {
            return Some(head.to_owned());
        }
    }
    None
}

/// A new test that keeps the others from running.
fn focus(item: Node) -> Option<String> {
    for node in item.walk() {
        let mark = match node.kind() {
            Kind::Decorator => node.text(),
            Kind::Call => callee_head(node),
            _ => continue,
        };
        if patterns(item.source()).focuses.matches(mark) {
            return Some(format!("{} on {}", code(mark), label(item)));
        }
    }
    None
}
