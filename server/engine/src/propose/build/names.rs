//! Remedies for a name or a module that is not found: a missing or moved import, or a typo.
//!
//! Invariant: every name that it writes stands in the project, its packages or the standard library.

use std::ops::Range;

use redgreen_core::{Edit, RelPath};
use redgreen_syntax::{Import, Imported, Kind, Modules, Node, Source};

use super::code_files::CodeFiles;
use super::imports::{self, binds_own_name, has_name, static_imports};
use super::remedy::FileRemedy;
use super::spelling::{identifiers, similar_names};
use super::standard;

/// How many of the project's modules that define one name are proposed.
const MAX_DEFINERS: usize = 3;

pub(super) fn for_name(files: &CodeFiles, source: &Source, name: &str) -> Vec<FileRemedy> {
    let is_use =
        |node: &Node| node.is_leaf() && node.text() == name && !matches!(node.kind(), Kind::Comment | Kind::Characters);
    let uses: Vec<Node> = source.root().walk().filter(is_use).collect();
    let mut remedies = match static_imports(source).iter().find(|import| has_name(import, name)) {
        Some(import) => moved_imports(files, import, name, &uses),
        None if uses.iter().any(|node| !node.is(Kind::Property)) => missing_imports(files, source, name),
        None => Vec::new(),
    };
    let mut texts = vec![source.text().as_str(), standard::WORDS];
    texts.extend(files.texts.iter().map(|(_, text)| text.as_str()));
    texts.extend(standard::members(files.ecosystem).iter().map(|(_, names)| *names));
    for right in similar_names(name, texts.into_iter().flat_map(identifiers)) {
        let edits = uses.iter().map(|node| Edit::new(node.range(), &right)).collect();
        remedies.push(FileRemedy { title: format!("Spell `{name}` as `{right}`"), edits });
    }
    remedies
}

/// Takes `name` from each other module that defines it.
fn moved_imports(files: &CodeFiles, import: &Import, name: &str, uses: &[Node]) -> Vec<FileRemedy> {
    let source = import.node.source();
    let listed = uses.iter().find(|node| import.node.range().contains(&node.start()));
    let mut remedies = Vec::new();
    for module in definers(files, source, name) {
        let module = imports::in_style_of(import, module, files.paths);
        if module == import.module {
            continue;
        }
        let edits = match listed {
            Some(item) if import.bindings.len() > 1 => vec![
                remove_item(source.text().as_str(), item.range()),
                imports::insert(source, &imports::statement(source, &module, Some(name))),
            ],
            _ => vec![Edit::new(import.module_range.clone(), &module)],
        };
        remedies.push(FileRemedy { title: format!("Import `{name}` from `{module}`"), edits });
    }
    remedies
}

/// Imports `name` as another file does, as a standard module, or from a module that defines it.
fn missing_imports(files: &CodeFiles, source: &Source, name: &str) -> Vec<FileRemedy> {
    let mut statements = Vec::new();
    statements.extend(files.mentioning(name).find_map(|other| import_as_in(&other, source, name)));
    if let Some(module) = standard::module_named(files.ecosystem, name) {
        statements.push(imports::statement(source, &module, None));
    }
    for module in definers(files, source, name) {
        statements.push(imports::statement(source, &module, Some(name)));
    }
    statements.iter().map(|it| FileRemedy::new(format!("Import `{name}`"), imports::insert(source, it))).collect()
}

/// The statement that gives `source` the name in the way that `other` gets it.
fn import_as_in(other: &Source, source: &Source, name: &str) -> Option<String> {
    let import = static_imports(other).into_iter().find(|it| has_name(it, name) && !it.module.starts_with('.'))?;
    let written = import.node.text().trim();
    if !written.contains(',') {
        return Some(written.to_owned());
    }
    let takes_module = import.bindings.iter().all(|binding| binding.what == Imported::Module);
    Some(imports::statement(source, import.module, if takes_module { None } else { Some(name) }))
}

/// Other modules for an import whose own is not found. `packages` are the modules that are installed or locked.
pub(super) fn for_module(files: &CodeFiles, import: &Import, packages: &[String]) -> Vec<FileRemedy> {
    let source = import.node.source();
    let wrong = import.module;
    let mut modules = respelt_modules(files, wrong, packages);
    if let Some(first) = import.bindings.first() {
        match first.what {
            Imported::Named(name) => modules.extend(definers(files, source, name)),
            Imported::All => {}
            _ => modules.extend(definers(files, source, first.local)),
        }
    }
    modules.extend(own_modules_like(files, source, wrong));
    // No test may run the code that uses it, and then any module that exists would pass.
    modules.sort_by_cached_key(|module| !source.root().walk().any(|it| it.is(Kind::Name) && it.text() == module));

    let mut remedies = Vec::new();
    for module in modules {
        let module = imports::in_style_of(import, module, files.paths);
        if module == wrong {
            continue;
        }
        let mut edits = vec![Edit::new(import.module_range.clone(), &module)];
        // A plain `import a` also binds the name that it spells.
        if source.language().rules.modules == Modules::DottedNames && binds_own_name(import) {
            let is_use = |node: &Node| {
                node.is(Kind::Name) && node.text() == wrong && !import.node.range().contains(&node.start())
            };
            edits.extend(source.root().walk().filter(is_use).map(|node| Edit::new(node.range(), &module)));
        }
        remedies.push(FileRemedy { title: format!("Import `{module}` in place of `{wrong}`"), edits });
    }
    remedies
}

/// The standard, installed and imported modules that are spelt nearly as `wrong` is.
fn respelt_modules(files: &CodeFiles, wrong: &str, packages: &[String]) -> Vec<String> {
    if wrong.starts_with('.') {
        return Vec::new();
    }
    let imported = files.imported_modules();
    let mut known: Vec<&str> = standard::modules(files.ecosystem).collect();
    known.extend(packages.iter().chain(&imported).map(String::as_str));
    known.retain(|module| !module.starts_with('.'));
    let bare = wrong.strip_prefix("node:").unwrap_or(wrong);
    let scheme = &wrong[..wrong.len() - bare.len()];
    similar_names(bare, known).into_iter().map(|module| format!("{scheme}{module}")).collect()
}

/// The project's modules whose last part is that of `wrong` or nearly so, as `source` would name them.
fn own_modules_like(files: &CodeFiles, source: &Source, wrong: &str) -> Vec<String> {
    let kind = source.language().rules.modules;
    let wanted = wrong.trim_end_matches(".js").rsplit(['.', '/']).next().unwrap_or(wrong);
    let similar = similar_names(wanted, files.texts.iter().map(|(file, _)| last_part(file, kind)));
    let mut modules = Vec::new();
    for (file, _) in &files.texts {
        let part = last_part(file, kind);
        if (part == wanted || similar.iter().any(|it| it == part))
            && let Some(other) = files.source(file)
        {
            modules.extend(imports::module_name(&other, source, files.paths));
        }
    }
    modules
}

/// The last part of the name by which a file is imported: its own, or its folder's.
fn last_part(file: &RelPath, kind: Modules) -> &str {
    let stem = file.name().split('.').next().unwrap_or_default();
    if kind == Modules::Packages || stem == "index" || stem == "__init__" {
        file.parts().nth_back(1).unwrap_or_default()
    } else {
        stem
    }
}

/// The modules that define `name` at their top level, as `source` would name them.
fn definers(files: &CodeFiles, source: &Source, name: &str) -> Vec<String> {
    let own = files.mentioning(name).filter(|other| other.path() != source.path() && defines(other, name));
    let mut modules: Vec<String> =
        own.filter_map(|other| imports::module_name(&other, source, files.paths)).take(MAX_DEFINERS).collect();
    for (module, names) in standard::members(files.ecosystem) {
        if identifiers(names).any(|it| it == name) {
            modules.push((*module).to_owned());
        }
    }
    modules
}

fn defines(source: &Source, name: &str) -> bool {
    let is_declared = source.root().declared().any(|it| it.text() == name)
        || source.text().as_str().contains(&format!("exports.{name} "));
    is_declared && !static_imports(source).iter().any(|import| has_name(import, name))
}

/// Takes an item out of a list, with one of its commas.
fn remove_item(text: &str, item: Range<usize>) -> Edit {
    let range = match text[item.end..].trim_start().strip_prefix(',') {
        Some(rest) => item.start..text.len() - rest.trim_start().len(),
        None => text[..item.start].trim_end().trim_end_matches(',').len()..item.end,
    };
    Edit::new(range, "")
}
