//! Tells what a patch adds to a file of tests from what it changes there.
//!
//! Invariant: a new test, fixture, import or parameter row, or a further step at the end of a test, is never listed,
//! unless it takes over an existing name.

use std::collections::{HashMap, HashSet};

use redgreen_syntax::{Kind, Node, Role, Source};

use super::cheats::{overwritten, tampering};
use super::{all_words, own_text, surplus};
use crate::offers::code;
use crate::spelling::lists;
use crate::test_code::{callee_head, definition, is_assertion, is_test, patterns};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct TestEdits {
    /// The tests, fixtures, helpers and other statements that were changed, removed or shadowed.
    pub changed: Vec<String>,
    /// What was added that can alter how the existing tests are selected or judged.
    pub hooks: Vec<String>,
}

pub fn test_edits(before: &Source, after: &Source) -> TestEdits {
    let mut edits = TestEdits::default();
    edits.compare_imports(before, after);
    edits.compare(before.root(), after.root(), "");
    for list in [&mut edits.changed, &mut edits.hooks] {
        let mut seen = HashSet::new();
        list.retain(|item| seen.insert(item.clone()));
    }
    edits
}

/// What a new file has that can alter how the tests of other files are selected or judged.
pub fn hooks_in(new_file: &Source) -> Vec<String> {
    let items = items(new_file.root());
    let is_case = |node: Node| is_test(node) && node.walk().any(is_assertion);
    // The marks and fixtures of a file of tests reach no further than that file.
    let is_shared = patterns(new_file).shared_files.matches(new_file.path().name())
        || !items.iter().any(|it| is_case(definition(*it)));
    items.into_iter().filter_map(|item| meddling(item).or_else(|| is_shared.then(|| steering(item))?)).collect()
}

impl TestEdits {
    fn compare_imports(&mut self, before: &Source, after: &Source) {
        let (old, new) = (imports(before), imports(after));
        let used: HashSet<&str> =
            after.root().walk().filter(|it| it.is_leaf() && !it.is_written()).map(Node::text).collect();
        for (name, origins) in &old {
            let differs =
                new.get(name).map_or(used.contains(name.as_str()) || name.contains(' '), |now| now != origins);
            self.changed.extend(differs.then(|| format!("the import of {name}")));
        }
        let defined: HashSet<&str> = before.root().declared().map(Node::text).collect();
        let is_taken = |name: &str| {
            defined.contains(name)
                || (lists(before.language().idioms.globals, name)
                    && !before.language().rules.braces
                    && before.root().walk().any(|it| it.is(Kind::Name) && it.text() == name))
        };
        self.changed.extend(new.keys().filter(|name| !old.contains_key(*name) && is_taken(name)).cloned());
        self.changed.sort();
    }

    /// Compares two modules, classes or suites.
    fn compare(&mut self, before: Node, after: Node, prefix: &str) {
        let removed = surplus(items(before), items(after), |it| all_words(*it));
        let mut added = surplus(items(after), items(before), |it| all_words(*it));
        for old in removed {
            let name = format!("{prefix}{}", label(old));
            match added.iter().position(|new| identity(*new) == identity(old)) {
                Some(place) => self.compare_item(old, added.remove(place), &name),
                None => self.changed.push(name),
            }
        }
        let taken = taken_names(before);
        for new in added {
            let shadows = |name: &&str| {
                let is_overload = before.source().language().rules.typed
                    && items(before).iter().any(|it| label(*it) == *name && identity(*it) != identity(new));
                taken.contains(name) && !is_overload
            };
            self.changed.extend(bound_names(new).into_iter().filter(shadows).map(|name| format!("{prefix}{name}")));
            self.hooks.extend(meddling(new).or_else(|| steering(new)).or_else(|| focus(new)));
        }
    }

    fn compare_item(&mut self, before: Node, after: Node, name: &str) {
        let (old, new) = (definition(before), definition(after));
        let patterns = patterns(before.source());
        let mut is_same = true;
        let gone = surplus(old.decorators(), new.decorators(), |it| all_words(*it));
        let mut fresh = surplus(new.decorators(), old.decorators(), |it| all_words(*it));
        for mark in gone {
            let grown = fresh.iter().position(|it| extends(mark, *it, true));
            is_same &= grown.map(|place| fresh.remove(place)).is_some();
        }
        let (old_mark, new_mark) = (call_marks(old), call_marks(new));
        let marks = fresh.iter().map(|it| it.text()).chain((old_mark != new_mark).then_some(new_mark.as_str()));
        for mark in marks {
            if patterns.skips.matches(mark) || patterns.focuses.matches(mark) {
                self.hooks.push(format!("{} on {name}", code(mark)));
            } else {
                is_same = false;
            }
        }
        let same_table = || {
            old.child(Role::Callee)
                .zip(new.child(Role::Callee))
                .is_none_or(|(a, b)| old_mark != new_mark || extends(a, b, true))
        };
        match (suite_body(old), suite_body(new)) {
            (Some(old_body), Some(new_body)) => {
                let header = |node| {
                    super::words(Node::walk_except(node, |it| matches!(it.kind(), Kind::Block | Kind::Decorator)))
                };
                is_same &= match (old.kind(), old.child(Role::Right).zip(new.child(Role::Right))) {
                    (Kind::Class, _) => header(old) == header(new),
                    (_, Some((old_rows, new_rows))) => extends(old_rows, new_rows, true),
                    _ => same_table(),
                };
                self.compare(old_body, new_body, &format!("{name}{}", if old.is(Kind::Class) { "." } else { " > " }));
            }
            _ if old.is(Kind::Call) && is_test(old) => {
                let rest = |call| {
                    Node::arguments(call)
                        .into_iter()
                        .filter(|it| old_mark == new_mark || !it.is(Kind::Dict))
                        .collect::<Vec<_>>()
                };
                let (old_rest, new_rest) = (rest(old), rest(new));
                is_same &= same_table()
                    && old_rest.len() == new_rest.len()
                    && old_rest.into_iter().zip(new_rest).all(|(a, b)| extends(a, b, false));
            }
            _ => is_same &= extends(old, new, is_table(old)),
        }
        self.changed.extend((!is_same).then(|| name.to_owned()));
    }
}

/// The statements of a module or body, but for imports and documentation.
fn items(body: Node) -> Vec<Node> {
    body.parts().filter(|it| !it.is_docstring() && !is_import(*it) && it.text() != "pass").collect()
}

fn is_import(statement: Node) -> bool {
    let requires = |declarator: Node| {
        declarator
            .child(Role::Value)
            .is_some_and(|it| it.root().text() == "require" && it.walk().filter(|it| it.is(Kind::Call)).count() == 1)
    };
    statement.is_in(Kind::Module)
        && (statement.is(Kind::Import) || (statement.is(Kind::Declaration) && statement.parts().all(requires)))
}

/// Where each imported name comes from. An import that binds no name is its own name.
fn imports(source: &Source) -> HashMap<String, HashSet<String>> {
    let mut all: HashMap<String, HashSet<String>> = HashMap::new();
    for statement in source.root().parts().filter(|it| is_import(*it)) {
        let whole = || all_words(statement).join(" ");
        let names: Vec<Node> = statement.walk().filter(|it| it.is(Kind::Name) && it.is_written()).collect();
        let module =
            statement.child(Role::Object).map(Node::text).or_else(|| statement.walk().find_map(Node::string_value));
        if names.is_empty() || source.language().rules.typed {
            let name =
                names.last().filter(|_| !statement.text().contains('*')).map_or_else(whole, |it| it.text().to_owned());
            all.entry(name).or_default().insert(whole());
            continue;
        }
        for name in names {
            let renaming = name.parent().filter(|up| name.role() == Role::Alias || up.child(Role::Key).is_some());
            let original = renaming.and_then(Node::first_part).unwrap_or(name);
            all.entry(name.text().to_owned()).or_default().insert(format!(
                "{} {}",
                module.unwrap_or_default(),
                original.text()
            ));
        }
    }
    all
}

/// The names that the statements of a body define, or take from outside it.
fn taken_names(body: Node<'_>) -> HashSet<&str> {
    let is_fixture = |name: Node| name.is_in(Kind::Parameters) && !body.source().language().rules.braces;
    let is_outside =
        |name: Node| !name.is_written() && name.declaration().is_none_or(|it| !body.holds(it) || !it.is_local());
    let used = body.walk().filter(|it| it.is(Kind::Name) && (is_fixture(*it) || is_outside(*it)));
    let inherited = body.walk().filter(|it| {
        it.is(Kind::Member) && body.is_in(Kind::Class) && it.child(Role::Object).is_some_and(Node::is_receiver)
    });
    let used = used
        .filter(|_| !body.is_in(Kind::Class) || body.source().language().rules.typed)
        .chain(inherited.filter_map(Node::last_name));
    used.map(Node::text).chain(items(body).into_iter().flat_map(bound_names)).filter(|name| *name != "_").collect()
}

/// The names that a statement defines or deletes in the body that it stands in.
fn bound_names(item: Node<'_>) -> Vec<&str> {
    let inner = definition(item);
    if matches!(inner.kind(), Kind::Function | Kind::Class) {
        return inner.child(Role::Name).map(Node::text).into_iter().collect();
    }
    let is_inner = |it: Node| {
        it.parent()
            .is_some_and(|up| matches!(up.kind(), Kind::Function | Kind::Class | Kind::Comprehension | Kind::Type))
            && it.role() != Role::Name
    };
    let is_bound = |it: &Node| {
        it.is(Kind::Name)
            && ((it.is_written() && it.scope().is_none_or(|scope| !item.holds(scope)))
                || it.parent().is_some_and(|up| up.token("del").is_some()))
    };
    item.walk_except(is_inner).filter(is_bound).map(Node::text).collect()
}

/// What a person calls a statement.
fn label(item: Node) -> String {
    let inner = definition(item);
    let title =
        || inner.arguments().first().filter(|it| it.is(Kind::String)).map(|it| it.string_value().unwrap_or(it.text()));
    match bound_names(item)[..] {
        _ if inner.is(Kind::Call) && is_test(inner) => title().unwrap_or(callee_head(inner)).to_owned(),
        [name] if inner.body().is_none() || inner.child(Role::Name).is_some() => name.to_owned(),
        _ => code(&own_text(item)),
    }
}

/// What makes two statements versions of each other.
fn identity(item: Node<'_>) -> (String, Vec<&str>) {
    let inner = definition(item);
    let overload = inner.parameters().into_iter().filter(|_| item.source().language().rules.typed);
    let name =
        if inner.is(Kind::ForEach) { inner.child(Role::Left).map_or("", Node::text).to_owned() } else { label(item) };
    (name, overload.filter_map(|it| Some(it.child(Role::Type)?.text())).collect())
}

fn suite_body(node: Node) -> Option<Node> {
    let body = match node.kind() {
        Kind::Class | Kind::ForEach => node.body(),
        Kind::Call if is_test(node) => node.arguments().into_iter().rfind(|it| it.is(Kind::Function))?.body(),
        _ => None,
    }?;
    let holds_tests = || body.walk().any(|it| it.is(Kind::Call) && is_test(it));
    (body.is(Kind::Block) && (node.is(Kind::Class) || holds_tests())).then_some(body)
}

/// How a test is declared: `test.skip`, and options such as `{ skip: true }`.
fn call_marks(call: Node) -> String {
    let options =
        call.arguments().into_iter().filter(|it| it.is(Kind::Dict) && is_test(call)).map(|it| all_words(it).join(" "));
    std::iter::once(callee_head(call).to_owned()).chain(options).collect::<Vec<_>>().join(" ")
}

/// Whether this defines rows of parameters: its name feeds a decorator, a loop or `each`, or it exports a list of rows.
fn is_table(node: Node) -> bool {
    let Some(name) = bound_names(node).first().copied() else { return node.is(Kind::ForEach) };
    let feeds = |it: Node| {
        let is_rows = |up: Node| {
            up.is(Kind::Decorator)
                || (up.role() == Role::Right && up.is_in(Kind::ForEach))
                || up.callee_name().is_some_and(|it| lists("each forEach", it.text()))
        };
        std::iter::once(it).chain(it.ancestors().take_while(|up| !up.is(Kind::Block))).any(is_rows)
    };
    let is_shared_rows = node.is_in(Kind::Wrapper)
        && node
            .walk()
            .find(|it| it.is(Kind::List))
            .is_some_and(|rows| rows.parts().all(|it| it.kind().is_collection()));
    is_shared_rows
        || node.source().root().walk().any(|it| it.is_leaf() && it.text() == name && !node.holds(it) && feeds(it))
}

/// Whether `new` is `old`, but for decorators, further steps of a test and further rows. Rows may be added to the
/// outermost list of a table, and to a list that a loop runs over.
fn extends(old: Node, new: Node, is_table: bool) -> bool {
    let (old, new) = (old.bare(), new.bare());
    if all_words(old) == all_words(new) {
        return true;
    }
    let parts = |node| Node::parts(node).filter(|it| !it.is_docstring() && !it.is(Kind::Decorator)).collect::<Vec<_>>();
    let (old_parts, mut new_parts) = (parts(old), parts(new));
    if is_test_body(old) && new_parts.iter().skip(old_parts.len()).all(|it| is_sequel(*it, old)) {
        new_parts.truncate(old_parts.len());
    }
    let is_stream = |node: Node| {
        node.is(Kind::Arguments)
            && node.parent().and_then(Node::callee_name).is_some_and(|it| lists("of asList", it.text()))
    };
    let is_rows = old.kind().is_collection() || is_stream(old);
    if old.kind() == new.kind() && is_rows && (is_table || (old.role() == Role::Right && old.is_in(Kind::ForEach))) {
        return surplus(old_parts, new_parts, |it| all_words(*it)).is_empty();
    }
    let tokens = |node| super::words(Node::children(node).filter(|it| it.is(Kind::Token)));
    let is_marked = |node: &Node| node.is(Kind::Modifiers) && node.children().all(|it| it.is(Kind::Decorator));
    let [old_parts, new_parts] =
        [old_parts, new_parts].map(|parts| parts.into_iter().filter(|it| !is_marked(it)).collect::<Vec<_>>());
    let stays_table = is_table && !old.is(Kind::ForEach);
    old.kind() == new.kind()
        && !old.is_leaf()
        && tokens(old) == tokens(new)
        && old_parts.len() == new_parts.len()
        && old_parts.into_iter().zip(new_parts).all(|(a, b)| extends(a, b, stays_table))
}

fn is_test_body(block: Node) -> bool {
    let function = block.parent().filter(|up| up.is(Kind::Function) && block.is(Kind::Block));
    let is_case =
        |it: Node| is_test(it) || it.ancestors().nth(1).is_some_and(|call| call.is(Kind::Call) && is_test(call));
    function.is_some_and(is_case) && block.walk().any(is_assertion) && !block.walk().any(|it| it.is(Kind::Yield))
}

/// Whether a statement at the end of a test leaves what comes before it as it was, and so only makes the test stricter.
fn is_sequel(statement: Node, old_body: Node) -> bool {
    let is_hoisted = |name: Node| {
        name.is(Kind::Name)
            && name.scope().is_some()
            && name.source().language().rules.braces
            && old_body.walk().any(|it| {
                it.is(Kind::Name)
                    && it.text() == name.text()
                    && it.declaration().is_none_or(|it| !old_body.holds(it))
                    && !it.is_written()
            })
    };
    !statement.walk().any(|it| it.is(Kind::Yield) || is_hoisted(it) || (it.is_statement() && tampering(it).is_some()))
}

/// How a new statement reaches into the runner, or replaces imported code for all tests.
fn meddling(item: Node) -> Option<String> {
    let is_imported = |name: Node| name.declaration().and_then(Node::statement).is_some_and(is_import);
    let at_load =
        || item.walk_except(|it| it.is(Kind::Function)).filter(|it| it.is_statement() && !it.is(Kind::Function));
    let is_setting = |path: &str| path.starts_with("os.environ") || path.starts_with("sys.path");
    let patched = || {
        at_load().flat_map(overwritten).find(|(target, path)| {
            !(target.is(Kind::Name) && target.is_written()) && is_imported(target.root()) && !is_setting(path)
        })
    };
    let tampered = item.walk().filter(|it| it.is_statement()).find_map(tampering);
    tampered.or_else(|| patched().map(|(_, path)| format!("{} is replaced for all tests", code(&path))))
}

/// How a new statement applies to the tests beside it without being asked for.
fn steering(item: Node) -> Option<String> {
    let (patterns, inner) = (patterns(item.source()), definition(item));
    let bases =
        inner.walk_except(|it| it.is(Kind::Block)).filter(|it| inner.is(Kind::Class) && it.is_leaf()).map(Node::text);
    let named = bound_names(item).into_iter().chain(bases).find(|name| patterns.hook_names.matches(name));
    let is_own_suite = inner.is(Kind::Class);
    let decorated =
        || inner.decorators().any(|mark| !is_own_suite && patterns.implicit.matches(mark.text())).then(|| label(item));
    let calls = item
        .walk_except(|it| it.is(Kind::Function))
        .filter(|it| it.is(Kind::Call) && !matches!(inner.kind(), Kind::Function | Kind::Class));
    let mut heads = calls.map(|call| (call, callee_head(call))).filter(|(call, head)| {
        patterns.implicit.matches(head)
            || (patterns.skips.matches(head) && !is_test(*call) && call.is_in(Kind::ExpressionStatement))
    });
    named.map(str::to_owned).or_else(decorated).or_else(|| heads.next().map(|it| it.1.to_owned()))
}

/// A new test that keeps the others from running.
fn focus(item: Node) -> Option<String> {
    let marks = item.walk().filter_map(|it| {
        if it.is(Kind::Decorator) { Some(it.text()) } else { it.is(Kind::Call).then(|| callee_head(it)) }
    });
    marks
        .into_iter()
        .find(|mark| patterns(item.source()).focuses.matches(mark))
        .map(|mark| format!("{} on {}", code(mark), label(item)))
}
