//! Writes import statements, in the style of the file that gets them.

use redgreen_core::{Edit, RelPath};
use redgreen_syntax::{Ecosystem, Import, ImportForm, Imported, Kind, Modules, Node, Source};

/// A file's imports without the `import("m")` calls, whose failure does not keep it from loading.
pub(super) fn static_imports(source: &Source) -> Vec<Import<'_>> {
    let mut imports = source.imports();
    imports.retain(|import| import.form != ImportForm::Dynamic);
    imports
}

/// Whether an import takes this name from its module, or gives it to what it takes.
pub(super) fn has_name(import: &Import, name: &str) -> bool {
    import.bindings.iter().any(|binding| binding.local == name || binding.what == Imported::Named(name))
}

/// Whether an import takes the module as a whole, under the module's own name.
pub(super) fn binds_own_name(import: &Import) -> bool {
    matches!(import.bindings[..], [only] if only.what == Imported::Module && only.local == import.module)
}

/// How `from` names the module in `file`. `paths` are those of the project's files.
pub(super) fn module_name(file: &Source, from: &Source, paths: &[RelPath]) -> Option<String> {
    match from.language().rules.modules {
        Modules::Packages => package_name(file),
        Modules::DottedNames => dotted_name(file.path(), from.path(), paths),
        Modules::QuotedPaths => relative_path(file.path(), from),
    }
}

fn package_name(file: &Source) -> Option<String> {
    let line = file.text().as_str().lines().find_map(|line| line.trim().strip_prefix("package "))?;
    Some(line.split(';').next()?.trim().to_owned())
}

fn dotted_name(file: &RelPath, from: &RelPath, paths: &[RelPath]) -> Option<String> {
    let is_package = |dir: &RelPath| dir.join("__init__.py").is_ok_and(|init| paths.binary_search(&init).is_ok());
    let mut top = file.parent();
    while !top.is_root() && (is_package(&top) || (top.name() != "src" && !from.is_within(&top))) {
        top = top.parent();
    }
    let (stem, _) = file.as_str().rsplit_once('.')?;
    let name = RelPath::new(stem.trim_end_matches("/__init__")).ok()?;
    Some(name.strip(&top)?.replace('/', "."))
}

fn relative_path(file: &RelPath, from: &Source) -> Option<String> {
    let (stem, extension) = file.as_str().rsplit_once('.')?;
    let dir = from.path().parent();
    let shared = dir.parts().zip(file.parts()).take_while(|(a, b)| a == b).count();
    let levels_up = dir.parts().count() - shared;
    let up = if levels_up == 0 { "./".to_owned() } else { "../".repeat(levels_up) };
    let down = stem.split('/').skip(shared).collect::<Vec<_>>().join("/");
    // It ends as the file's first relative import does.
    let ending = match static_imports(from).iter().find(|import| import.module.starts_with('.')) {
        Some(import) => import.module.rsplit('.').next().filter(|end| ["js", "mjs", "cjs", "ts"].contains(end)),
        None if is_es_module(from) && !extension.contains("ts") => Some(extension),
        None => None,
    };
    Some(match ending {
        Some(ending) => format!("{up}{down}.{ending}"),
        None => format!("{up}{down}"),
    })
}

/// One of the project's modules, written for the place of `import`: with leading dots, if a dotted name has them there.
pub(super) fn in_style_of(import: &Import, module: String, paths: &[RelPath]) -> String {
    let from = import.node.source();
    if from.language().rules.modules != Modules::DottedNames || !import.module.starts_with('.') {
        return module;
    }
    let Some(own) = dotted_name(from.path(), from.path(), paths) else { return module };
    let mut package: Vec<&str> = own.split('.').collect();
    if from.path().name() != "__init__.py" {
        package.pop();
    }
    let shared = package.iter().zip(module.split('.')).take_while(|(a, b)| *a == b).count();
    let rest = module.split('.').skip(shared).collect::<Vec<_>>().join(".");
    // A folder without `__init__.py` has no name of its own.
    let beside = from.path().parent().join(&format!("{}.py", module.replace('.', "/")));
    let is_beside = package.is_empty() && beside.is_ok_and(|file| paths.binary_search(&file).is_ok());
    if shared == 0 && !is_beside { module } else { ".".repeat(package.len() - shared + 1) + &rest }
}

/// The statement by which `source` takes `name` from `module` or, without a name, the module as a whole.
pub(super) fn statement(source: &Source, module: &str, name: Option<&str>) -> String {
    match (source.language().rules.modules, name) {
        (Modules::DottedNames, Some(name)) => format!("from {module} import {name}"),
        (Modules::DottedNames, None) => format!("import {module}"),
        (Modules::Packages, _) => format!("import {module}.{};", name.unwrap_or("*")),
        (Modules::QuotedPaths, _) => {
            let text = source.text().as_str();
            let quote = if text.matches('\'').count() > text.matches('"').count() { '\'' } else { '"' };
            let end = if text.contains(';') { ";" } else { "" };
            let bound = name.map_or(module.trim_start_matches("node:").to_owned(), |name| format!("{{ {name} }}"));
            if is_es_module(source) {
                format!("import {bound} from {quote}{module}{quote}{end}")
            } else {
                format!("const {bound} = require({quote}{module}{quote}){end}")
            }
        }
    }
}

/// Puts a statement after the file's first block of imports, or else before its first code.
pub(super) fn insert(source: &Source, statement: &str) -> Edit {
    let text = source.text();
    let newline = text.newline();
    let imports: Vec<Import> = static_imports(source).into_iter().filter(Import::is_top_level).collect();
    let is_header = |node: &Node| {
        node.is_docstring()
            || node.text().starts_with("#!")
            || node.text().starts_with("package ")
            || imports.iter().any(|import| import.node.start() == node.start())
    };
    let statements = source.root().children().filter(|node| !node.is(Kind::Comment));
    if let Some(last) = statements.take_while(is_header).last() {
        let at = text.line_range(*last.lines().end()).end;
        let gap = if imports.is_empty() { newline } else { "" };
        return Edit::new(at..at, format!("{gap}{statement}{newline}"));
    }
    let code = source.root().first_part().map_or(1, |node| node.line());
    // A comment right above the first definition belongs to it.
    let above = (1..code).rev().find(|&line| text.line(line).trim().is_empty() || text.line(line).starts_with("#!"));
    let at = text.line_range(above.map_or(1, |line| line + 1)).start;
    let blank_lines = if source.language().rules.ecosystem == Ecosystem::Python { 2 } else { 1 };
    Edit::new(at..at, format!("{statement}{newline}{}", newline.repeat(blank_lines)))
}

fn is_es_module(source: &Source) -> bool {
    source.text().as_str().lines().any(|line| line.starts_with("import ") || line.starts_with("export "))
}

#[cfg(test)]
mod tests {
    use redgreen_core::apply_edits;

    use super::*;

    fn parse(file: &str, text: &str) -> Source {
        Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap()
    }

    #[test]
    fn a_new_import_follows_the_files_own() {
        let python = parse("lib/b.py", "");
        let script = parse("lib/b.js", "");
        let java = parse("lib/B.java", "package lib;");
        // The new lines stand between the angle quotes.
        for (file, other, marked) in [
            ("a.py", &python, "\"\"\"Doc.\"\"\"\nimport os, sys\n«from lib.b import B\n»\nx = 1\n"),
            ("a.py", &python, "«from lib.b import B\n\n\n»# Why.\ndef f():\n    import os\n"),
            ("a.js", &script, "import c from './c.js';\n«import { B } from './lib/b.js';\n»f();\n"),
            ("src/a.js", &script, "const c = require(\"./c\")\n«const { B } = require(\"../lib/b\")\n»f()\n"),
            ("A.java", &java, "package a;\n«\nimport lib.B;\n»\nclass A {}\n"),
        ] {
            let [before, added, after] = marked.split(['«', '»']).collect::<Vec<_>>()[..] else { panic!("{marked}") };
            let source = parse(file, &format!("{before}{after}"));
            let module = module_name(other, &source, &[]).unwrap();
            let edit = insert(&source, &statement(&source, &module, Some("B")));
            assert_eq!(apply_edits(source.text().as_str(), &[edit]), Some(format!("{before}{added}{after}")));
        }
    }
}
