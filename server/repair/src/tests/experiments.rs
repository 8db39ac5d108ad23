//! The edits that only gather evidence.

use redgreen_core::apply_edits;

use super::parse;
use super::reach::split;
use crate::{experiments, throwing_edit};

#[test]
fn conditions_are_forced_and_statements_skipped() {
    for (name, text, marked) in [
        ("a.py", "forcing `a > b` to false", "if «a > b¦False»:\n    go()"),
        ("a.py", "forcing `a` to true", "x = 1 if «a¦True» else 2"),
        ("a.py", "skipping this statement", "if a:\n    «go()¦pass»"),
        ("a.js", "skipping this statement", "«go();\n¦»stop();"),
        ("a.js", "skipping this statement", "if (a) «go();¦{}»"),
        ("a.ts", "forcing `a && b` to true", "if («a && b¦true») go();"),
        ("A.java", "forcing `n > 0` to false", "class A { void f(int n) {\nwhile («n > 0¦Boolean.FALSE») n--;\n} }"),
    ] {
        let (before, after, line) = split(marked);
        let found = experiments(&parse(name, &before), line).into_iter().find(|it| it.text == text);
        assert_eq!(found.and_then(|it| apply_edits(&before, &it.edits)), Some(after));
    }
}

#[test]
fn a_throwing_edit_throws_as_early_as_the_language_allows() {
    for (name, marked) in [
        ("a.py", "def f():\n    'Doc.'«¦; raise RuntimeError(\"redgreen test of a swap\")»\n    go()"),
        ("a.py", "def f():\n    «¦raise RuntimeError(\"redgreen test of a swap\")\n    »if a:\n        go()"),
        ("a.py", "f = lambda: «1¦(_ for _ in ()).throw(RuntimeError(\"redgreen test of a swap\"))»"),
        ("a.js", "const f = () => «1¦{ throw new Error(\"redgreen test of a swap\"); }»;"),
        ("a.js", "class A extends B { constructor() { super()«¦; throw new Error(\"redgreen test of a swap\");» } }"),
        ("A.java", "class A { A() { super();«¦ if (true) throw new Error(\"redgreen test of a swap\");» go(); } }"),
    ] {
        let (before, after, line) = split(marked);
        let edit = throwing_edit(parse(name, &before).function_node_at(line).unwrap().1);
        assert_eq!(edit.and_then(|edit| apply_edits(&before, &[edit])), Some(after));
    }
}
