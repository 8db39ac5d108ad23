//! Other repositories: a project that is given by its URL, and a patch that is pushed as a new branch.
//!
//! Invariant: a clone, its dependencies, its mirror and its layers lie in one private folder, and go with it.

mod branch;
mod dependencies;
mod destination;
mod git;
mod url;

use redgreen_core::Stage;
use redgreen_sandbox::CloneDir;
use tracing::info;

pub use self::branch::Checkout;
use self::git::Git;
pub use self::git::Login;
pub use self::url::GitUrl;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

/// Enough history to find a recent breaking change, and not all of a large project's.
const DEPTH: &str = "--depth=300";

/// Dropping it removes the clone.
pub struct Cloned {
    _dir: CloneDir,
    pub warnings: Vec<String>,
}

impl Cloned {
    /// Clones `url` and turns `job` to the clone. Whether the network may be used is the caller's to check.
    pub fn open(url: &GitUrl, login: Option<&Login>, job: &mut Job) -> Result<Cloned, EngineError> {
        job.events.stage(Stage::Fetch);
        info!(name = url.name(), "cloning");
        let dir = CloneDir::new(&cache_dir(&job.host))?;
        // The folder keeps the repository's name, from which some tools take the project's.
        let root = dir.path().join("tree").join(url.name());
        let branch = url.branch().map(|branch| format!("--branch={branch}"));
        let target = root.to_string_lossy();
        let mut args = vec!["clone", "--quiet", "--template=", "--origin=origin", "--no-recurse-submodules", DEPTH];
        args.extend(branch.as_deref());
        args.extend(["--", url.address(), &target]);
        let git = |dir| Git::new(&job.host, dir, &job.cancel);
        git(dir.path()).logged_in(login).line(&args).map_err(|error| match error {
            EngineError::Tool(said) => EngineError::BadInput(format!(
                "cannot clone {url} ({said}); check the address, and that `git clone` needs no question answered for it"
            )),
            other => other,
        })?;
        // The tests can read the clone's settings.
        git(&root).line(&["config", "remote.origin.url", &url.public_address()])?;

        job.host.env.insert("XDG_CACHE_HOME".to_owned(), dir.path().join("cache").to_string_lossy().into_owned());
        job.root = root;
        job.origin.project = url.to_string();
        dependencies::install(job)?;
        let mut warnings = Vec::new();
        if job.root.join(".gitmodules").exists() {
            warnings.push("The repository's submodules were not cloned.".to_owned());
        }
        Ok(Cloned { _dir: dir, warnings })
    }
}
