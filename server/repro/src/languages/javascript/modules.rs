//! Finds the project's file behind a module's name, and the path that leads to it from the new test.
//!
//! A reporter imports the published package. The test imports its sources, the way that the other tests do.

use lazy_regex::regex;
use redgreen_core::RelPath;
use serde_json::Value;

use super::is_module;
use crate::casing::words;
use crate::languages::{imported_by_tests, standard};
use crate::placement::Placement;
use crate::project::{File, Project};
use crate::script::{Import, Imported};

const STANDARD_MODULES: &str = "assert crypto events fs http os path querystring stream url util zlib";
const STANDARD_NAMES: &[&str] = &["node:events EventEmitter", "node:stream Readable Writable", "node:util inspect"];

struct Package {
    name: String,
    dir: RelPath,
    main: String,
}

fn packages(project: &Project) -> Vec<Package> {
    let read = |path: &RelPath| {
        let manifest: Value = serde_json::from_str(&project.tree.text(path)?).ok()?;
        let entries =
            ["/main", "/exports", "/exports/.", "/exports/default", "/exports/./default", "/exports/./import"];
        let main = entries.iter().find_map(|key| manifest.pointer(key)?.as_str()).unwrap_or("index.js").to_owned();
        Some(Package { name: manifest["name"].as_str().unwrap_or_default().to_owned(), dir: path.parent(), main })
    };
    project.tree.files().iter().filter(|path| path.name() == "package.json").filter_map(read).collect()
}

/// `path` from `dir`, with any `..` in it followed.
fn joined(dir: &RelPath, path: &str) -> Option<RelPath> {
    let mut result = dir.clone();
    for part in path.split('/') {
        result = if part == ".." { result.parent() } else { result.join(part).ok()? };
    }
    Some(result)
}

fn without_extension(path: &str) -> &str {
    regex!(r"\.[cm]?[jt]sx?$").find(path).map_or(path, |found| &path[..found.start()])
}

fn source_at<'a>(project: &'a Project, path: &RelPath) -> Option<&'a File> {
    let stem = without_extension(path.as_str());
    let index = path.join("index").ok()?;
    let find = |wanted: &str| project.sources.iter().find(|file| without_extension(file.path.as_str()) == wanted);
    project.sources.iter().find(|file| file.path == *path).or_else(|| find(stem)).or_else(|| find(index.as_str()))
}

/// The source of a file of a package, which may be published from a build folder.
fn source_of<'a>(project: &'a Project, package: &Package, path: &str) -> Option<&'a File> {
    let bare = regex!(r"^(\./)?((dist|build|lib|out|es|esm|cjs|commonjs)/)*").replace(path, "");
    let mut paths = [path.to_owned(), format!("src/{bare}"), format!("lib/{bare}"), format!("source/{bare}")];
    let is_in_build_folder = bare.len() + "./".len() < path.len();
    if is_in_build_folder {
        paths.swap(0, 1);
    }
    paths.iter().find_map(|path| source_at(project, &joined(&package.dir, path)?))
}

fn entry<'a>(project: &'a Project, package: &Package) -> Option<&'a File> {
    source_of(project, package, &package.main).or_else(|| source_of(project, package, "index.js"))
}

/// The file that a module's name stands for, in a report or in a file of the folder `from`.
fn file_of<'a>(project: &'a Project, module: &str, from: &RelPath) -> Option<&'a File> {
    let packages = packages(project);
    if !module.starts_with('.') {
        for package in packages.iter().filter(|package| !package.name.is_empty()) {
            let Some(rest) = module.strip_prefix(&package.name) else { continue };
            if rest.is_empty() {
                return entry(project, package);
            }
            if let Some(path) = rest.strip_prefix('/') {
                return source_of(project, package, path);
            }
        }
        return None;
    }
    let path = joined(from, module)?;
    let rest = module.trim_start_matches(['.', '/']);
    let nearest = packages.iter().filter(|it| from.is_within(&it.dir)).max_by_key(|it| it.dir.as_str().len());
    let mut named = packages.iter().find(|package| package.dir == path);
    if rest.is_empty() {
        named = named.or(nearest);
    }
    named
        .and_then(|package| entry(project, package))
        .or_else(|| source_at(project, &path))
        .or_else(|| source_of(project, nearest?, rest))
}

fn specifier(file: &File, placement: &Placement) -> String {
    let folder = placement.path.parent();
    let shared = folder.parts().zip(file.path.parts()).take_while(|(a, b)| a == b).count();
    let ups = "../".repeat(folder.parts().count() - shared);
    let path = format!(
        "{}{}",
        if ups.is_empty() { "./" } else { &ups },
        file.path.parts().skip(shared).collect::<Vec<_>>().join("/")
    );
    let example = placement.example_imports.iter().map(|it| it.module.as_str()).find(|it| it.starts_with('.'));
    let is_plain = matches!(file.path.extension(), Some("js" | "ts" | "jsx" | "tsx"));
    match example.map(|it| &it[without_extension(it).len()..]) {
        Some("") if is_plain => without_extension(&path).to_owned(),
        Some(".js") if is_plain => format!("{}.js", without_extension(&path)),
        _ => path,
    }
}

fn import_of(file: &File, what: &Imported, local: &str, placement: &Placement) -> Import {
    let is_esm = regex!(r"(?m)^export ").is_match(&file.text);
    let has_default = regex!(r"(?m)^export default |as default(?-u:\b)|\{ default[ ,]").is_match(&file.text);
    let what = match what {
        Imported::Module | Imported::Default if is_esm && has_default => Imported::Default,
        Imported::Module | Imported::Default if is_esm => Imported::Namespace,
        Imported::Default => Imported::Module,
        Imported::Namespace if !is_esm || !is_module(placement) => Imported::Module,
        other => other.clone(),
    };
    Import { own: true, ..Import::new(&specifier(file, placement), what, local) }
}

pub(super) fn localise(import: &Import, project: &Project, placement: &Placement) -> Import {
    match file_of(project, &import.module, &placement.path.parent()) {
        Some(file) => import_of(file, &import.what, &import.local, placement),
        None => {
            let is_inside = |package: &Package| {
                import.module.split('/').next() == Some(&package.name) || import.module == package.name
            };
            Import { own: packages(project).iter().any(is_inside), ..import.clone() }
        }
    }
}

pub(super) fn resolve(name: &str, report: &str, project: &Project, placement: &Placement) -> Option<Import> {
    if let Some((import, test)) = imported_by_tests(name, project) {
        if let Some(file) = file_of(project, &import.module, &test.path.parent()) {
            return Some(import_of(file, &import.what, name, placement));
        }
        if !import.module.starts_with('.') {
            return Some(import.clone());
        }
        // It is built, and has no source here.
        if test.path.parent() == placement.path.parent() {
            return Some(Import { own: true, ..import.clone() });
        }
    }
    let packages = packages(project);
    let namesake = packages.iter().find(|package| is_named_after(name, package));
    let whole_package = namesake.and_then(|package| entry(project, package));
    if whole_package.is_none() || report.contains(&format!("{name}(")) {
        let entries = packages.iter().filter_map(|package| entry(project, package));
        if let Some(file) = entries.chain(&project.sources).find(|file| exports(file, name)) {
            return Some(import_of(file, &Imported::Named(name.to_owned()), name, placement));
        }
    }
    if let Some(file) = project.sources.iter().find(|file| exports_as_default(file, name)).or(whole_package) {
        return Some(import_of(file, &Imported::Module, name, placement));
    }
    if STANDARD_MODULES.split(' ').any(|module| module == name) {
        return Some(Import::new(&format!("node:{name}"), Imported::Module, name));
    }
    if let Some(module) = standard(STANDARD_NAMES, name) {
        return Some(Import::named(module, name));
    }
    if !report.contains(&format!("{name}.")) {
        return None;
    }
    Some(import_of(project.source_named(name)?, &Imported::Module, name, placement))
}

fn is_named_after(name: &str, package: &Package) -> bool {
    words(package.name.rsplit('/').next().unwrap_or_default()).concat() == words(name).concat()
}

fn exports(file: &File, name: &str) -> bool {
    let export = regex!(
        r"(?m)^export (?:(?:async |abstract )?(?:function\*?|class|const|let|var|enum) +[[:word:]$]+|\{[^}]*\})|(?-u:\b)exports\.[[:word:]$]+ *=|module\.exports *= *\{[^;]*?(?:^\}|\};?$)"
    );
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '$';
    file.text.contains(name)
        && export.find_iter(&file.text).any(|found| found.as_str().split(is_separator).any(|word| word == name))
}

fn exports_as_default(file: &File, name: &str) -> bool {
    ["export default", "export default function", "export default class", "module.exports ="]
        .iter()
        .any(|start| file.mentions(&format!("{start} {name}")))
}
