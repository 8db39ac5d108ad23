//! Plants a defect in a green project.
//!
//! Invariant: a seed gives the same defect each time, and the mistakes here owe nothing to redgreen's own operators.

use redgreen_core::{Edit, Failure, Patch, RelPath, TestError, apply_edits};
use redgreen_repair::{throwing_edit, throwing_statement};
use redgreen_syntax::{Ecosystem, Kind, Node, Role, Source};

use crate::driver::Driver;
use crate::files;
use crate::record::Blocker;
use crate::target::{Defect, Fault};
use crate::trees::{Revision, Trees};

/// Each costs a run of the suite.
const MAX_TRIES: usize = 15;
#[rustfmt::skip]
const SWAPS: [(&str, &str); 16] = [
    ("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="),
    ("+", "-"), ("-", "+"), ("*", "/"), ("/", "*"), ("and", "or"), ("or", "and"), ("&&", "||"), ("||", "&&"),
];

/// Makes one kind of mistake at a node, if it fits there.
type Mistake = fn(Node) -> Option<Edit>;

const SMALL_MISTAKES: [Mistake; 6] =
    [other_operator, off_by_one, other_truth, dropped_not, swapped_arguments, other_parameter];

pub fn plant(driver: &Driver, fixed: Revision, defect: Defect, seed: u64) -> Result<Trees, Blocker> {
    // History would simply take the defect back.
    files::remove(&fixed.dir.join(".git"))?;
    let green = driver.test(&fixed, [])?;
    let mut random = fastrand::Rng::with_seed(seed);
    let files = fixed.sources().into_iter().filter(|file| is_test(file) == (defect == Defect::Flaky));
    let sources: Vec<Source> = files.filter_map(|file| fixed.source(&file)).collect();
    let mistakes: &[Mistake] = match defect {
        Defect::Slip => &SMALL_MISTAKES,
        Defect::Dependency => &[misspelt_import],
        Defect::Flaky => &[sure_failure],
    };
    // Each kind of mistake is as likely as another, however many places it has.
    let mut kinds: Vec<_> = mistakes.iter().map(|&mistake| places_for(mistake, defect, &sources)).collect();
    for _ in 0..MAX_TRIES {
        kinds.retain(|places| !places.is_empty());
        let Some(places) = random.choice(&mut kinds) else { break };
        let (source, edit) = places.swap_remove(random.usize(..places.len()));
        let Some(patch) = patch_of(&fixed, source, &edit) else { continue };
        let Ok(run) = driver.test_briefly(&fixed.with(&patch), []) else { continue };
        if !is_noticed(defect, &green.failures, &run.failures) {
            continue;
        }
        if defect == Defect::Flaky {
            let patch = patch_of(&fixed, source, &by_chance(source, &edit)).unwrap_or(patch);
            return Ok(Trees { affected: fixed.with(&patch), fixed, fault: Vec::new() });
        }
        let function = source.function_at(source.text().line_of(edit.range.start)).map(|function| function.name);
        let fault = vec![Fault { file: source.path().clone(), function }];
        return Ok(Trees { affected: fixed.with(&patch), fixed, fault });
    }
    Err(Blocker::target(format!("no test notices any of up to {MAX_TRIES} planted defects")))
}

fn places_for(mistake: Mistake, defect: Defect, sources: &[Source]) -> Vec<(&Source, Edit)> {
    let mut places = Vec::new();
    for source in sources {
        for node in source.root().walk() {
            let may_hold_it = defect != Defect::Slip || node.enclosing(Kind::Function).is_some();
            if may_hold_it && let Some(edit) = mistake(node) {
                places.push((source, edit));
            }
        }
    }
    places
}

/// Whether the tests fail in the way that this kind of defect should make them.
fn is_noticed(defect: Defect, before: &[Failure], after: &[Failure]) -> bool {
    let new: Vec<&Failure> = after.iter().filter(|failure| !before.iter().any(|old| old.id == failure.id)).collect();
    // A mistake that does not compile is another kind of defect, and one that hangs would only measure time limits.
    let are_plain = new.iter().all(|failure| failure.kind != TestError::TIMEOUT && failure.id.name().is_some());
    !new.is_empty() && (defect == Defect::Dependency || are_plain)
}

fn patch_of(revision: &Revision, source: &Source, edit: &Edit) -> Option<Patch> {
    revision.rewrite(source, &apply_edits(source.text().as_str(), std::slice::from_ref(edit))?)
}

fn is_test(file: &RelPath) -> bool {
    let is_marked = |word: &str| ["test", "tests", "spec", "conftest"].contains(&word) || word.ends_with("Test");
    file.as_str().split(['/', '.', '_', '-']).any(is_marked)
}

fn other_operator(node: Node) -> Option<Edit> {
    if !node.is(Kind::Binary) {
        return None;
    }
    let operator = node.operator()?;
    SWAPS.iter().find(|(old, _)| *old == operator.text()).map(|(_, new)| Edit::new(operator.range(), *new))
}

fn off_by_one(node: Node) -> Option<Edit> {
    if !node.is(Kind::Number) {
        return None;
    }
    let number: u32 = node.text().parse().ok()?;
    Some(Edit::new(node.range(), (u64::from(number) + 1).to_string()))
}

fn other_truth(node: Node) -> Option<Edit> {
    if !node.is(Kind::Boolean) {
        return None;
    }
    let other = node.source().language().idioms.booleans.into_iter().find(|truth| *truth != node.text())?;
    Some(Edit::new(node.range(), other))
}

fn dropped_not(node: Node) -> Option<Edit> {
    if !node.is(Kind::Unary) || !["not", "!"].contains(&node.op()) {
        return None;
    }
    Some(Edit::new(node.range(), node.first_part()?.text()))
}

fn swapped_arguments(node: Node) -> Option<Edit> {
    if !node.is(Kind::Call) {
        return None;
    }
    let [first, second, ..] = node.arguments()[..] else { return None };
    if !first.is_path() || !second.is_path() {
        return None;
    }
    let between = &node.source().text().as_str()[first.end()..second.start()];
    let swapped = format!("{}{between}{}", second.text(), first.text());
    Some(Edit::new(first.start()..second.end(), swapped))
}

fn other_parameter(node: Node) -> Option<Edit> {
    if !node.is(Kind::Name) || node.role() == Role::Left {
        return None;
    }
    let function = node.enclosing(Kind::Function)?;
    let name = |parameter: &Node<'_>| parameter.walk().find(|it| it.is(Kind::Name)).map(|it| it.text().to_owned());
    let names: Vec<String> = function.parameters().iter().filter_map(name).filter(|name| name != "self").collect();
    let position = names.iter().position(|name| name == node.text())?;
    let other = &names[(position + 1) % names.len()];
    if other == node.text() || !function.body()?.holds(node) {
        return None;
    }
    Some(Edit::new(node.range(), other))
}

/// Two letters of a module's name change places.
fn misspelt_import(node: Node) -> Option<Edit> {
    let is_require = node.is(Kind::Call) && node.child(Role::Callee).is_some_and(|callee| callee.text() == "require");
    if !node.is(Kind::Import) && !is_require {
        return None;
    }
    let first_of = |kind| node.walk().find(|part| part.is(kind));
    let module = first_of(Kind::Characters).or_else(|| first_of(Kind::Name))?;
    let letters = module.text().as_bytes();
    // The first letter of the name's last part stays.
    let start = module.text().rfind(['/', ':']).map_or(1, |at| at + 2);
    let is_pair = |pair: &[u8]| pair[0] != pair[1] && pair.iter().all(u8::is_ascii_lowercase);
    let at = start + letters.get(start..)?.windows(2).position(is_pair)?;
    let swapped = String::from_iter([letters[at + 1], letters[at]].map(char::from));
    Some(Edit::new(module.start() + at..module.start() + at + 2, swapped))
}

fn sure_failure(node: Node) -> Option<Edit> {
    let function = node.walk().find(|it| it.is(Kind::Function) && redgreen_repair::is_test(node))?;
    if !function.body()?.is(Kind::Block) {
        return None;
    }
    throwing_edit(function)
}

fn by_chance(source: &Source, failure: &Edit) -> Edit {
    let chance = match source.language().rules.ecosystem {
        Ecosystem::Node | Ecosystem::Java => "if (Math.random() < 0.5) throw new Error(\"by chance\")",
        Ecosystem::Python => "assert __import__(\"os\").urandom(1)[0] < 128",
    };
    Edit::new(failure.range.clone(), failure.text.replace(&throwing_statement(source), chance))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_callback_is_made_flaky() {
        let text = "test('adds', async (t) => {\n  t.plan(1)\n})\n";
        let source = Source::parse(RelPath::new("a.test.js").unwrap(), text.into()).unwrap();
        let edit = by_chance(&source, &source.root().walk().find_map(sure_failure).unwrap());
        assert!(apply_edits(text, &[edit]).unwrap().contains("0.5) throw new Error(\"by chance\");\n  t.plan(1)"));
    }

    #[test]
    fn each_mistake_is_made_in_each_language() {
        let python = "import json\ndef f(a, b):\n    return g(a, b) < 1 and not True\n";
        let script = "const x = require('node:path');\nfunction f(a, b) { return g(a, b) < 1 && !true; }\n";
        let java = "import java.util.List;\nclass A { boolean f(int a, int b) { return g(a, b) < 1 && !true; } }\n";
        for (file, text, import) in [("m.py", python, "josn"), ("m.js", script, "node:ptah"), ("A.java", java, "jvaa.")]
        {
            let source = Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap();
            let wanted = ["<= 1", "< 2", "alse", "ue", "g(b, a)", "g(b, b)", import];
            for (mistake, want) in SMALL_MISTAKES.into_iter().chain([misspelt_import as Mistake]).zip(wanted) {
                let mut made = source.root().walk().filter_map(mistake).filter_map(|edit| apply_edits(text, &[edit]));
                assert!(made.any(|made| made != text && made.contains(want)), "no {want} in {file}");
            }
        }
    }
}
