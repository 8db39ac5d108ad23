//! Tells what a patch adds to a file of tests from what it changes there.
//!
//! Invariant: a new test, fixture, import or parameter row, or a further step at the end of a test, is never listed,
//! unless it takes over an existing name.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use redgreen_syntax::{Arguments, Kind, MemberAccess, Modules, Node, Role, Source, Variables};

use super::cheats::tampering;
use super::compare::{all_words, surplus_code, words};
use super::hooks::hook_in;
use super::statements::{bound_names, items, label};
use crate::test_code::{callee_head, definition, is_assertion, is_test, is_test_call, patterns};
use crate::text::{code, lists};
use crate::usage::{callee_text, is_own_member};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestEdits {
    /// The tests, fixtures, helpers and other statements that were changed, removed or shadowed.
    pub changed: Vec<String>,
    /// What was added that can alter how the existing tests are selected or judged.
    pub hooks: Vec<String>,
}

pub fn test_edits(before: &Source, after: &Source) -> TestEdits {
    let mut edits = TestEdits { changed: changed_imports(before, after), hooks: Vec::new() };
    edits.compare_bodies(before.root(), after.root(), "");
    for list in [&mut edits.changed, &mut edits.hooks] {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    edits
}

/// The imports that are gone or come from elsewhere, and the new ones that hide a name.
fn changed_imports(before: &Source, after: &Source) -> Vec<String> {
    let old = import_origins(before);
    let new = import_origins(after);
    let used: HashSet<&str> =
        after.root().walk().filter(|node| node.is_leaf() && !node.is_written()).map(Node::text).collect();
    let mut changed = Vec::new();
    for (name, old_origins) in &old {
        let differs = match new.get(name) {
            Some(new_origins) => new_origins != old_origins,
            None => used.contains(name.as_str()) || name.contains(' '),
        };
        if differs {
            changed.push(format!("the import of {name}"));
        }
    }
    let defined: HashSet<&str> = before.root().declared().map(Node::text).collect();
    for name in new.into_keys().filter(|name| !old.contains_key(name)) {
        if defined.contains(name.as_str()) || would_hide_global(before, &name) {
            changed.push(name);
        }
    }
    changed.sort();
    changed
}

/// Whether an import of this name would take the place of a global that the file uses.
fn would_hide_global(source: &Source, name: &str) -> bool {
    let idioms = source.language().idioms;
    !idioms.globals_are_importable
        && lists(idioms.globals, name)
        && source.root().walk().any(|node| node.is(Kind::Name) && node.text() == name)
}

/// Where each imported name comes from. An import that binds no name is its own name.
fn import_origins(source: &Source) -> HashMap<String, HashSet<String>> {
    let mut all: HashMap<String, HashSet<String>> = HashMap::new();
    for statement in source.root().parts().filter(|part| part.is_top_level_import()) {
        let names: Vec<Node> = statement.imported_names().collect();
        if names.is_empty() || source.language().rules.modules == Modules::Packages {
            let whole = all_words(statement).join(" ");
            let name = match names.last() {
                Some(last) if !statement.text().contains('*') => last.text().to_owned(),
                _ => whole.clone(),
            };
            all.entry(name).or_default().insert(whole);
            continue;
        }
        let module =
            statement.child(Role::Object).map(Node::text).or_else(|| statement.walk().find_map(Node::string_value));
        for name in names {
            let renaming = name.parent().filter(|up| name.role() == Role::Alias || up.child(Role::Key).is_some());
            let original = renaming.and_then(Node::first_part).unwrap_or(name);
            let origin = format!("{} {}", module.unwrap_or_default(), original.text());
            all.entry(name.text().to_owned()).or_default().insert(origin);
        }
    }
    all
}

impl TestEdits {
    /// Compares two modules, classes or suites.
    fn compare_bodies(&mut self, before: Node, after: Node, prefix: &str) {
        let removed = surplus_code(items(before), items(after));
        let mut added = surplus_code(items(after), items(before));
        for old in removed {
            let name = format!("{prefix}{}", label(old));
            match added.iter().position(|new| identity(*new) == identity(old)) {
                Some(place) => self.compare_items(old, added.remove(place), &name),
                None => self.changed.push(name),
            }
        }
        let taken = taken_names(before);
        for new in added {
            for name in bound_names(new) {
                if taken.contains(name) && !is_overload(before, new, name) {
                    self.changed.push(format!("{prefix}{name}"));
                }
            }
            self.hooks.extend(hook_in(new));
        }
    }

    /// Compares two versions of one statement.
    fn compare_items(&mut self, before: Node, after: Node, name: &str) {
        let old = definition(before);
        let new = definition(after);
        let keeps_marks = self.compare_marks(old, new, name);
        let keeps_code = if let Some(old_body) = suite_body(old)
            && let Some(new_body) = suite_body(new)
        {
            let separator = if old.is(Kind::Class) { "." } else { " > " };
            self.compare_bodies(old_body, new_body, &format!("{name}{separator}"));
            keeps_suite_header(old, new)
        } else if is_test_call(old) {
            keeps_rows_of_call(old, new) && keeps_arguments(old, new)
        } else {
            extends(old, new, is_table(old))
        };
        if !keeps_marks || !keeps_code {
            self.changed.push(name.to_owned());
        }
    }

    /// Lists the new marks that skip or focus. Tells whether all others are the same, but for further rows.
    fn compare_marks(&mut self, old: Node, new: Node, name: &str) -> bool {
        let mut is_same = true;
        let mut added = surplus_code(new.decorators(), old.decorators());
        for gone in surplus_code(old.decorators(), new.decorators()) {
            match added.iter().position(|mark| extends(gone, *mark, true)) {
                Some(place) => {
                    added.remove(place);
                }
                None => is_same = false,
            }
        }
        let mut marks: Vec<&str> = added.into_iter().map(Node::text).collect();
        let new_call_marks = call_marks(new);
        if new_call_marks != call_marks(old) {
            marks.push(&new_call_marks);
        }
        let patterns = patterns(old.source());
        for mark in marks {
            if patterns.skips.matches(mark) || patterns.focuses.matches(mark) {
                self.hooks.push(format!("{} on {name}", code(mark)));
            } else {
                is_same = false;
            }
        }
        is_same
    }
}

/// Whether a new function only has the name of one in `body`, and other parameters.
fn is_overload(body: Node, new: Node, name: &str) -> bool {
    body.source().language().rules.arguments == Arguments::Overloaded
        && items(body).into_iter().any(|old| label(old) == name && identity(old) != identity(new))
}

fn keeps_suite_header(old: Node, new: Node) -> bool {
    if old.is(Kind::Class) {
        return class_header(old) == class_header(new);
    }
    match (old.child(Role::Right), new.child(Role::Right)) {
        (Some(old_rows), Some(new_rows)) => extends(old_rows, new_rows, true),
        _ => keeps_rows_of_call(old, new),
    }
}

fn class_header(class: Node<'_>) -> Vec<Cow<'_, str>> {
    words(class.walk_except(|node| matches!(node.kind(), Kind::Block | Kind::Decorator)))
}

/// For the rows of `test.each(rows)(...)`. A call with other marks is judged by those.
fn keeps_rows_of_call(old: Node, new: Node) -> bool {
    let Some(old_callee) = old.child(Role::Callee) else { return true };
    let Some(new_callee) = new.child(Role::Callee) else { return true };
    call_marks(old) != call_marks(new) || extends(old_callee, new_callee, true)
}

/// For the title and the body of a test that a call declares. Changed options are judged as marks.
fn keeps_arguments(old: Node, new: Node) -> bool {
    let mut old_arguments = old.arguments();
    let mut new_arguments = new.arguments();
    if call_marks(old) != call_marks(new) {
        old_arguments.retain(|argument| !argument.is(Kind::Dict));
        new_arguments.retain(|argument| !argument.is(Kind::Dict));
    }
    each_extends(&old_arguments, &new_arguments, false)
}

/// The names that the statements of a body define, or take from outside it.
fn taken_names(body: Node<'_>) -> HashSet<&str> {
    let language = body.source().language();
    let is_class = body.is_in(Kind::Class);
    let mut names: HashSet<&str> = items(body).into_iter().flat_map(bound_names).collect();
    // A new member hides a bare name only where members are visible without the receiver.
    if !is_class || language.rules.member_access == MemberAccess::Direct {
        for name in body.walk().filter(|node| node.is(Kind::Name)) {
            let is_fixture = language.testing.parameters_are_fixtures && name.is_in(Kind::Parameters);
            if is_fixture || is_from_outside(body, name) {
                names.insert(name.text());
            }
        }
    }
    if is_class {
        names.extend(body.walk().filter(|node| is_own_member(*node)).filter_map(Node::last_name).map(Node::text));
    }
    names.remove("_");
    names
}

fn is_from_outside(body: Node, name: Node) -> bool {
    !name.is_written() && name.declaration().is_none_or(|declared| !body.holds(declared) || !declared.is_local())
}

/// What makes two statements versions of each other: their name, and where that is not enough, their parameters' types.
fn identity(item: Node<'_>) -> (String, Vec<&str>) {
    let inner = definition(item);
    let name =
        if inner.is(Kind::ForEach) { inner.child(Role::Left).map_or("", Node::text).to_owned() } else { label(item) };
    if item.source().language().rules.arguments != Arguments::Overloaded {
        return (name, Vec::new());
    }
    (name, inner.parameters().into_iter().filter_map(|parameter| parameter.child(Role::Type)).map(Node::text).collect())
}

/// The block of a class, or of a loop or a call that holds tests.
fn suite_body(node: Node) -> Option<Node> {
    let body = match node.kind() {
        Kind::Class | Kind::ForEach => node.body()?,
        Kind::Call if is_test(node) => {
            node.arguments().into_iter().rfind(|argument| argument.is(Kind::Function))?.body()?
        }
        _ => return None,
    };
    if body.is(Kind::Block) && (node.is(Kind::Class) || body.walk().any(is_test_call)) { Some(body) } else { None }
}

/// How a test is declared: `test.skip`, and options such as `{ skip: true }`.
fn call_marks(call: Node) -> String {
    let mut marks = vec![callee_head(call).to_owned()];
    for options in call.arguments() {
        if options.is(Kind::Dict) && is_test(call) {
            marks.push(all_words(options).join(" "));
        }
    }
    marks.join(" ")
}

/// Whether this defines rows of parameters: its name feeds a decorator, a loop or `each`, or it exports a list of rows.
fn is_table(node: Node) -> bool {
    let Some(name) = bound_names(node).first().copied() else { return node.is(Kind::ForEach) };
    if node.is_in(Kind::Wrapper)
        && let Some(rows) = node.walk().find(|part| part.is(Kind::List))
        && rows.parts().all(|row| row.kind().is_collection())
    {
        return true;
    }
    let mut uses =
        node.source().root().walk().filter(|other| other.is_leaf() && other.text() == name && !node.holds(*other));
    uses.any(supplies_rows)
}

fn supplies_rows(name: Node) -> bool {
    let mut around = std::iter::once(name).chain(name.ancestors().take_while(|up| !up.is(Kind::Block)));
    around.any(|node| node.is(Kind::Decorator) || is_looped_over(node) || lists("each forEach", callee_text(node)))
}

fn is_looped_over(node: Node) -> bool {
    node.role() == Role::Right && node.is_in(Kind::ForEach)
}

/// Whether `new` is `old`, but for decorators, further steps of a test and further rows. Rows may be added to the
/// outermost list of a table, and to a list that a loop runs over.
fn extends(old: Node, new: Node, is_table: bool) -> bool {
    let old = old.bare();
    let new = new.bare();
    if all_words(old) == all_words(new) {
        return true;
    }
    if old.kind() != new.kind() {
        return false;
    }
    let mut old_parts = code_parts(old);
    let mut new_parts = code_parts(new);
    if is_test_body(old) && new_parts.iter().skip(old_parts.len()).all(|step| only_adds_checks(*step, old)) {
        new_parts.truncate(old_parts.len());
    }
    if lists_rows(old) && (is_table || is_looped_over(old)) {
        return surplus_code(old_parts, new_parts).is_empty();
    }
    old_parts.retain(|part| !has_only_decorators(*part));
    new_parts.retain(|part| !has_only_decorators(*part));
    !old.is_leaf()
        && own_tokens(old) == own_tokens(new)
        && each_extends(&old_parts, &new_parts, is_table && !old.is(Kind::ForEach))
}

fn each_extends(old: &[Node], new: &[Node], is_table: bool) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| extends(*old, *new, is_table))
}

fn code_parts(node: Node) -> Vec<Node> {
    node.parts().filter(|part| !part.is_docstring() && !part.is(Kind::Decorator)).collect()
}

fn own_tokens(node: Node<'_>) -> Vec<Cow<'_, str>> {
    words(node.children().filter(|child| child.is(Kind::Token)))
}

fn has_only_decorators(node: Node) -> bool {
    node.is(Kind::Modifiers) && node.children().all(|child| child.is(Kind::Decorator))
}

/// Whether it is a collection, or the arguments of `Stream.of` and its like.
fn lists_rows(node: Node) -> bool {
    node.kind().is_collection()
        || (node.is(Kind::Arguments) && node.parent().is_some_and(|call| lists("of asList", callee_text(call))))
}

fn is_test_body(block: Node) -> bool {
    let Some(function) = block.parent() else { return false };
    block.is(Kind::Block)
        && function.is(Kind::Function)
        && (is_test(function) || function.ancestors().nth(1).is_some_and(is_test_call))
        && block.walk().any(is_assertion)
        && !block.walk().any(|node| node.is(Kind::Yield))
}

/// Whether a statement at the end of a test leaves what comes before it as it was, and so only makes the test stricter.
fn only_adds_checks(statement: Node, old_body: Node) -> bool {
    !statement.walk().any(|node| {
        node.is(Kind::Yield) || hides_earlier_use(node, old_body) || (node.is_statement() && tampering(node).is_some())
    })
}

/// Whether it declares, for its whole block, a name that the old body took from outside.
fn hides_earlier_use(name: Node, old_body: Node) -> bool {
    let declares = name.is(Kind::Name)
        && name.scope().is_some()
        && name.source().language().rules.variables == Variables::Declared;
    let mut uses =
        old_body.walk().filter(|node| node.is(Kind::Name) && node.text() == name.text() && !node.is_written());
    declares && uses.any(|node| node.declaration().is_none_or(|declared| !old_body.holds(declared)))
}
