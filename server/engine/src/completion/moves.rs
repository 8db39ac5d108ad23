//! Finds the imports that lead to where a module used to be, and those that it had from there.
//!
//! Invariant: this module runs nothing.

use redgreen_core::RelPath;
use redgreen_syntax::{Import, Imported, Kind, Modules, Node, Source};

use super::changes::Change;
use super::modules::{Code, module_of, stem};
use super::places::{Action, Certainty, Place};
use super::uses::declaration;

pub(super) fn places<'a>(change: &'a Change, code: &'a Code, old: &RelPath, new: &RelPath) -> Vec<Place<'a>> {
    let mut places = Vec::new();
    for source in &code.sources {
        let from = if source.path() == new { old } else { source.path() };
        let mover = Mover { code, source, from, old, new };
        let mut texts: Vec<(Node, String)> = source.imports().iter().flat_map(|import| mover.import(import)).collect();
        if mover.modules() == Modules::DottedNames {
            texts.extend(source.root().walk().filter_map(|node| Some((node, mover.path(node)?))));
        }
        for (node, text) in texts.into_iter().filter(|(node, text)| node.text() != text) {
            places.push(Place { change, node, action: Action::Write(text), certainty: Certainty::Sure });
        }
    }
    places
}

struct Mover<'a, 's> {
    code: &'a Code<'a>,
    source: &'s Source,
    /// Where that file was when its imports were written.
    from: &'a RelPath,
    old: &'a RelPath,
    new: &'a RelPath,
}

impl<'s> Mover<'_, 's> {
    fn modules(&self) -> Modules {
        self.source.language().rules.modules
    }

    fn names(&self, module: &str, target: &RelPath) -> bool {
        self.code.names(self.from, self.modules(), module, target)
    }

    fn import(&self, import: &Import<'s>) -> Vec<(Node<'s>, String)> {
        let module = import.module;
        let Some(node) = import.node.walk().find(|node| node.range() == import.module_range) else { return Vec::new() };
        if self.names(module, self.old) {
            return vec![(node, self.spelled(module, self.old, self.new))];
        }
        let dot = if module.ends_with('.') { "" } else { "." };
        let whole = format!("{module}{dot}{}", last_name(self.old));
        if import.bindings.iter().any(|it| it.what == Imported::Named(last_name(self.old)))
            && self.names(&whole, self.old)
        {
            return self.taken_from_package(import, node, &whole);
        }
        let has_moved_itself = self.from.parent() != self.source.path().parent() && module.starts_with('.');
        let target = self.code.sources.iter().map(|it| it.path()).find(|it| has_moved_itself && self.names(module, it));
        Vec::from_iter(target.map(|target| (node, self.spelled(module, target, target))))
    }

    /// For `from package import old`. In another package it can be followed only if the import takes nothing else.
    fn taken_from_package(&self, import: &Import<'s>, package: Node<'s>, whole: &str) -> Vec<(Node<'s>, String)> {
        let spelled = self.spelled(whole, self.old, self.new);
        let name = last_name(self.new);
        let folder = spelled.strip_suffix(name).unwrap_or_default();
        let folder = if folder.trim_matches('.').is_empty() { folder } else { folder.trim_end_matches('.') };
        if folder.is_empty() || (folder != import.module && import.bindings.len() > 1) {
            return Vec::new();
        }
        let mut texts = vec![(package, folder.to_owned())];
        // Where a file is a class, its new name is a rename.
        if self.modules() == Modules::DottedNames {
            let is_it = |node: &Node| {
                let is_taken = import.node.holds(*node) && !package.holds(*node);
                is_taken || (!node.is_written() && declaration(*node).is_some_and(|it| import.node.holds(it)))
            };
            let names = self.source.root().walk().filter(|it| it.is(Kind::Name) && it.text() == last_name(self.old));
            texts.extend(names.filter(is_it).map(|node| (node, name.to_owned())));
        }
        texts
    }

    /// The new text of a dotted path to the module, in code or at the start of a string.
    fn path(&self, node: Node) -> Option<String> {
        let text = node.text();
        if node.is(Kind::Characters) {
            let mut prefixes = text.match_indices('.').map(|(at, _)| &text[..at]).chain([text]);
            let module = prefixes.find(|it| text.contains('.') && !it.is_empty() && self.names(it, self.old))?;
            let is_passed = node.enclosing(Kind::Arguments).is_some() && !text.ends_with(".py");
            return is_passed.then(|| self.spelled(module, self.old, self.new) + &text[module.len()..]);
        }
        let is_path = node.is_path() && text.ends_with(last_name(self.old)) && node.enclosing(Kind::Import).is_none();
        let is_whole = is_path && module_of(node).is_some_and(|module| module == text && self.names(text, self.old));
        is_whole.then(|| self.spelled(text, self.old, self.new))
    }

    /// How this file names `new`, in the way in which `module` has named `old`.
    fn spelled(&self, module: &str, old: &RelPath, new: &RelPath) -> String {
        if !module.starts_with('.') {
            let separator = if self.modules() == Modules::QuotedPaths { "/" } else { "." };
            let (written, path): (Vec<&str>, Vec<&str>) =
                (module.split(separator).collect(), stem(old).split('/').collect());
            let shared = written.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count();
            let below_root = stem(new).split('/').skip(path.len() - shared);
            return written[..written.len() - shared]
                .iter()
                .copied()
                .chain(below_root)
                .collect::<Vec<_>>()
                .join(separator);
        }
        let folder = self.source.path().parent();
        let target: Vec<&str> = stem(new).split('/').filter(|part| !part.is_empty()).collect();
        let shared = folder.parts().zip(&target).take_while(|(a, b)| a == *b).count();
        let up = folder.parts().count() - shared;
        if self.modules() == Modules::DottedNames {
            return ".".repeat(up + 1) + &target[shared..].join(".");
        }
        let start = if up == 0 { "./".to_owned() } else { "../".repeat(up) };
        let extension = module
            .rsplit_once('.')
            .map(|(_, it)| it)
            .filter(|it| it.ends_with("js") || it.ends_with("ts") || it.ends_with("sx"));
        match extension.filter(|it| !it.contains('/')) {
            Some(extension) => {
                let file = new.parts().skip(shared).collect::<Vec<_>>().join("/");
                format!("{start}{}.{extension}", file.rsplit_once('.').unwrap_or_default().0)
            }
            None => (start + &target[shared..].join("/")).trim_end_matches('/').to_owned(),
        }
    }
}

fn last_name(file: &RelPath) -> &str {
    stem(file).rsplit('/').next().unwrap_or_default()
}
