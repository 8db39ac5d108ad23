//! Finds the installation of a build tool that a project means.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use redgreen_core::RelPath;
use redgreen_core::words::shell_line;
use redgreen_sandbox::Paths;

use crate::error::RunnerError;
use crate::runner::Context;

pub struct Program {
    name: &'static str,
    /// `None` if only the project's wrapper can fetch it.
    pub path: Option<PathBuf>,
    /// What the wrapper names, such as `gradle-9.3.1`.
    release: String,
    /// As typed in a terminal.
    typed: String,
    pub args: Vec<String>,
    pub reason: String,
}

impl Program {
    /// Prefers the release that the project's wrapper has unpacked below `wrapped`. The wrapper itself writes there,
    /// so it runs only to fetch.
    pub fn find(
        context: &Context,
        dir: &RelPath,
        name: &'static str,
        properties: &str,
        wrapped: &Path,
    ) -> Result<Program, String> {
        let text = dir.join(properties).ok().and_then(|file| context.text(&file)).unwrap_or_default();
        let url = text.lines().find_map(|line| line.trim().strip_prefix("distributionUrl"));
        let release = url.and_then(|url| url.rsplit('/').next()).map(|file| {
            file.trim().trim_end_matches(".zip").trim_end_matches("-bin").trim_end_matches("-all").to_owned()
        });
        let command = if dir.is_root() { context.settings.command.as_deref() } else { None };
        let given = command.map(|command| command[0].as_str()).filter(|program| !program.ends_with('w'));
        let args = command.map_or_else(|| vec!["test".to_owned()], |command| command[1..].to_vec());
        let wrapper = format!("./{name}w");
        let release = if given.is_none() { release } else { None };
        let installed = match given {
            Some(program) if program.contains('/') => Some(context.mirror.root().join(program)),
            _ => context.host.which(name),
        };
        let unpacked = release.as_ref().and_then(|release| unpacked(wrapped, release, name));
        let (path, typed, reason) = match (unpacked, installed, &release) {
            (Some(path), _, Some(release)) => (Some(path), wrapper, format!("{release}, which {name}w names")),
            (_, Some(path), Some(release)) => {
                let reason = format!("{} from PATH, as {name}w has not downloaded {release}", path.display());
                (Some(path), name.to_owned(), reason)
            }
            (_, Some(path), None) => (Some(path.clone()), given.unwrap_or(name).to_owned(), path.display().to_string()),
            (_, None, Some(release)) => (None, wrapper, format!("{release}, which {name}w names")),
            (_, None, None) => return Err(format!("`{name}` is not on PATH, and the project has no {name}w")),
        };
        let path = path.map(|path| path.canonicalize().unwrap_or(path));
        Ok(Program { name, path, release: release.unwrap_or_default(), typed, args, reason })
    }

    /// What starts it in a layer. `fetched` is where its wrapper unpacks it for redgreen.
    pub fn words(&self, paths: &Paths, fetched: &Path, fetching: bool) -> Result<Vec<OsString>, RunnerError> {
        let missing = || self.missing(format!("{}w has not downloaded {}", self.name, self.release));
        let program = match &self.path {
            Some(path) => vec![paths.inside(path).into()],
            None if fetching => vec!["/bin/sh".into(), self.typed.clone().into()],
            None => vec![unpacked(fetched, &self.release, self.name).ok_or_else(missing)?.into()],
        };
        Ok(program.into_iter().chain(self.args.iter().map(OsString::from)).collect())
    }

    pub fn command(&self) -> String {
        shell_line([&self.typed].into_iter().chain(&self.args))
    }

    pub fn missing(&self, what: String) -> RunnerError {
        RunnerError::MissingDependencies { what, command: self.command() }
    }
}

/// Wrappers unpack into `dists/RELEASE[-bin]/HASH[/RELEASE]`.
fn unpacked(wrapped: &Path, release: &str, name: &str) -> Option<PathBuf> {
    let folders = ["", "-bin", "-all"].map(|kind| wrapped.join(format!("wrapper/dists/{release}{kind}")));
    let hashes = folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|item| item.path());
    hashes
        .flat_map(|hash| [hash.join(release), hash])
        .map(|home| home.join("bin").join(name))
        .find(|path| path.is_file())
}
