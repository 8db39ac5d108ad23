//! The packages that a project has locked, or that are installed for it. It reads files and starts nothing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::imports::Family;
use crate::project::Project;

/// How many archives are read to find the one that holds a Java package.
const MAX_JARS: usize = 300;

#[derive(Clone, Debug)]
pub(crate) struct Package {
    pub name: String,
    pub version: String,
    /// What code imports it as. For Java, see [`holds`].
    pub modules: Vec<String>,
    jar: Option<PathBuf>,
}

fn entries(dir: &Path) -> Vec<(String, PathBuf)> {
    let named = |path: PathBuf| (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), path);
    redgreen_sandbox::entries(dir).into_iter().map(named).collect()
}

fn read(path: &Path) -> Vec<u8> {
    redgreen_sandbox::read_plain(path, 32 << 20).unwrap_or_default()
}

/// For Python and Node.js. Those of the lock file come first.
pub(crate) fn packages(project: &Project, family: Family) -> Vec<Package> {
    let root = project.mirror.root();
    let package = |name: &str, version: &str, modules| Package {
        name: name.to_owned(),
        version: version.to_owned(),
        modules,
        jar: None,
    };
    let of_node = |name: &str, about: &Value| Some(package(name, about["version"].as_str()?, vec![name.to_owned()]));
    let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap_or_default();
    match family {
        Family::Java => Vec::new(),
        Family::Node => {
            let lock = json(&project.tree.read(&super::clean::lock_file()).unwrap_or_default());
            let locked = lock["packages"].as_object().into_iter().flatten();
            let locked = locked.filter_map(|(path, about)| of_node(path.rsplit_once("node_modules/")?.1, about));
            let scoped = |(name, dir): (String, PathBuf)| match name.starts_with('@') {
                true => entries(&dir).into_iter().map(|(own, dir)| (format!("{name}/{own}"), dir)).collect(),
                false => vec![(name, dir)],
            };
            let present = entries(&root.join("node_modules")).into_iter().flat_map(scoped);
            locked
                .chain(present.filter_map(|(name, dir)| of_node(&name, &json(&read(&dir.join("package.json"))))))
                .collect()
        }
        Family::Python => {
            let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].map(|name| project.job.host.var(name).map(PathBuf::from));
            let prefixes = [root.join(".venv"), root.join("venv")].into_iter().chain(active.into_iter().flatten());
            let sites =
                prefixes.flat_map(|prefix| entries(&prefix.join("lib"))).map(|(_, dir)| dir.join("site-packages"));
            let distribution = |(folder, dir): (String, PathBuf)| {
                let (name, version) = folder.strip_suffix(".dist-info")?.split_once('-')?;
                let record = String::from_utf8_lossy(&read(&dir.join("RECORD"))).into_owned();
                let tops = record
                    .lines()
                    .filter(|line| line.contains(".py,"))
                    .filter_map(|line| line.split(['/', '.']).next());
                let modules: std::collections::BTreeSet<&str> = tops.filter(|top| !top.is_empty()).collect();
                Some(package(&name.replace('_', "-"), version, modules.into_iter().map(str::to_owned).collect()))
            };
            sites.flat_map(|site| entries(&site)).filter_map(distribution).collect()
        }
    }
}

/// The artifacts in the user's Maven repository and Gradle cache whose group starts as `name` does, named `group:artifact`.
pub(crate) fn artifacts(project: &Project, name: &str) -> Vec<Package> {
    let host = &project.job.host;
    let given = host
        .var("MAVEN_OPTS")
        .into_iter()
        .flat_map(str::split_whitespace)
        .find_map(|it| it.strip_prefix("-Dmaven.repo.local="));
    let maven = given.map_or_else(|| host.home().join(".m2/repository"), PathBuf::from);
    let gradle = host.var("GRADLE_USER_HOME").map_or_else(|| host.home().join(".gradle"), PathBuf::from);
    let first = name.split(['.', ':']).next().unwrap_or_default();
    let mut found = Vec::new();
    for (base, is_gradle) in [(maven, false), (gradle.join("caches/modules-2/files-2.1"), true)] {
        let is_near = |top: &str| {
            strsim::osa_distance(top.split('.').next().unwrap_or_default(), first) <= 1 || name.contains(top)
        };
        let mut pending: Vec<_> =
            entries(&base).into_iter().filter(|(top, _)| is_near(top)).map(|(top, dir)| (vec![top], dir)).collect();
        while let Some((parts, path)) = pending.pop() {
            if let Some([group @ .., artifact, version]) =
                parts.get(..parts.len().saturating_sub(1 + usize::from(is_gradle)))
                && parts.last() == Some(&format!("{artifact}-{version}.jar"))
            {
                let name = format!("{}:{artifact}", group.join("."));
                found.push(Package { name, version: version.clone(), modules: Vec::new(), jar: Some(path) });
            } else if parts.len() < 12 {
                pending.extend(entries(&path).into_iter().map(|(name, path)| ([&parts[..], &[name]].concat(), path)));
            }
        }
    }
    found.sort_by_key(|package| std::cmp::Reverse(numbers(&package.version)));
    found
}

/// The newest artifact that has a class of this Java package.
pub(crate) fn holds(mut artifacts: Vec<Package>, java_package: &str) -> Option<Package> {
    let shared = |it: &Package| {
        it.name.split(['.', ':', '-']).filter(|part| java_package.split('.').any(|own| own == *part)).count()
    };
    artifacts.sort_by_key(|package| std::cmp::Reverse(shared(package)));
    // An archive's directory holds its names uncompressed.
    let class = format!(r"{}/[\w$]+\.class", regex::escape(&java_package.replace('.', "/")));
    let class = regex::bytes::Regex::new(&format!(r"(?-u)[^\w/]{class}")).ok()?;
    artifacts
        .into_iter()
        .take(MAX_JARS)
        .find(|package| package.jar.as_ref().is_some_and(|jar| class.is_match(&read(jar))))
}

pub(crate) fn numbers(version: &str) -> Vec<u64> {
    version.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}
