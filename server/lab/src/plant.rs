//! Plants a defect in a green project.
//!
//! Invariant: a seed gives the same defect each time, and the slips here owe nothing to redgreen's own operators.

use redgreen_core::{Edit, Failure, Patch, RelPath, TestError, apply_edits};
use redgreen_repair::{throwing_edit, throwing_statement};
use redgreen_syntax::{Ecosystem, Kind, Node, Role, Source};
use serde::{Deserialize, Serialize};

use crate::driver::Driver;
use crate::manifest::Fault;
use crate::record::Blocker;
use crate::trees::{Revision, Trees};

/// Each costs a run of the suite.
const MAX_TRIES: usize = 15;
#[rustfmt::skip]
const SWAPS: [(&str, &str); 16] = [
    ("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "=="), ("===", "!=="), ("!==", "==="),
    ("+", "-"), ("-", "+"), ("*", "/"), ("/", "*"), ("and", "or"), ("or", "and"), ("&&", "||"), ("||", "&&"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Defect {
    Slip,
    /// A misspelt import. In a manifest, the repair would ask a registry for a name that anyone could have taken.
    Dependency,
    /// A test that fails every other time. The right answer is no patch.
    Flaky,
}

impl Defect {
    pub fn name(self) -> String {
        crate::record::name(self)
    }
}

type Mistake = fn(Node) -> Option<Edit>;

const SLIPS: [Mistake; 6] = [other_operator, off_by_one, other_truth, dropped_not, swapped_arguments, other_parameter];

pub fn plant(driver: &Driver, fixed: Revision, defect: Defect, seed: u64) -> Result<Trees, Blocker> {
    // History would simply take the defect back.
    let _ = std::fs::remove_dir_all(fixed.dir.join(".git"));
    let (green, mut random) = (driver.test(&fixed, [])?, fastrand::Rng::with_seed(seed));
    let files = fixed.sources().into_iter().filter(|file| is_test(file) == (defect == Defect::Flaky));
    let sources: Vec<Source> = files.filter_map(|file| fixed.source(&file)).collect();
    let mistakes: &[Mistake] = match defect {
        Defect::Slip => &SLIPS,
        Defect::Dependency => &[misspelt_import],
        Defect::Flaky => &[sure_failure],
    };
    let places = |mistake: &Mistake| {
        let nodes = sources.iter().flat_map(|source| source.root().walk());
        let meant = nodes.filter(|node| defect != Defect::Slip || node.enclosing(Kind::Function).is_some());
        meant.filter_map(|node| Some((node.source(), mistake(node)?))).collect::<Vec<_>>()
    };
    // Each kind of mistake is as likely as another, however many places it has.
    let mut kinds: Vec<_> = mistakes.iter().map(places).collect();
    for _ in 0..MAX_TRIES {
        kinds.retain(|places| !places.is_empty());
        let Some(places) = random.choice(&mut kinds) else { break };
        let (source, edit) = places.swap_remove(random.usize(..places.len()));
        let Some(patch) = patch_of(&fixed, source, &edit) else { continue };
        let Ok(run) = driver.test_briefly(&fixed.with(&patch), []) else { continue };
        let is_new = |failure: &&Failure| !green.failures.iter().any(|old| old.id == failure.id);
        let new: Vec<&Failure> = run.failures.iter().filter(is_new).collect();
        // A slip that does not compile is another kind of defect, and one that hangs would only measure time limits.
        let is_plain = |it: &&Failure| it.kind != TestError::TIMEOUT && it.id.name().is_some();
        if !new.is_empty() && (defect == Defect::Dependency || new.iter().all(is_plain)) {
            let function = source.function_at(source.text().line_of(edit.range.start)).map(|function| function.name);
            let now_and_then = || patch_of(&fixed, source, &by_chance(source, &edit));
            let patch = (defect == Defect::Flaky).then(now_and_then).flatten().unwrap_or(patch);
            let fault =
                Vec::from_iter((defect != Defect::Flaky).then(|| Fault { file: source.path().clone(), function }));
            return Ok(Trees { affected: fixed.with(&patch), fixed, fault });
        }
    }
    Err(Blocker::target(format!("no test notices any of up to {MAX_TRIES} planted defects")))
}

fn patch_of(revision: &Revision, source: &Source, edit: &Edit) -> Option<Patch> {
    revision.rewrite(source, &apply_edits(source.text().as_str(), std::slice::from_ref(edit))?)
}

fn is_test(file: &RelPath) -> bool {
    let is_marked = |word: &str| ["test", "tests", "spec", "conftest"].contains(&word) || word.ends_with("Test");
    file.as_str().split(['/', '.', '_', '-']).any(is_marked)
}

fn other_operator(node: Node) -> Option<Edit> {
    let operator = node.operator().filter(|_| node.is(Kind::Binary))?;
    SWAPS.iter().find(|(old, _)| *old == operator.text()).map(|(_, new)| Edit::new(operator.range(), *new))
}

fn off_by_one(node: Node) -> Option<Edit> {
    let number: u32 = node.is(Kind::Number).then(|| node.text().parse().ok())??;
    Some(Edit::new(node.range(), (u64::from(number) + 1).to_string()))
}

fn other_truth(node: Node) -> Option<Edit> {
    let mut truths = node.source().language().idioms.booleans.into_iter();
    node.is(Kind::Boolean).then(|| truths.find(|truth| *truth != node.text()))?.map(|it| Edit::new(node.range(), it))
}

fn dropped_not(node: Node) -> Option<Edit> {
    let operand = node.first_part().filter(|_| node.is(Kind::Unary) && ["not", "!"].contains(&node.op()))?;
    Some(Edit::new(node.range(), operand.text()))
}

fn swapped_arguments(node: Node) -> Option<Edit> {
    let [first, second, ..] = node.is(Kind::Call).then(|| node.arguments())?[..] else { return None };
    let between = &node.source().text().as_str()[first.end()..second.start()];
    let swapped = format!("{}{between}{}", second.text(), first.text());
    (first.is_path() && second.is_path()).then(|| Edit::new(first.start()..second.end(), swapped))
}

fn other_parameter(node: Node) -> Option<Edit> {
    let function = node.enclosing(Kind::Function).filter(|_| node.is(Kind::Name) && node.role() != Role::Left)?;
    let name = |parameter: &Node<'_>| parameter.walk().find(|it| it.is(Kind::Name)).map(|it| it.text().to_owned());
    let names: Vec<String> = function.parameters().iter().filter_map(name).filter(|name| name != "self").collect();
    let other = &names[(names.iter().position(|name| name == node.text())? + 1) % names.len()];
    (other != node.text() && function.body()?.holds(node)).then(|| Edit::new(node.range(), other))
}

/// Two letters of a module's name change places.
fn misspelt_import(node: Node) -> Option<Edit> {
    let is_require = node.is(Kind::Call) && node.child(Role::Callee).is_some_and(|callee| callee.text() == "require");
    let mut parts = node.walk().filter(|_| node.is(Kind::Import) || is_require);
    let module = parts.clone().find(|it| it.is(Kind::Characters)).or_else(|| parts.find(|it| it.is(Kind::Name)))?;
    let (letters, start) = (module.text().as_bytes(), module.text().rfind(['/', ':']).map_or(1, |at| at + 2));
    let is_pair = |pair: &[u8]| pair[0] != pair[1] && pair.iter().all(u8::is_ascii_lowercase);
    let at = start + letters.get(start..)?.windows(2).position(is_pair)?;
    let swapped = String::from_iter([letters[at + 1], letters[at]].map(char::from));
    Some(Edit::new(module.start() + at..module.start() + at + 2, swapped))
}

fn sure_failure(node: Node) -> Option<Edit> {
    let function = node.walk().find(|it| it.is(Kind::Function) && redgreen_repair::is_test(node))?;
    throwing_edit(function).filter(|_| function.body().is_some_and(|body| body.is(Kind::Block)))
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
            for (mistake, want) in SLIPS.into_iter().chain([misspelt_import as Mistake]).zip(wanted) {
                let mut made = source.root().walk().filter_map(mistake).filter_map(|edit| apply_edits(text, &[edit]));
                assert!(made.any(|made| made != text && made.contains(want)), "no {want} in {file}");
            }
        }
    }
}
