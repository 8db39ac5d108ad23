//! Tells which file an import names.
//!
//! Invariant: this module runs nothing.

use std::sync::Arc;

use redgreen_core::{Bytes, RelPath};
use redgreen_syntax::{Imported, Kind, Modules, Node, Source};

/// The names of a file that stands for its folder.
const INDEXES: [&str; 2] = ["__init__", "index"];
/// How bundlers are usually told to write a package's folder of sources.
const ALIASES: [&str; 3] = ["@/", "~/", "src/"];

type Reader<'a> = Box<dyn Fn(&RelPath) -> Option<Bytes> + 'a>;

/// The files in which places are looked for.
pub(super) struct Code<'a> {
    pub sources: Vec<Arc<Source>>,
    /// Reads any file of the project.
    pub read: Reader<'a>,
}

/// A path without its extension, or the folder of an index.
pub(super) fn stem(file: &RelPath) -> &str {
    let path = file.as_str().rsplit_once('.').map_or(file.as_str(), |(path, _)| path);
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if INDEXES.contains(&name) { folder } else { path }
}

pub(super) fn is_index(file: &RelPath) -> bool {
    stem(file) == file.parent().as_str()
}

impl Code<'_> {
    /// Whether `module`, as it is written in the file `from`, is the file `target`.
    pub fn names(&self, from: &RelPath, modules: Modules, module: &str, target: &RelPath) -> bool {
        let wanted = stem(target);
        match modules {
            Modules::DottedNames if module.starts_with('.') => {
                let name = module.trim_start_matches('.');
                let up = "../".repeat(module.len() - name.len() - 1);
                joined(&from.parent(), &(up + &name.replace('.', "/"))).is_some_and(|path| path == wanted)
            }
            Modules::DottedNames => self.import_root(module, target).is_some(),
            Modules::Packages => format!("/{wanted}").ends_with(&format!("/{}", module.replace('.', "/"))),
            Modules::QuotedPaths if module.starts_with('.') => {
                joined(&from.parent(), module).and_then(|path| RelPath::new(&path).ok()).is_some_and(|path| {
                    let with_extension = RelPath::new(&format!("{path}.js")).unwrap_or_default();
                    stem(&path) == wanted || stem(&with_extension) == wanted || self.is_main(&path, None, target)
                })
            }
            Modules::QuotedPaths => match ALIASES.iter().find_map(|alias| module.strip_prefix(alias)) {
                Some(path) => format!("/{wanted}").ends_with(&format!("/{path}")),
                None => target.folders().any(|folder| self.is_main(&folder, Some(module), target)),
            },
        }
    }

    /// The folder from which a dotted name leads to `target`.
    pub fn import_root<'t>(&self, module: &str, target: &'t RelPath) -> Option<&'t str> {
        let root = stem(target).strip_suffix(&module.replace('.', "/"))?;
        let is_package = RelPath::new(&format!("{root}__init__.py")).is_ok_and(|file| (self.read)(&file).is_some());
        (root.is_empty() || (root.ends_with('/') && !is_package)).then_some(root)
    }

    /// Whether the package in `folder`, which must have that `name` if one is given, starts at `target`.
    fn is_main(&self, folder: &RelPath, name: Option<&str>, target: &RelPath) -> bool {
        let Some(bytes) = folder.join("package.json").ok().and_then(|file| (self.read)(&file)) else { return false };
        let manifest: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let main = manifest["main"].as_str().and_then(|main| folder.join(main).ok());
        let is_usual = ["", "src", "lib"].iter().any(|it| folder.join(it).is_ok_and(|it| it.as_str() == stem(target)));
        name.is_none_or(|name| manifest["name"] == name)
            && (is_usual || main.is_some_and(|it| stem(&it) == stem(target)))
    }
}

/// A relative path as seen from the root. `None` if it leaves the project.
pub(super) fn joined(folder: &RelPath, path: &str) -> Option<String> {
    let mut parts: Vec<&str> = folder.parts().collect();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// The module that an expression may stand for, as an import in its file would write it.
pub(super) fn module_of(expression: Node) -> Option<String> {
    let source = expression.source();
    let imports = source.imports();
    if expression.is(Kind::Call) {
        let is_inside = |it: &&redgreen_syntax::Import| expression.range().contains(&it.module_range.start);
        return imports.iter().find(is_inside).map(|import| import.module.to_owned());
    }
    let root = expression.root();
    let is_shadowed = root.declaration().is_some_and(|name| !imports.iter().any(|import| import.node.holds(name)));
    if !expression.is_path() || is_shadowed {
        return None;
    }
    let path = expression.path_text();
    let rest = path.strip_prefix(root.text())?;
    let is_dotted = source.language().rules.modules != Modules::QuotedPaths;
    for import in &imports {
        let module = import.module;
        for binding in import.bindings.iter().filter(|binding| binding.local == root.text()) {
            match binding.what {
                Imported::Module if is_dotted && module.split('.').next() == Some(binding.local) => return Some(path),
                Imported::Named(name) if is_dotted => {
                    let dot = if module.ends_with('.') { "" } else { "." };
                    return Some(format!("{module}{dot}{name}{rest}"));
                }
                Imported::Module | Imported::Namespace | Imported::Default if is_dotted || rest.is_empty() => {
                    return Some(format!("{module}{rest}"));
                }
                _ => {}
            }
        }
    }
    None
}
