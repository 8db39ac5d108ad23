//! Reads which module of a crate names which other, from the `crate::` and `super::` paths outside its tests.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

type ModulePath = Vec<String>;

pub struct Import {
    file: PathBuf,
    pub from: ModulePath,
    pub to: ModulePath,
}

impl fmt::Display for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} imports {}", self.file.display(), self.to.join("::"))
    }
}

/// A name that the crate's root passes on counts as an import of the module that defines it.
pub fn imports_of(source: &Path) -> Vec<Import> {
    let mut modules = BTreeMap::new();
    list_modules(source, &[], &mut modules);
    let mut passed_on = BTreeMap::new();
    for root in ["lib.rs", "main.rs"].map(|name| source.join(name)).into_iter().filter(|root| root.exists()) {
        let tokens = tokens_of(&root);
        for at in (0..tokens.len()).filter(|&at| is_word(&tokens[at], "use")) {
            for mut path in read_path(&tokens[at + 1..]) {
                path.retain(|part| part != "self" && part != "crate");
                passed_on.insert(path[path.len() - 1].clone(), path);
            }
        }
    }

    let mut imports = Vec::new();
    for (from, file) in &modules {
        let mut paths = Vec::new();
        find_paths(&tokens_of(file), &mut paths);
        for path in paths {
            let mut to = resolve(from, path);
            let is_module = |path: &ModulePath| !path.is_empty() && modules.contains_key(&path[..1]);
            if !is_module(&to) {
                to = to.first().and_then(|name| passed_on.get(name)).cloned().unwrap_or_default();
            }
            if is_module(&to) {
                imports.push(Import { file: file.clone(), from: from.clone(), to });
            }
        }
    }
    imports
}

fn list_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<ModulePath, PathBuf>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let is_root = parent.is_empty() && (name == "lib" || name == "main");
        if is_root || name == "tests" {
            continue;
        }
        let mut module = parent.to_vec();
        if name != "mod" {
            module.push(name);
        }
        if path.is_dir() {
            list_modules(&path, &module, modules);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            modules.insert(module, path);
        }
    }
}

/// Without the file's `mod tests { .. }`.
fn tokens_of(file: &Path) -> Vec<TokenTree> {
    let stream: TokenStream = std::fs::read_to_string(file).unwrap().parse().unwrap();
    let mut tokens: Vec<TokenTree> = stream.into_iter().collect();
    if let Some(at) = tokens.windows(3).position(|three| is_word(&three[0], "mod") && is_word(&three[1], "tests")) {
        tokens.drain(at..at + 3);
    }
    tokens
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_mark(token: &TokenTree, mark: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == mark)
}

fn find_paths(tokens: &[TokenTree], paths: &mut Vec<ModulePath>) {
    for (at, token) in tokens.iter().enumerate() {
        let follows_super = at >= 3 && is_word(&tokens[at - 3], "super");
        let is_visibility = at > 0 && is_word(&tokens[at - 1], "pub");
        if let TokenTree::Group(group) = token {
            if !is_visibility {
                find_paths(&Vec::from_iter(group.stream()), paths);
            }
        } else if is_word(token, "crate") || (is_word(token, "super") && !follows_super) {
            paths.extend(read_path(&tokens[at..]));
        }
    }
}

/// The paths that start at the first token: several, where braces list them.
fn read_path(tokens: &[TokenTree]) -> Vec<ModulePath> {
    match tokens {
        [TokenTree::Ident(name), first, second, rest @ ..] if is_mark(first, ':') && is_mark(second, ':') => {
            let mut paths = read_path(rest);
            if paths.is_empty() {
                paths.push(Vec::new());
            }
            for path in &mut paths {
                path.insert(0, name.to_string());
            }
            paths
        }
        [TokenTree::Ident(name), ..] => vec![vec![name.to_string()]],
        [TokenTree::Group(group), ..] if group.delimiter() == Delimiter::Brace => {
            let inner = Vec::from_iter(group.stream());
            inner.split(|token| is_mark(token, ',')).flat_map(read_path).collect()
        }
        _ => Vec::new(),
    }
}

fn resolve(from: &[String], path: ModulePath) -> ModulePath {
    let mut resolved = from.to_vec();
    for part in path {
        match part.as_str() {
            "crate" => resolved.clear(),
            "super" => resolved.truncate(resolved.len().saturating_sub(1)),
            "self" => {}
            _ => resolved.push(part),
        }
    }
    resolved
}
