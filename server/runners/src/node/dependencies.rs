//! Knows where a project's packages are, and installs missing ones into the cache.
//!
//! Invariant: the user's tree is never written, and no install script runs.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use redgreen_core::{RelPath, digest};
use redgreen_sandbox::{Command, Host, clear_way, entries, read_text};

use super::packages::{Manager, Package, module_folders};
use crate::error::RunnerError;
use crate::runner::{Context, Launch};

/// What a package manager reads, besides manifests and archives.
#[rustfmt::skip]
const INPUTS: [&str; 8] = [
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", ".yarnrc.yml", ".npmrc", "pnpm-lock.yaml",
    "pnpm-workspace.yaml",
];
/// With these npm runs no script of a package, and asks the registry for nothing but packages.
pub(crate) const NPM_INSTALL_FLAGS: [&str; 3] = ["--ignore-scripts", "--no-audit", "--no-fund"];
/// Marks an install as complete, once the package manager has succeeded.
const DONE: &str = ".redgreen-complete";
/// What stands before a package's path in the map of Plug'n'Play.
const PNP_LOCATION: &str = "\"packageLocation\": \"";

pub(super) struct Dependencies {
    pub manager: Manager,
    /// The folder that the package manager is run in.
    top: RelPath,
    /// The packages that it installs for.
    members: Vec<RelPath>,
    /// The files that decide what it installs.
    inputs: Vec<RelPath>,
    /// Names those files as they are now.
    key: String,
    /// The map of Yarn's Plug'n'Play, with its text.
    pnp: Option<(RelPath, String)>,
    folder: PathBuf,
    host: Host,
}

impl Dependencies {
    pub fn new(context: &Context, package: &Package, all: &[Package]) -> Dependencies {
        let (manager, top) = Manager::of(context, &package.dir, all);
        let is_input = |file: &&RelPath| {
            let is_kept = file.parts().any(|part| part == "patches") || file.as_str().contains(".yarn/releases/");
            file.is_within(&top) && (INPUTS.contains(&file.name()) || file.extension() == Some("tgz") || is_kept)
        };
        let inputs: Vec<RelPath> = context.mirror.files().iter().filter(is_input).cloned().collect();
        let stamp = |file: &RelPath| file.under(context.mirror.root()).metadata().and_then(|meta| meta.modified()).ok();
        let key = digest(format!("{:?}", inputs.iter().map(|file| (file, stamp(file))).collect::<Vec<_>>()));
        let pnp =
            package.dir.ancestors().filter_map(|dir| dir.join(".pnp.cjs").ok()).find(|file| context.mirror.has(file));
        Dependencies {
            members: all.iter().map(|other| other.dir.clone()).filter(|dir| dir.is_within(&top)).collect(),
            pnp: pnp.and_then(|file| Some((file.clone(), context.text(&file)?))),
            folder: package.dir.under(context.mirror.root()),
            host: context.host.clone(),
            manager,
            top,
            inputs,
            key,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        match &self.pnp {
            Some((_, map)) => map.contains(&format!("[\"{name}\",")),
            None => module_folders(&self.folder).iter().any(|dir| dir.join(name).exists()),
        }
    }

    /// The places outside the workspace that packages are loaded from.
    pub fn places(&self) -> Vec<PathBuf> {
        let folders = module_folders(&self.folder);
        let mut linked = BTreeSet::new();
        for package in folders.iter().flat_map(|folder| packages_in(folder)) {
            // Links are the project's to make, so they are followed only to installed packages, never to the user's own.
            if package.is_symlink()
                && package.join("package.json").is_file()
                && let Ok(real) = package.canonicalize()
            {
                linked.extend(real.ancestors().filter(|dir| dir.ends_with("node_modules")).last().map(PathBuf::from));
            }
        }
        let is_real = |dir: &PathBuf| dir.canonicalize().is_ok_and(|real| real.ends_with("node_modules"));
        let mut places: Vec<PathBuf> = folders.into_iter().filter(is_real).chain(linked).collect();
        if self.pnp.is_some() {
            places.push(self.host.home().join(".yarn/berry/cache"));
            places.push(self.host.xdg("XDG_DATA_HOME", ".local/share").join("yarn/berry/cache"));
            places.extend(self.host.var("YARN_GLOBAL_FOLDER").map(|dir| Path::new(dir).join("cache")));
        }
        places
    }

    /// The options that have Node.js use Plug'n'Play, if the project does.
    pub fn node_options(&self, launch: &Launch) -> io::Result<Vec<String>> {
        let Some((file, map)) = &self.pnp else { return Ok(Vec::new()) };
        let seen = file.under(&launch.paths.root);
        let original = file.parent().under(&launch.paths.workspace);
        if launch.paths.root != launch.paths.workspace {
            // The map reaches the global cache by relative paths, which must start from where it was written.
            let here = file.parent().under(&launch.paths.root);
            let parts: Vec<String> =
                map.split(PNP_LOCATION).map(|part| moved_location(part, &original, &here)).collect();
            clear_way(&launch.tree, &file.under(&launch.tree))?;
            fs::write(file.under(&launch.tree), parts.join(PNP_LOCATION))?;
        }
        let mut options = vec![format!("--require={seen:?}")];
        if original.join(".pnp.loader.mjs").exists() {
            options.push(format!("--experimental-loader={:?}", seen.with_file_name(".pnp.loader.mjs")));
        }
        Ok(options)
    }

    fn installation(&self, launch: &Launch) -> PathBuf {
        launch.paths.cache.join("node").join(digest(self.top.as_str()))
    }

    pub fn is_installed(&self, launch: &Launch) -> bool {
        read_text(&self.installation(launch).join(DONE)) == self.key
    }

    /// Links what an earlier job has installed into the layer, or says how to install it.
    pub fn supply(&self, launch: &Launch, missing: &str) -> Result<(), RunnerError> {
        if self.is_installed(launch) {
            for dir in self.members.iter().filter_map(|dir| dir.join("node_modules").ok()) {
                let from = dir.under(&self.installation(launch));
                let to = dir.under(&launch.tree);
                if from.is_dir() && !to.exists() {
                    clear_way(&launch.tree, &to)?;
                    link_packages(&from, &to)?;
                }
            }
            return Ok(());
        }
        let what = format!("the package {missing} is not installed");
        let install = format!("{} install", self.manager.name());
        let command = if self.top.is_root() { install } else { format!("cd {} && {install}", self.top) };
        // The user's own installation would cover one from the cache.
        if self.pnp.is_some() || self.top.under(&launch.paths.workspace).join("node_modules").exists() {
            return Err(RunnerError::Setup(format!("{what}; run `{command}`")));
        }
        Err(RunnerError::MissingDependencies { what, command })
    }

    /// `node` is a command for Node.js, without arguments.
    pub fn install(&self, launch: &Launch, node: &Command) -> Result<Vec<Command>, RunnerError> {
        let place = self.installation(launch);
        clear_way(&launch.paths.cache, &place)?;
        if place.exists() {
            fs::remove_dir_all(&place)?;
        }
        for file in &self.inputs {
            fs::create_dir_all(file.parent().under(&place))?;
            fs::copy(file.under(&launch.paths.workspace), file.under(&place))?;
        }
        let name = self.manager.name();
        let missing =
            || RunnerError::Setup(format!("`{name}` is not on PATH; install it to have dependencies installed"));
        let mut command =
            Command::new(self.program(&node.program).ok_or_else(missing)?, self.top.under(&place)).arg("install");
        command.env = node.env.clone();
        let command = match self.manager {
            Manager::Npm => command.args(NPM_INSTALL_FLAGS),
            Manager::Pnpm => command.args(["--ignore-scripts", "--no-frozen-lockfile", "--package-import-method=copy"]),
            Manager::Yarn => {
                let modern = self.top.under(&place).join(".yarnrc.yml").exists()
                    || fs::read_to_string(self.top.under(&place).join("yarn.lock"))
                        .is_ok_and(|lock| lock.contains("__metadata"));
                let command =
                    command.env("YARN_NODE_LINKER", "node-modules").env("YARN_ENABLE_IMMUTABLE_INSTALLS", "false");
                command.arg(if modern { "--mode=skip-build" } else { "--ignore-scripts" })
            }
        };
        let mark = node
            .clone()
            .args(["-e", "fs.writeFileSync(...process.argv.slice(1))"])
            .arg(place.join(DONE))
            .arg(&self.key);
        Ok(vec![command, mark])
    }

    /// The package manager's own script.
    pub fn program(&self, node: &Path) -> Option<PathBuf> {
        let beside = Some(node.with_file_name(self.manager.name())).filter(|path| path.exists());
        beside.or_else(|| self.host.which(self.manager.name()))?.canonicalize().ok()
    }
}

/// The packages in a `node_modules` and in its scopes.
fn packages_in(folder: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for path in entries(folder) {
        if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('@')) {
            packages.extend(entries(&path));
        } else {
            packages.push(path);
        }
    }
    packages
}

/// `text` starts with a package's path from the folder `original`. One that leads out of it is made to start from `here`.
fn moved_location(text: &str, original: &Path, here: &Path) -> String {
    let levels_up = text.split("../").take_while(|part| part.is_empty()).count();
    if levels_up == 0 {
        return text.to_owned();
    }
    let Some((path, tail)) = text["../".len() * levels_up..].split_once("/\"") else { return text.to_owned() };
    let target = original.ancestors().nth(levels_up).unwrap_or(Path::new("/")).join(path);
    // Yarn looks a package up by the shortest such path.
    let shared = here.iter().zip(&target).take_while(|(a, b)| a == b).count();
    let down: PathBuf = target.iter().skip(shared).collect();
    format!("{}{}/\"{tail}", "../".repeat(here.iter().count() - shared), down.display())
}

/// Links are copied as they are, so that one to a package of the workspace leads to the tree under test.
fn link_packages(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for item in fs::read_dir(from)?.flatten() {
        let name = item.file_name();
        let link = to.join(&name);
        match fs::read_link(item.path()) {
            Ok(target) => symlink(target, link)?,
            Err(_) if name == ".bin" || name.to_string_lossy().starts_with('@') => link_packages(&item.path(), &link)?,
            Err(_) => symlink(item.path(), link)?,
        }
    }
    Ok(())
}
