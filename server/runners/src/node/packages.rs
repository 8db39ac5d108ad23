//! The packages of a workspace, what they depend on, and the package manager that installs them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use redgreen_core::RelPath;
use serde_json::Value;

use crate::runner::Context;

/// A manifest below one of these is test data or a sample, not a part of the workspace.
#[rustfmt::skip]
const SAMPLES: [&str; 12] = [
    "test", "tests", "__tests__", "fixture", "fixtures", "__fixtures__", "testdata", "example", "examples", "template",
    "templates", "vendor",
];
const LOCK_FILES: [(&str, Manager); 4] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("pnpm-workspace.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("package-lock.json", Manager::Npm),
];

#[derive(Clone, Debug)]
pub(super) struct Package {
    pub dir: RelPath,
    pub manifest: Value,
    pub scripts: BTreeMap<String, String>,
    /// Its files, without those of the packages below it.
    pub files: Vec<RelPath>,
}

impl Package {
    pub fn name(&self) -> Option<&str> {
        self.manifest["name"].as_str()
    }

    pub fn named_in(&self, key: &str) -> impl Iterator<Item = &str> {
        self.manifest[key].as_object().into_iter().flat_map(|table| table.keys()).map(String::as_str)
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        ["dependencies", "devDependencies", "peerDependencies"].into_iter().flat_map(|key| self.named_in(key))
    }
}

/// The folders that the root declares as its workspaces. A `**` also reaches test data, so it declares nothing.
fn declared_members(context: &Context) -> GlobSet {
    let text = |name: &str| RelPath::new(name).ok().and_then(|file| context.text(&file)).unwrap_or_default();
    let manifest = serde_json::from_str::<Value>(&text("package.json")).unwrap_or_default();
    let pnpm = text("pnpm-workspace.yaml");
    let declared = &manifest["workspaces"];
    let listed =
        declared.as_array().or(declared["packages"].as_array()).into_iter().flatten().filter_map(Value::as_str);
    let items = pnpm.lines().filter_map(|line| Some(line.trim().strip_prefix("- ")?.trim_matches(['"', '\'', ' '])));
    let patterns =
        listed.chain(items).map(|pattern| pattern.trim_start_matches("./")).filter(|pattern| !pattern.contains("**"));
    GlobSet::new(patterns.filter_map(|pattern| GlobBuilder::new(pattern).literal_separator(true).build().ok()))
        .unwrap_or_default()
}

/// The packages, and a sentence on each manifest that cannot be read. The root is one if `with_root` says so.
pub(super) fn find(context: &Context, with_root: bool) -> (Vec<Package>, Vec<(RelPath, String)>) {
    let members = declared_members(context);
    let mut manifests = BTreeMap::new();
    let mut broken = Vec::new();
    for file in context.mirror.files().iter().filter(|file| file.name() == "package.json") {
        let dir = file.parent();
        let is_sample =
            dir.parts().any(|part| SAMPLES.contains(&part) || part.starts_with('.')) && !members.is_match(dir.as_str());
        if (is_sample || context.mirror.is_ignored(file)) && !dir.is_root() && !context.settings.folders.contains(&dir)
        {
            continue;
        }
        match serde_json::from_str::<Value>(&context.text(file).unwrap_or_default()) {
            // A manifest that only sets the module type of a folder makes no package.
            Ok(manifest) if !dir.is_root() && manifest.get("name").or(manifest.get("scripts")).is_none() => {}
            Ok(manifest) => {
                manifests.insert(dir, manifest);
            }
            Err(error) => broken.push((dir, format!("{file} is not valid JSON ({error}); repair it"))),
        }
    }
    if with_root && !broken.iter().any(|(dir, _)| dir.is_root()) {
        manifests.entry(RelPath::default()).or_default();
    }
    let mut files: BTreeMap<RelPath, Vec<RelPath>> = BTreeMap::new();
    for file in context.mirror.files() {
        if let Some(dir) = file.parent().ancestors().find(|dir| manifests.contains_key(dir)) {
            files.entry(dir).or_default().push(file.clone());
        }
    }
    let mut packages = Vec::new();
    for (dir, manifest) in manifests {
        let scripts = manifest["scripts"].as_object().into_iter().flatten();
        let scripts = scripts.filter_map(|(name, text)| Some((name.clone(), text.as_str()?.to_owned()))).collect();
        packages.push(Package { files: files.remove(&dir).unwrap_or_default(), dir, manifest, scripts });
    }
    (packages, broken)
}

/// The packages of the workspace that these need, and these themselves, each after those that it needs.
pub(super) fn closure<'a>(starts: &[&'a Package], all: &'a [Package]) -> Vec<&'a Package> {
    fn visit<'a>(package: &'a Package, all: &'a [Package], seen: &mut BTreeSet<RelPath>, order: &mut Vec<&'a Package>) {
        if seen.insert(package.dir.clone()) {
            for name in package.dependencies() {
                for other in all.iter().filter(|other| other.name() == Some(name)) {
                    visit(other, all, seen, order);
                }
            }
            order.push(package);
        }
    }
    let mut seen = BTreeSet::new();
    let mut order = Vec::new();
    for package in starts {
        visit(package, all, &mut seen, &mut order);
    }
    order
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manager {
    Npm,
    Yarn,
    Pnpm,
}

impl Manager {
    pub fn name(self) -> &'static str {
        match self {
            Manager::Npm => "npm",
            Manager::Yarn => "yarn",
            Manager::Pnpm => "pnpm",
        }
    }

    /// What runs an installed command.
    pub fn exec(self) -> &'static [&'static str] {
        match self {
            Manager::Npm => &["npx"],
            Manager::Yarn => &["yarn"],
            Manager::Pnpm => &["pnpm", "exec"],
        }
    }

    /// The manager of the package in `dir`, and the folder to run it in.
    pub fn of(context: &Context, dir: &RelPath, all: &[Package]) -> (Manager, RelPath) {
        let at = |dir: RelPath| {
            let manifest =
                all.iter().find(|package| package.dir == dir).map_or(&Value::Null, |package| &package.manifest);
            let declared = manifest["packageManager"].as_str().unwrap_or_default();
            let declared =
                [Manager::Npm, Manager::Yarn, Manager::Pnpm].into_iter().find(|it| declared.starts_with(it.name()));
            let locked = LOCK_FILES.iter().find(|(name, _)| dir.join(name).is_ok_and(|file| context.mirror.has(&file)));
            let manager = declared.or(locked.map(|(_, manager)| *manager));
            manager.or(manifest.get("workspaces").map(|_| Manager::Npm)).map(|manager| (manager, dir))
        };
        dir.ancestors().find_map(at).unwrap_or((Manager::Npm, dir.clone()))
    }
}

/// Where Node.js looks for packages from this folder on the host, as far as those places exist.
pub(super) fn module_folders(folder: &Path) -> Vec<PathBuf> {
    folder.ancestors().map(|dir| dir.join("node_modules")).filter(|dir| dir.is_dir()).collect()
}
