//! Remedies for a name or a module that is not found: a missing or moved import, or a slip in its spelling.
//!
//! Invariant: every name that it writes stands in the project, its packages or the standard library.

use std::sync::Arc;

use redgreen_core::{Edit, RelPath, SourceText};
use redgreen_syntax::{Kind, Source};

use super::imports::{Family, Import, identifiers, near};
use super::standard::{MEMBERS, NODE_MODULES, PYTHON_MODULES, WORDS};
use crate::project::tree::Tree;

/// How many of the project's files are read for names.
const MAX_FILES: usize = 3000;

/// A title, and edits of the file at fault.
pub(crate) type Remedy = (String, Vec<Edit>);

pub(crate) struct NameIndex<'a> {
    tree: &'a Tree,
    files: &'a [RelPath],
    family: Family,
    /// The other files of the family.
    pub texts: Vec<(&'a RelPath, String)>,
}

impl<'a> NameIndex<'a> {
    pub fn read(tree: &'a Tree, files: &'a [RelPath], family: Family) -> NameIndex<'a> {
        let text = |file| Some((file, SourceText::decode(&tree.read(file)?).as_str().to_owned()));
        let texts =
            files.iter().filter(|file| Family::of(file) == Some(family)).take(MAX_FILES).filter_map(text).collect();
        NameIndex { tree, files, family, texts }
    }

    fn mentioning(&self, name: &'a str) -> impl Iterator<Item = &(&'a RelPath, String)> {
        self.texts.iter().filter(move |(_, text)| text.contains(name) && identifiers(text).any(|word| word == name))
    }

    /// The modules that define `name` at their top level, as `source` would name them.
    fn definers(&self, name: &'a str, source: &Source) -> Vec<String> {
        let defines = |other: &Arc<Source>| {
            let text = other.text().as_str();
            let is_imported = self.family.imports(text).iter().any(|import| import.names.iter().any(|it| it == name));
            let is_declared =
                other.root().declared().any(|it| it.text() == name) || text.contains(&format!("exports.{name} "));
            other.path() != source.path() && is_declared && !is_imported
        };
        let own = self.mentioning(name).filter_map(|(file, _)| self.tree.source(file)).filter(defines);
        let standard = MEMBERS
            .iter()
            .filter(|(of, _, all)| *of == self.family.extension() && identifiers(all).any(|it| it == name));
        let own = own.filter_map(|other| self.family.module(&other, source, self.files));
        own.take(3).chain(standard.map(|(_, module, _)| (*module).to_owned())).collect()
    }

    pub fn for_name(&self, source: &Source, name: &'a str) -> Vec<Remedy> {
        let (family, text) = (self.family, source.text().as_str());
        let has_it = |import: &Import| import.names.iter().any(|it| it == name);
        let is_it = |node: &redgreen_syntax::Node| {
            node.is_leaf() && node.text() == name && !matches!(node.kind(), Kind::Comment | Kind::Characters)
        };
        let uses: Vec<_> = source.root().walk().filter(is_it).collect();
        let mut remedies = Vec::new();
        if let Some(import) = family.imports(text).into_iter().find(has_it) {
            let modules = self.definers(name, source).into_iter();
            let modules = modules.map(|module| family.restyled(module, &import, source, self.files));
            for module in modules.filter(|module| *module != import.module) {
                let edits = match uses
                    .iter()
                    .find(|node| import.whole.contains(&node.start()))
                    .filter(|_| import.names.len() > 1)
                {
                    Some(node) => vec![
                        unlist(text, node.range()),
                        family.add(source, &family.statement(&module, Some(name), text)),
                    ],
                    None => vec![Edit::new(import.module_at.clone(), &module)],
                };
                remedies.push((format!("Import `{name}` from `{module}`"), edits));
            }
        } else if uses.iter().any(|node| !node.is(Kind::Property)) {
            // How the project's other files get the name.
            let like = |(_, other): &(_, String)| {
                let import = family.imports(other).into_iter().find(|it| has_it(it) && !it.module.starts_with('.'))?;
                let whole = other[import.whole].trim();
                Some(if whole.contains(',') {
                    family.statement(&import.module, Some(name), text)
                } else {
                    whole.to_owned()
                })
            };
            let whole = match family {
                Family::Python => PYTHON_MODULES.split(' ').any(|it| it == name).then(|| name.to_owned()),
                Family::Node => NODE_MODULES.split(' ').any(|it| it == name).then(|| format!("node:{name}")),
                Family::Java => None,
            };
            let mut statements: Vec<String> = self.mentioning(name).filter_map(like).take(1).collect();
            statements.extend(whole.map(|module| family.statement(&module, None, text)));
            statements
                .extend(self.definers(name, source).iter().map(|module| family.statement(module, Some(name), text)));
            remedies.extend(statements.iter().map(|it| (format!("Import `{name}`"), vec![family.add(source, it)])));
        }
        let standard = MEMBERS.iter().filter(|(of, ..)| *of == family.extension()).map(|(.., all)| *all);
        let texts = [text, WORDS].into_iter().chain(self.texts.iter().map(|(_, text)| text.as_str())).chain(standard);
        for right in near(name, texts.flat_map(identifiers)) {
            let edits = uses.iter().map(|node| Edit::new(node.range(), &right)).collect();
            remedies.push((format!("Spell `{name}` as `{right}`"), edits));
        }
        remedies
    }

    /// `packages` are the ones that are installed or locked.
    pub fn for_module(&self, source: &Source, import: &'a Import, packages: &[String]) -> Vec<Remedy> {
        let (family, wrong) = (self.family, import.module.as_str());
        let leaf = |module: &'a str| module.trim_end_matches(".js").rsplit(['.', '/']).next().unwrap_or(module);
        let stem = |file: &'a RelPath| match file.name().split('.').next() {
            Some("index" | "__init__") => file.parts().nth_back(1).unwrap_or_default(),
            _ if family == Family::Java => file.parts().nth_back(1).unwrap_or_default(),
            stem => stem.unwrap_or_default(),
        };
        let alike = near(leaf(wrong), self.texts.iter().map(|(file, _)| stem(file)));
        let own = self
            .texts
            .iter()
            .map(|(file, _)| *file)
            .filter(|file| stem(file) == leaf(wrong) || alike.iter().any(|it| it == stem(file)));
        let mut modules: Vec<String> = import.names.first().map(|name| self.definers(name, source)).unwrap_or_default();
        modules.extend(own.filter_map(|file| family.module(&*self.tree.source(file)?, source, self.files)));

        let used: Vec<Import> = self.texts.iter().flat_map(|(_, text)| family.imports(text)).collect();
        let standard = match family {
            Family::Python => PYTHON_MODULES,
            Family::Node => NODE_MODULES,
            Family::Java => "",
        };
        let known = standard
            .split(' ')
            .chain(packages.iter().map(String::as_str))
            .chain(used.iter().map(|it| it.module.as_str()));
        let (scheme, bare) = wrong.strip_prefix("node:").map_or(("", wrong), |bare| ("node:", bare));
        let spelt =
            near(bare, known.filter(|name| !name.starts_with('.'))).into_iter().map(|name| format!("{scheme}{name}"));
        modules.splice(0..0, spelt.filter(|_| !wrong.starts_with('.')));
        // No test may run the code that uses it, and then any module that exists would pass.
        modules.sort_by_cached_key(|module| !source.root().walk().any(|it| it.is(Kind::Name) && it.text() == module));

        let remedy = |module: String| {
            let mut edits = vec![Edit::new(import.module_at.clone(), &module)];
            // Python's plain `import` also binds the name that it spells.
            if family == Family::Python && import.names == [wrong] {
                let is_use = |node: &redgreen_syntax::Node| {
                    node.is(Kind::Name) && node.text() == wrong && !import.whole.contains(&node.start())
                };
                edits.extend(source.root().walk().filter(is_use).map(|node| Edit::new(node.range(), &module)));
            }
            (format!("Import `{module}` in place of `{wrong}`"), edits)
        };
        let modules = modules.into_iter().map(|module| family.restyled(module, import, source, self.files));
        modules.filter(|module| module != wrong).map(remedy).collect()
    }
}

/// Takes an item out of a list, with one of its commas.
fn unlist(text: &str, item: std::ops::Range<usize>) -> Edit {
    let range = match text[item.end..].trim_start().strip_prefix(',') {
        Some(rest) => item.start..text.len() - rest.trim_start().len(),
        None => text[..item.start].trim_end().trim_end_matches(',').len()..item.end,
    };
    Edit::new(range, "")
}
