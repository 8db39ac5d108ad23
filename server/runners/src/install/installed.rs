//! The packages that a project has locked, or that are installed for it. It reads files and starts nothing.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use redgreen_core::{Bytes, RelPath};
use redgreen_sandbox::{Host, entries, read_plain};
use redgreen_syntax::Ecosystem;
use serde_json::Value;

use super::npm;

/// How many archives are read to find the one that holds a Java package.
const MAX_JARS: usize = 300;
const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_REPOSITORY_DEPTH: usize = 12;

#[derive(Clone, Debug)]
pub struct InstalledPackage {
    pub name: String,
    pub version: String,
    /// What code imports it as. Empty for a jar, which would have to be read.
    pub modules: Vec<String>,
    jar: Option<PathBuf>,
}

pub struct InstalledPackages {
    ecosystem: Ecosystem,
    pub all: Vec<InstalledPackage>,
}

impl InstalledPackages {
    /// The packages of the project at `root`, whose files `read` gives. Those of its lock file come first.
    ///
    /// Java has none, as its projects share one repository: see [`InstalledPackages::near`].
    pub fn of_project(
        ecosystem: Ecosystem,
        root: &Path,
        host: &Host,
        read: impl Fn(&RelPath) -> Option<Bytes>,
    ) -> InstalledPackages {
        let all = match ecosystem {
            Ecosystem::Python => python_distributions(root, host),
            Ecosystem::Node => {
                let lock = read(&super::Locker::Npm.file());
                node_packages(root, &lock.unwrap_or_default())
            }
            Ecosystem::Java => Vec::new(),
        };
        InstalledPackages { ecosystem, all }
    }

    /// The project's packages, and those of a shared repository that `name` may mean.
    pub fn near(
        name: &str,
        ecosystem: Ecosystem,
        root: &Path,
        host: &Host,
        read: impl Fn(&RelPath) -> Option<Bytes>,
    ) -> InstalledPackages {
        match ecosystem {
            Ecosystem::Java => InstalledPackages { ecosystem, all: java_artifacts(host, name) },
            Ecosystem::Python | Ecosystem::Node => InstalledPackages::of_project(ecosystem, root, host, read),
        }
    }

    /// The package that code gets this module from.
    pub fn provider(&self, module: &str) -> Option<&InstalledPackage> {
        match self.ecosystem {
            Ecosystem::Java => self.jar_holding(module),
            Ecosystem::Python | Ecosystem::Node => {
                self.all.iter().find(|it| it.modules.iter().any(|own| own == module))
            }
        }
    }

    /// The newest artifact that has a class of this Java package. Those that are named like it are read first.
    fn jar_holding(&self, java_package: &str) -> Option<&InstalledPackage> {
        let shared_words = |artifact: &InstalledPackage| {
            artifact.name.split(['.', ':', '-']).filter(|part| java_package.split('.').any(|own| own == *part)).count()
        };
        let mut artifacts: Vec<&InstalledPackage> = self.all.iter().collect();
        artifacts.sort_by_key(|artifact| Reverse(shared_words(artifact)));
        artifacts.truncate(MAX_JARS);
        // An archive's directory holds its names uncompressed.
        let folder = regex::escape(&java_package.replace('.', "/"));
        let class = regex::bytes::Regex::new(&format!(r"(?-u)[^\w/]{folder}/[\w$]+\.class")).ok()?;
        artifacts.into_iter().find(|artifact| artifact.jar.as_ref().is_some_and(|jar| class.is_match(&read_file(jar))))
    }
}

/// The numbers in a version or a range, by which versions are compared.
pub fn version_numbers(version: &str) -> Vec<u64> {
    version.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn read_file(path: &Path) -> Vec<u8> {
    read_plain(path, MAX_FILE_BYTES).unwrap_or_default()
}

fn node_packages(root: &Path, lock: &[u8]) -> Vec<InstalledPackage> {
    let mut folders = Vec::new();
    for dir in entries(&root.join("node_modules")) {
        let name = name_of(&dir);
        if name.starts_with('@') {
            folders.extend(entries(&dir).into_iter().map(|dir| (format!("{name}/{}", name_of(&dir)), dir)));
        } else {
            folders.push((name, dir));
        }
    }
    let mut versions = npm::locked_packages(lock);
    for (name, dir) in folders {
        let manifest: Value = serde_json::from_slice(&read_file(&dir.join("package.json"))).unwrap_or_default();
        if let Some(version) = manifest["version"].as_str() {
            versions.push((name, version.to_owned()));
        }
    }
    let mut packages = Vec::new();
    for (name, version) in versions {
        packages.push(InstalledPackage { modules: vec![name.clone()], name, version, jar: None });
    }
    packages
}

fn python_distributions(root: &Path, host: &Host) -> Vec<InstalledPackage> {
    let mut prefixes = vec![root.join(".venv"), root.join("venv")];
    prefixes.extend(["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(|name| host.var(name)).map(PathBuf::from));
    let mut distributions = Vec::new();
    for library in prefixes.iter().flat_map(|prefix| entries(&prefix.join("lib"))) {
        distributions.extend(entries(&library.join("site-packages")).iter().filter_map(|dir| distribution(dir)));
    }
    distributions
}

/// The package that a `.dist-info` folder describes.
fn distribution(dir: &Path) -> Option<InstalledPackage> {
    let folder = name_of(dir);
    let (name, version) = folder.strip_suffix(".dist-info")?.split_once('-')?;
    let record = String::from_utf8_lossy(&read_file(&dir.join("RECORD"))).into_owned();
    let sources = record.lines().filter(|line| line.contains(".py,"));
    let modules: BTreeSet<&str> = sources.filter_map(|line| line.split(['/', '.']).next()).collect();
    let modules = modules.into_iter().filter(|module| !module.is_empty()).map(str::to_owned).collect();
    Some(InstalledPackage { name: name.replace('_', "-"), version: version.to_owned(), modules, jar: None })
}

/// The artifacts in the user's Maven repository and Gradle cache whose group starts as `name` does, the newest first.
fn java_artifacts(host: &Host, name: &str) -> Vec<InstalledPackage> {
    let mut options = host.var("MAVEN_OPTS").unwrap_or_default().split_whitespace();
    let given = options.find_map(|option| option.strip_prefix("-Dmaven.repo.local="));
    let maven = given.map_or_else(|| host.home().join(".m2/repository"), PathBuf::from);
    let gradle = host.var("GRADLE_USER_HOME").map_or_else(|| host.home().join(".gradle"), PathBuf::from);
    let mut artifacts = jars_in(&maven, 1, name);
    // Gradle has a folder for each file, named by its hash.
    artifacts.extend(jars_in(&gradle.join("caches/modules-2/files-2.1"), 2, name));
    artifacts.sort_by_key(|artifact| Reverse(version_numbers(&artifact.version)));
    artifacts
}

/// The jars that lie `depth` levels below `GROUP/ARTIFACT/VERSION` in a repository, each named `group:artifact`.
fn jars_in(repository: &Path, depth: usize, name: &str) -> Vec<InstalledPackage> {
    let first_word = name.split(['.', ':']).next().unwrap_or_default();
    let mut pending = Vec::new();
    for dir in entries(repository) {
        let top = name_of(&dir);
        if strsim::osa_distance(top.split('.').next().unwrap_or_default(), first_word) <= 1 || name.contains(&top) {
            pending.push((vec![top], dir));
        }
    }
    let mut jars = Vec::new();
    while let Some((parts, path)) = pending.pop() {
        if let [group @ .., artifact, version] = &parts[..parts.len().saturating_sub(depth)]
            && parts.last() == Some(&format!("{artifact}-{version}.jar"))
        {
            let name = format!("{}:{artifact}", group.join("."));
            jars.push(InstalledPackage { name, version: version.clone(), modules: Vec::new(), jar: Some(path) });
        } else if parts.len() < MAX_REPOSITORY_DEPTH {
            for inner in entries(&path) {
                pending.push(([&parts[..], &[name_of(&inner)]].concat(), inner));
            }
        }
    }
    jars
}
