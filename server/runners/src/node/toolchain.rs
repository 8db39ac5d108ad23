//! Finds the Node.js that the user's shell would run in a project's folder, without starting a version manager.

use std::path::{Path, PathBuf};

use redgreen_sandbox::{Host, entries, read_text};

use crate::error::RunnerError;

const OLDEST: u32 = 20;

pub(super) struct Toolchain {
    pub node: PathBuf,
    pub reason: String,
}

impl Toolchain {
    /// The installation as a whole, with its libraries and npm.
    pub fn prefix(&self) -> &Path {
        self.node.ancestors().nth(2).unwrap_or(&self.node)
    }
}

fn numbers(version: &str) -> Vec<u32> {
    version.trim().trim_start_matches('v').split('.').map_while(|part| part.parse().ok()).collect()
}

/// What version managers have installed, oldest first.
fn installed(host: &Host) -> Vec<(Vec<u32>, PathBuf)> {
    let data = host.xdg("XDG_DATA_HOME", ".local/share");
    let home = |variable: &str, default: PathBuf| host.var(variable).map_or(default, PathBuf::from);
    let places = [
        (home("NVM_DIR", host.home().join(".nvm")).join("versions/node"), "bin/node"),
        (home("FNM_DIR", data.join("fnm")).join("node-versions"), "installation/bin/node"),
        (home("VOLTA_HOME", host.home().join(".volta")).join("tools/image/node"), "bin/node"),
        (home("ASDF_DATA_DIR", host.home().join(".asdf")).join("installs/nodejs"), "bin/node"),
        (home("MISE_DATA_DIR", data.join("mise")).join("installs/node"), "bin/node"),
    ];
    let mut found = Vec::new();
    for (place, program) in places {
        for dir in entries(&place) {
            let version = numbers(&dir.file_name().unwrap_or_default().to_string_lossy());
            let node = dir.join(program);
            if !version.is_empty() && node.is_file() {
                found.push((version, node));
            }
        }
    }
    found.sort();
    found
}

/// The version that the nearest file asks for, and that file's name.
fn pinned(folder: &Path) -> Option<(Vec<u32>, &'static str)> {
    let read = |dir: &Path, name: &'static str| {
        let text = read_text(&dir.join(name));
        let version = match name {
            "package.json" => {
                numbers(serde_json::from_str::<serde_json::Value>(&text).ok()?["volta"]["node"].as_str()?)
            }
            ".tool-versions" => numbers(text.lines().find(|line| line.starts_with("node"))?.split_whitespace().nth(1)?),
            _ => numbers(&text),
        };
        if version.is_empty() { None } else { Some((version, name)) }
    };
    let names = [".nvmrc", ".node-version", ".tool-versions", "package.json"];
    folder.ancestors().find_map(|dir| names.into_iter().find_map(|name| read(dir, name)))
}

pub(super) fn find(host: &Host, folder: &Path) -> Result<Toolchain, RunnerError> {
    let installed = installed(host);
    let newest =
        |wanted: &[u32]| installed.iter().rfind(|(version, _)| version[0] >= OLDEST && version.starts_with(wanted));
    let asked = pinned(folder).and_then(|(wanted, file)| Some((newest(&wanted)?.1.clone(), format!("as {file} asks"))));
    // A shim needs its manager and the home folder, which a sandbox hides.
    let on_path = || {
        let node = host.which("node").filter(|node| !node.parent().is_some_and(|dir| dir.ends_with("shims")))?;
        let real = node.canonicalize().ok().filter(|real| !real.ends_with("volta-shim"))?;
        Some((real, "the first on PATH".to_owned()))
    };
    let by_default = || {
        let alias = host.var("NVM_DIR").map_or(host.home().join(".nvm"), PathBuf::from).join("alias/default");
        let default = newest(&numbers(&read_text(&alias))).or(newest(&[]))?;
        Some((default.1.clone(), "a version manager's".to_owned()))
    };
    let missing = || RunnerError::Setup(format!("`node` is not on PATH; install Node.js {OLDEST} or later"));
    let (node, why) = asked.or_else(on_path).or_else(by_default).ok_or_else(missing)?;
    Ok(Toolchain { reason: format!("{}, {why}", node.display()), node })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn node_is_the_pinned_one_else_the_shells() {
        let nvm = |version: &str| format!(".nvm/versions/node/v{version}/bin/node");
        let fnm = ".local/share/fnm/node-versions/v24.1.0/installation/bin/node";
        let volta = ".volta/tools/image/node/21.0.0/bin/node";
        for (file, text, path, want) in [
            ("README", "", "system", "system/node"),
            ("app/.nvmrc", "v22\n", "system", &nvm("22.10.0")),
            ("app/.nvmrc", "\u{feff}v22\r\n", "system", &nvm("22.10.0")),
            ("app/.nvmrc", "23", "system", "system/node"),
            (".node-version", "24.1.0", "system", fnm),
            ("app/package.json", r#"{"volta": {"node": "21.0.0"}}"#, "system", volta),
            (".nvm/alias/default", "22.9", "none", &nvm("22.9.0")),
            ("README", "", "shims", fnm),
        ] {
            let dir = tempfile::tempdir().unwrap();
            let home = dir.path().canonicalize().unwrap();
            let programs = [&nvm("22.9.0"), &nvm("22.10.0"), fnm, volta, "system/node", "shims/node"];
            for (name, text) in programs.map(|program| (program, "")).into_iter().chain([(file, text)]) {
                std::fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
                std::fs::write(home.join(name), text).unwrap();
                std::fs::set_permissions(home.join(name), std::fs::Permissions::from_mode(0o755)).unwrap();
            }
            let env = [("HOME", home.clone()), ("PATH", home.join(path))];
            let host = Host { env: env.map(|(name, value)| (name.to_owned(), value.display().to_string())).into() };
            assert_eq!(find(&host, &home.join("app")).unwrap().node, home.join(want), "{file} {text}");
        }
    }
}
