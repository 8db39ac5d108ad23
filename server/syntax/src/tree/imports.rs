//! Reads what a file imports, from its syntax tree.
//!
//! Text in strings and comments never counts. In a file with a syntax error, the imports that still parse are found.

use std::ops::Range;

use super::{Node, Source};
use crate::kind::{Kind, Role};
use crate::rules::Modules;

/// One module that a file loads, and the names that it takes from it. `import a, b` is two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import<'a> {
    pub form: ImportForm,
    /// The statement. For a call, the declaration that keeps its result, or else the call.
    pub node: Node<'a>,
    /// As it is written, without quotes. Where an import takes one name from a package, what precedes that name.
    pub module: &'a str,
    /// Where `module` stands in the file, in bytes.
    pub module_range: Range<usize>,
    pub bindings: Vec<Binding<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImportForm {
    /// Any `import` statement but the two below.
    Statement,
    /// `import static a.B.c;`
    Static,
    /// `import type { A } from "m"`
    TypesOnly,
    /// `export { a } from "m"`, whose names are not visible in the file itself.
    Reexport,
    /// `require("m")`
    Require,
    /// `import("m")`
    Dynamic,
}

/// One thing that an import takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding<'a> {
    pub what: Imported<'a>,
    /// The name that it goes by in the file; empty for [`Imported::All`].
    pub local: &'a str,
    /// It is marked on its own, as in `import { type A } from "m"`.
    pub is_type: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Imported<'a> {
    /// `import m` or `const m = require("m")`
    Module,
    /// `import m from "m"`
    Default,
    /// `import * as m from "m"`
    Namespace,
    /// One name, as the module calls it.
    Named(&'a str),
    /// Every name, by a `*`.
    All,
}

impl<'a> Import<'a> {
    fn new(form: ImportForm, node: Node<'a>, module_range: Range<usize>, bindings: Vec<Binding<'a>>) -> Import<'a> {
        let module = node.source().text().as_str().get(module_range.clone()).unwrap_or_default();
        Import { form, node, module, module_range, bindings }
    }

    /// Whether it starts in the first column.
    pub fn is_top_level(&self) -> bool {
        self.node.source().text().line_range(self.node.line()).start == self.node.start()
    }
}

impl<'a> Binding<'a> {
    fn new(what: Imported<'a>, local: &'a str) -> Binding<'a> {
        Binding { what, local, is_type: false }
    }
}

impl Source {
    /// Every import, at any depth, in the order in which they stand.
    pub fn imports(&self) -> Vec<Import<'_>> {
        let modules = self.language().rules.modules;
        let mut imports = Vec::new();
        for node in self.root().walk() {
            match (modules, node.kind()) {
                (Modules::DottedNames, Kind::Import) => imports.extend(dotted_imports(node)),
                (Modules::Packages, Kind::Import) => imports.extend(package_import(node)),
                (Modules::QuotedPaths, Kind::Import) => imports.extend(path_import(node)),
                (Modules::QuotedPaths, Kind::Wrapper) => imports.extend(reexport(node)),
                (Modules::QuotedPaths, Kind::Call) => imports.extend(loading_call(node)),
                _ => {}
            }
        }
        imports
    }
}

impl<'a> Node<'a> {
    /// Whether this statement stands at the top of its file, and does nothing but import or name the file's package.
    pub fn is_top_level_import(self) -> bool {
        if !self.is_in(Kind::Module) {
            return false;
        }
        self.is(Kind::Import) || (self.is(Kind::Declaration) && self.parts().all(keeps_required_module))
    }

    /// The names that an import statement declares. Each name of a dotted path that it imports whole is one.
    pub fn imported_names(self) -> impl Iterator<Item = Node<'a>> {
        self.walk().filter(|node| node.is(Kind::Name) && node.is_written())
    }
}

/// Whether a declarator's value is `require("m")` or a part of it.
fn keeps_required_module(declarator: Node) -> bool {
    let Some(value) = declarator.child(Role::Value) else { return false };
    value.root().text() == "require" && value.walk().filter(|node| node.is(Kind::Call)).count() == 1
}

/// `import a.b as c, d` or `from a import b as c, d`.
fn dotted_imports(statement: Node<'_>) -> Vec<Import<'_>> {
    let Some(keyword) = statement.token("import") else { return Vec::new() };
    let items = statement.parts().filter(|part| part.start() >= keyword.end());
    let module = statement.child(Role::Object).or_else(|| statement.token("__future__"));
    let Some(module) = module else {
        return items.map(|item| whole_module(statement, item)).collect();
    };
    vec![Import::new(ImportForm::Statement, statement, module.range(), items.map(dotted_binding).collect())]
}

/// The `a.b` or `a.b as c` of an import without `from`.
fn whole_module<'a>(statement: Node<'a>, item: Node<'a>) -> Import<'a> {
    let path = item.child(Role::Object).unwrap_or(item);
    let local = match item.child(Role::Alias) {
        Some(alias) => alias.text(),
        None => path.text().split('.').next().unwrap_or_default(),
    };
    Import::new(ImportForm::Statement, statement, path.range(), vec![Binding::new(Imported::Module, local)])
}

/// The `*`, `b` or `b as c` of an import with `from`.
fn dotted_binding(item: Node<'_>) -> Binding<'_> {
    if item.text() == "*" {
        return Binding::new(Imported::All, "");
    }
    let name = item.child(Role::Object).unwrap_or(item);
    let local = item.child(Role::Alias).unwrap_or(name);
    Binding::new(Imported::Named(name.text()), local.text())
}

/// `import a.b.C;`, `import a.b.*;` or `import static a.B.c;`.
fn package_import(statement: Node<'_>) -> Option<Import<'_>> {
    statement.token("import")?;
    let form = if statement.token("static").is_some() { ImportForm::Static } else { ImportForm::Statement };
    let path = statement.first_part()?;
    if statement.parts().any(|part| part.text() == "*") {
        return Some(Import::new(form, statement, path.range(), vec![Binding::new(Imported::All, "")]));
    }
    let name = path.child(Role::Name)?.text();
    Some(Import::new(form, statement, path.first_part()?.range(), vec![Binding::new(Imported::Named(name), name)]))
}

/// `import a, { b as c } from "m"`, `import "m"` or `import a = require("m")`.
fn path_import(statement: Node<'_>) -> Option<Import<'_>> {
    let clause = statement.first_part()?;
    if clause.token("require").is_some() {
        let binding = Binding::new(Imported::Module, clause.first_part()?.text());
        let module = quoted_range(clause.child_of_kind(Kind::String)?)?;
        return Some(Import::new(ImportForm::Require, statement, module, vec![binding]));
    }
    let module = quoted_range(statement.child_of_kind(Kind::String)?)?;
    let form = if statement.token("type").is_some() { ImportForm::TypesOnly } else { ImportForm::Statement };
    let mut bindings = Vec::new();
    if !clause.is(Kind::String) {
        for part in clause.parts() {
            bindings.extend(clause_bindings(part));
        }
    }
    Some(Import::new(form, statement, module, bindings))
}

/// `export { a as b } from "m"`, `export * from "m"` or `export * as a from "m"`.
fn reexport(statement: Node<'_>) -> Option<Import<'_>> {
    statement.token("from")?;
    let module = quoted_range(statement.child_of_kind(Kind::String)?)?;
    let bindings = if statement.token("*").is_some() {
        vec![Binding::new(Imported::All, "")]
    } else {
        clause_bindings(statement.first_part()?)
    };
    Some(Import::new(ImportForm::Reexport, statement, module, bindings))
}

/// `a`, `* as a` or `{ a, b as c }`.
fn clause_bindings(part: Node<'_>) -> Vec<Binding<'_>> {
    if part.is(Kind::Name) {
        return vec![Binding::new(Imported::Default, part.text())];
    }
    if part.token("*").is_some() {
        return part.parts().map(|name| Binding::new(Imported::Namespace, name.text())).collect();
    }
    part.parts().filter_map(specifier_binding).collect()
}

/// `a`, `a as b` or `type A`.
fn specifier_binding(specifier: Node<'_>) -> Option<Binding<'_>> {
    let name = specifier.child(Role::Name).or_else(|| specifier.token("default"))?;
    let local = specifier.child(Role::Alias).unwrap_or(name);
    Some(Binding { what: exported(name), local: local.text(), is_type: specifier.token("type").is_some() })
}

/// `require("m")` or `import("m")`, with the names that its result is kept in.
fn loading_call(call: Node<'_>) -> Option<Import<'_>> {
    let form = match call.child(Role::Callee)?.text() {
        "require" => ImportForm::Require,
        "import" => ImportForm::Dynamic,
        _ => return None,
    };
    let &[argument] = &call.arguments()[..] else { return None };
    let module = quoted_range(argument)?;

    let loaded = call.ancestors().take_while(|up| up.is(Kind::Await) || up.is(Kind::Paren)).last().unwrap_or(call);
    let member = loaded.parent().filter(|up| up.is(Kind::Member));
    let Some(target) = assigned_target(member.unwrap_or(loaded)) else {
        return Some(Import::new(form, call, module, Vec::new()));
    };
    let bindings = match (target.kind(), member.and_then(Node::last_name)) {
        (Kind::Name, Some(name)) => vec![Binding::new(exported(name), target.text())],
        (Kind::Name, None) => vec![Binding::new(Imported::Module, target.text())],
        (Kind::Pattern, _) if target.token("{").is_some() => target.parts().filter_map(pattern_binding).collect(),
        _ => Vec::new(),
    };
    let declaration = target.ancestors().nth(1).filter(|up| up.is(Kind::Declaration));
    Some(Import::new(form, declaration.unwrap_or(call), module, bindings))
}

/// The `a` of `const a = value` or `a = value`.
fn assigned_target(value: Node<'_>) -> Option<Node<'_>> {
    let holder = value.parent()?;
    match (holder.kind(), value.role()) {
        (Kind::Declarator, Role::Value) => holder.child(Role::Name),
        (Kind::Assign, Role::Right) => holder.child(Role::Left),
        _ => None,
    }
}

/// The `a`, `a = 1` or `a: b` of a pattern that takes a module apart.
fn pattern_binding(part: Node<'_>) -> Option<Binding<'_>> {
    let local = part.imported_names().next()?;
    let name = part.child(Role::Key).unwrap_or(local);
    Some(Binding::new(exported(name), local.text()))
}

/// What a module exports under this name.
fn exported(name: Node<'_>) -> Imported<'_> {
    match name.string_value().unwrap_or(name.text()) {
        "default" => Imported::Default,
        name => Imported::Named(name),
    }
}

/// The place between the quotes of a plain string that is not empty.
fn quoted_range(string: Node) -> Option<Range<usize>> {
    let value = string.string_value()?;
    let start = string.first_part()?.start();
    Some(start..start + value.len())
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;

    use super::*;

    fn parse(name: &str, text: &str) -> Source {
        Source::parse(RelPath::new(name).unwrap(), text.into()).unwrap()
    }

    /// `Form module: what=local ...`
    fn describe(import: &Import) -> String {
        let mut text = format!("{:?} {}:", import.form, import.module);
        for binding in &import.bindings {
            let what = match binding.what {
                Imported::Named(name) => name.to_owned(),
                other => format!("{other:?}"),
            };
            let mark = if binding.is_type { "type " } else { "" };
            text += &format!(" {mark}{what}={}", binding.local);
        }
        text
    }

    #[track_caller]
    fn check(names: &[&str], rows: &[(&str, &[&str])]) {
        for name in names {
            for &(text, want) in rows {
                let source = parse(name, text);
                assert_eq!(source.imports().iter().map(describe).collect::<Vec<_>>(), want, "{name}: {text}");
            }
        }
    }

    #[test]
    fn dotted_names_are_read() {
        check(
            &["a.py"],
            &[
                ("import os.path, a.b as c", &["Statement os.path: Module=os", "Statement a.b: Module=c"]),
                ("from a.b import (c,  # why\n  d as e)", &["Statement a.b: c=c d=e"]),
                ("from ..a import *", &["Statement ..a: All="]),
                ("from . import a", &["Statement .: a=a"]),
                ("from __future__ import annotations", &["Statement __future__: annotations=annotations"]),
                ("def f():\n    import a", &["Statement a: Module=a"]),
                ("import a\ndef f(:\n    pass", &["Statement a: Module=a"]),
                ("'''\nimport a\n'''\n# import b", &[]),
            ],
        );
    }

    #[test]
    fn packages_are_read() {
        check(
            &["A.java"],
            &[
                ("package a.b;\nimport java.util.List;", &["Statement java.util: List=List"]),
                ("import java.util.*;", &["Statement java.util: All="]),
                ("import static a.B.c;\nimport static a.B.*;", &["Static a.B: c=c", "Static a.B: All="]),
                ("import a.B;\nclass A { int a = }", &["Statement a: B=B"]),
            ],
        );
    }

    #[test]
    fn quoted_paths_are_read() {
        check(
            &["a.js", "a.ts", "a.tsx"],
            &[
                ("import a, { b, c as d } from './m';", &["Statement ./m: Default=a b=b c=d"]),
                ("import { default as a } from 'm'", &["Statement m: Default=a"]),
                ("import * as a from \"m\"", &["Statement m: Namespace=a"]),
                ("import 'm';", &["Statement m:"]),
                ("export { a, b as c } from 'm';", &["Reexport m: a=a b=c"]),
                ("export * from 'm';\nexport * as a from 'n';", &["Reexport m: All=", "Reexport n: Namespace=a"]),
                ("export default 'm';\n// import 'n'", &[]),
                ("const a = require('m'), b = require('n').c;", &["Require m: Module=a", "Require n: c=b"]),
                ("const { a, b: c, d = 1 } = require('m');", &["Require m: a=a b=c d=d"]),
                ("a = require('m');\nf(require('n'), require(b));", &["Require m: Module=a", "Require n:"]),
                ("const a = (await import('m')).default;", &["Dynamic m: Default=a"]),
            ],
        );
        check(
            &["a.ts"],
            &[
                ("import type { A } from 'm';", &["TypesOnly m: A=A"]),
                ("import { type A, b } from 'm';", &["Statement m: type A=A b=b"]),
                ("import a = require('m');", &["Require m: Module=a"]),
            ],
        );
    }

    #[test]
    fn an_import_knows_its_place() {
        for (name, text, whole, is_top_level) in [
            ("a.py", "x = 1\nfrom m import a\n", "from m import a", true),
            ("a.py", "if x:\n    import m\n", "import m", false),
            ("a.js", "const a = require('m');\n", "const a = require('m');", true),
            ("a.js", "f(require('m'));\n", "require('m')", false),
        ] {
            let source = parse(name, text);
            let import = &source.imports()[0];
            assert_eq!(&text[import.module_range.clone()], "m", "{text}");
            assert_eq!(import.node.text(), whole);
            assert_eq!(import.is_top_level(), is_top_level, "{text}");
        }
    }
}
