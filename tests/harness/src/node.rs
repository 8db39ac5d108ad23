//! JavaScript projects, with the versions of Node.js and the runners that `scripts/setup` has installed.
//!
//! REDGREEN_TEST_NODE, REDGREEN_TEST_JEST, REDGREEN_TEST_VITEST and REDGREEN_TEST_MOCHA pick other major versions.

use std::fs;
use std::os::unix::fs::symlink;

use crate::{Project, tool};

fn version(name: &str, default: &str) -> String {
    std::env::var(format!("REDGREEN_TEST_{name}")).unwrap_or_else(|_| default.to_owned())
}

/// A copy of a folder below `fixtures/node`, with the runner that its name starts with.
pub fn project(fixture: &str) -> Project {
    equip(Project::fixture(&format!("node/{fixture}")), fixture.split('_').next().unwrap())
}

/// Puts Node.js and the package managers on PATH, and links in `jest`, `vitest`, `mocha` or `typescript`; `node` needs nothing.
pub fn equip(project: Project, kit: &str) -> Project {
    let kit = match kit {
        "node" => None,
        "jest" => Some(format!("jest{}", version("JEST", "30"))),
        "vitest" => Some(format!("vitest{}", version("VITEST", "4"))),
        "mocha" => Some(format!("mocha{}", version("MOCHA", "11"))),
        other => Some(other.to_owned()),
    };
    if let Some(kit) = kit {
        let modules = project.root.join("node_modules");
        fs::create_dir_all(&modules).unwrap();
        for item in fs::read_dir(tool(&format!("js-{kit}/node_modules"))).unwrap().map(Result::unwrap) {
            if item.path().is_dir() && !modules.join(item.file_name()).exists() {
                symlink(item.path(), modules.join(item.file_name())).unwrap();
            }
        }
    }
    let programs = [tool(&format!("node{}/bin", version("NODE", "20"))), tool("js-managers/node_modules/.bin")];
    let path = std::env::join_paths(programs.into_iter().chain(std::env::split_paths(&project.env["PATH"]))).unwrap();
    project.with("PATH", path)
}
