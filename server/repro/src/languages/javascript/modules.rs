//! Finds the project's file behind a module's name, and the path that leads to it from the new test.
//!
//! A reporter imports the published package. The test imports its sources, the way that the other tests do.

use redgreen_core::RelPath;
use serde_json::Value;

use super::{JavaScript, is_module};
use crate::languages::{Dialect, imported_by_tests, standard, words};
use crate::project::{File, Placement, Project};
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
    path.split('/').try_fold(dir.clone(), |at, part| if part == ".." { Some(at.parent()) } else { at.join(part).ok() })
}

fn without_extension(path: &str) -> &str {
    pattern!(r"\.[cm]?[jt]sx?$").find(path).map_or(path, |found| &path[..found.start()])
}

fn source_at<'a>(project: &'a Project, path: &RelPath) -> Option<&'a File> {
    let (stem, index) = (without_extension(path.as_str()), path.join("index").ok()?);
    let find = |wanted: &str| project.sources.iter().find(|file| without_extension(file.path.as_str()) == wanted);
    project.sources.iter().find(|file| file.path == *path).or_else(|| find(stem)).or_else(|| find(index.as_str()))
}

/// The source of a file of a package, which may be published from a build folder.
fn source_of<'a>(project: &'a Project, package: &Package, path: &str) -> Option<&'a File> {
    let bare = pattern!(r"^(\./)?((dist|build|lib|out|es|esm|cjs|commonjs)/)*").replace(path, "");
    let paths = [format!("src/{bare}"), path.to_owned(), format!("lib/{bare}"), format!("source/{bare}")];
    let order = if bare.len() + 2 < path.len() { [0, 1, 2, 3] } else { [1, 0, 2, 3] };
    order.iter().find_map(|&at| source_at(project, &joined(&package.dir, &paths[at])?))
}

fn entry<'a>(project: &'a Project, package: &Package) -> Option<&'a File> {
    source_of(project, package, &package.main).or_else(|| source_of(project, package, "index.js"))
}

/// The file that a module's name stands for, in a report or in a file of the folder `from`.
fn file_of<'a>(project: &'a Project, module: &str, from: &RelPath) -> Option<&'a File> {
    let packages = packages(project);
    if !module.starts_with('.') {
        let within = |it: &'_ Package| {
            module
                .strip_prefix(&it.name)
                .filter(|rest| !it.name.is_empty() && (rest.is_empty() || rest.starts_with('/')))
        };
        let (package, rest) = packages.iter().find_map(|package| Some((package, within(package)?)))?;
        return if rest.is_empty() { entry(project, package) } else { source_of(project, package, &rest[1..]) };
    }
    let path = joined(from, module)?;
    let rest = module.trim_start_matches(['.', '/']);
    let nearest = packages.iter().filter(|it| from.is_within(&it.dir)).max_by_key(|it| it.dir.as_str().len());
    let main = packages.iter().find(|package| package.dir == path).or(nearest.filter(|_| rest.is_empty()));
    main.and_then(|package| entry(project, package))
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
    let model = JavaScript.imports(&placement.model).into_iter().map(|it| it.module).find(|it| it.starts_with('.'));
    let is_plain = matches!(file.path.extension(), Some("js" | "ts" | "jsx" | "tsx"));
    match model.as_deref().map(|it| &it[without_extension(it).len()..]) {
        Some("") if is_plain => without_extension(&path).to_owned(),
        Some(".js") if is_plain => format!("{}.js", without_extension(&path)),
        _ => path,
    }
}

fn import_of(file: &File, what: &Imported, local: &str, placement: &Placement) -> Import {
    let is_esm = pattern!(r"(?m)^export ").is_match(&file.text);
    let has_default = pattern!(r"(?m)^export default |as default\b|\{ default[ ,]").is_match(&file.text);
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
    if let Some((import, test)) = imported_by_tests(&JavaScript, name, project) {
        match file_of(project, &import.module, &test.path.parent()) {
            Some(file) => return Some(import_of(file, &import.what, name, placement)),
            None if !import.module.starts_with('.') => return Some(import),
            None => {}
        }
    }
    let (packages, named) = (packages(project), Imported::Named(name.to_owned()));
    let exports = |file: &&File| {
        let exporting = pattern!(
            r"(?m)^export (?:(?:async |abstract )?(?:function\*?|class|const|let|var|enum) +[\w$]+|\{[^}]*\})|\bexports\.[\w$]+ *=|module\.exports *= *\{[^;]*?(?:^\}|\};?$)"
        );
        file.text.contains(name)
            && exporting.find_iter(&file.text).any(|it| {
                it.as_str().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').any(|word| word == name)
            })
    };
    let entries: Vec<&File> = packages.iter().filter_map(|package| entry(project, package)).collect();
    let is_called = report.contains(&format!("{name}("));
    let is_package = |package: &&Package| {
        words(package.name.rsplit('/').next().unwrap_or_default()).concat() == words(name).concat()
    };
    let whole = packages.iter().find(is_package).and_then(|package| entry(project, package));
    let exporter =
        entries.iter().copied().chain(&project.sources).find(exports).filter(|_| is_called || whole.is_none());
    let own = exporter.map(|file| import_of(file, &named, name, placement));
    let is_default = |file: &&File| {
        [
            format!("export default {name}"),
            format!("export default function {name}"),
            format!("export default class {name}"),
            format!("module.exports = {name}"),
        ]
        .iter()
        .any(|it| file.mentions(it))
    };
    let by_file = project.sources.iter().find(is_default).or(whole);
    own.or_else(|| by_file.map(|file| import_of(file, &Imported::Module, name, placement)))
        .or_else(|| {
            STANDARD_MODULES
                .split(' ')
                .any(|it| it == name)
                .then(|| Import::new(&format!("node:{name}"), Imported::Module, name))
        })
        .or_else(|| standard(STANDARD_NAMES, name).map(|module| Import::named(module, name)))
        .or_else(|| {
            let file =
                project.sources.iter().find(|file| file.stem() == name && report.contains(&format!("{name}.")))?;
            Some(import_of(file, &Imported::Module, name, placement))
        })
}
