//! Pushes a patch as one commit on a new branch.
//!
//! Invariants: the commit is made in a repository of redgreen's own, which borrows the user's objects, so their index,
//! refs, hooks and repository settings play no part. No branch that exists is ever moved, and no commit of the user's
//! is pushed.

use std::fs;
use std::path::Path;

use redgreen_core::words::list;
use redgreen_core::{Patch, RelPath};
use redgreen_sandbox::CloneDir;
use tracing::info;

use super::destination::{Destination, public};
use super::{Git, Login};
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

/// The settings that decide whether a file differs from its commit.
const COMPARING: [&str; 4] = ["core.autocrlf", "core.eol", "core.filemode", "core.symlinks"];
/// Git is given this for the destination's address. It rewrites an address only once, so the user's rules for that are
/// not applied a second time.
const ALIAS: &str = "redgreen-destination:";

/// The commit that a job's files are those of.
pub struct Checkout {
    git: Git,
    /// The project's folder within the repository, with a closing slash unless it is empty.
    prefix: String,
    destination: Destination,
    branch: Option<String>,
    untracked: Vec<String>,
    pub commit: String,
    _dir: CloneDir,
}

impl Checkout {
    /// Uses no network. It refuses changed files, since a proof of them would not hold for the commit.
    /// `is_hosted` says whether a pull request can be opened for the repository at an address.
    pub fn open(job: &Job, login: Option<&Login>, is_hosted: &dyn Fn(&str) -> bool) -> Result<Checkout, EngineError> {
        let theirs = Git::new(&job.host, &job.canonical_root()?, &job.cancel);
        let asked =
            ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--show-prefix", "HEAD"];
        let about = theirs.line(&asked).map_err(|error| match error {
            EngineError::Tool(said) => {
                EngineError::BadInput(format!("a pull request needs a git repository with a commit ({said})"))
            }
            other => other,
        })?;
        let [top, common, prefix, commit] = about.split('\n').collect::<Vec<_>>()[..] else {
            return Err(EngineError::Setup("a pull request needs git 2.31 or later; upgrade it".to_owned()));
        };
        let branch = theirs.line(&["symbolic-ref", "--short", "HEAD"]).ok();
        let destination = Destination::find(&theirs, branch.as_deref(), is_hosted)?;

        let dir = CloneDir::new(&cache_dir(&job.host))?;
        let own = dir.path().join("git");
        let format = if commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        let init = ["init", "--quiet", "--bare", "--template=", format, "git"];
        Git::new(&job.host, dir.path(), &job.cancel).line(&init)?;
        borrow_objects(&own, Path::new(common)).map_err(|error| {
            EngineError::Tool(format!("cannot write in {} ({error}); free some space", own.display()))
        })?;
        let git = Git::new(&job.host, Path::new(top), &job.cancel)
            .logged_in(login)
            .setting(&format!("url.{}.insteadOf", destination.address), ALIAS)
            .with("GIT_DIR", &own.to_string_lossy())
            .with("GIT_WORK_TREE", top)
            .with("GIT_LITERAL_PATHSPECS", "1");
        for key in COMPARING {
            if let Some(value) = theirs.config(key) {
                git.line(&["config", "--", key, &value])?;
            }
        }
        let git = with_identity(git, &theirs, job);
        git.line(&["update-ref", "--no-deref", "HEAD", commit])?;
        git.line(&["read-tree", commit])?;
        let untracked = require_clean(&git, prefix)?;
        Ok(Checkout {
            git,
            prefix: prefix.to_owned(),
            destination,
            branch,
            untracked,
            commit: commit.to_owned(),
            _dir: dir,
        })
    }

    /// The address of the repository that is pushed to, without any login.
    pub fn repository(&self) -> &str {
        &self.destination.repository
    }

    /// The project's files that the tests saw and that the commit lacks.
    pub fn untracked(&self) -> &[String] {
        &self.untracked
    }

    /// The remote's branch that holds the commit: the current one, or else one that ends in it.
    pub fn base(&self) -> Result<Option<String>, EngineError> {
        let heads = self.heads()?;
        if let Some((name, tip)) = heads.iter().find(|(name, _)| Some(name) == self.branch.as_ref()) {
            if *tip != self.commit {
                self.fetch(name)?;
            }
            if self.git.line(&["merge-base", "--is-ancestor", &self.commit, tip]).is_ok() {
                return Ok(Some(name.clone()));
            }
        }
        Ok(heads.into_iter().find(|(_, tip)| *tip == self.commit).map(|(name, _)| name))
    }

    /// Creates `branch`. It is no error if an earlier run has pushed the same files there.
    pub fn push(&self, branch: &str, message: &str, patch: &Patch) -> Result<(), EngineError> {
        let tree = self.tree_with(patch)?;
        if self.heads()?.iter().any(|(name, _)| name == branch) {
            self.fetch(branch)?;
            let found = self.git.line(&["log", "-1", "--no-show-signature", "--format=%T %P", "FETCH_HEAD", "--"])?;
            if found != format!("{tree} {}", self.commit) {
                return Err(EngineError::Setup(format!(
                    "the branch {branch} exists with other content, and redgreen never overwrites one; rename or delete it"
                )));
            }
            info!(branch, "the branch holds the patch already");
            return Ok(());
        }
        let commit = self.git.run(&["commit-tree", "-p", &self.commit, &tree], message.as_bytes())?;
        // A lease on the empty value holds only while the branch does not exist.
        let lease = format!("--force-with-lease=refs/heads/{branch}:");
        let spec = format!("{}:refs/heads/{branch}", commit.trim());
        let args = ["push", "--quiet", "--no-follow-tags", "--no-recurse-submodules", &lease, "--", ALIAS, &spec];
        self.on_remote("push to", &args)?;
        info!(branch, "pushed the patch");
        Ok(())
    }

    fn tree_with(&self, patch: &Patch) -> Result<String, EngineError> {
        for (file, change) in patch.files() {
            let path = self.path(file);
            let Some(content) = &change.after else {
                self.git.line(&["update-index", "--force-remove", "--", &path])?;
                continue;
            };
            let was_executable = self.git.line(&["ls-files", "--stage", "--", &path])?.starts_with("100755");
            let mode = if change.executable.unwrap_or(was_executable) { "100755" } else { "100644" };
            let blob = self.git.run(&["hash-object", "-w", "--stdin", &format!("--path={path}")], content)?;
            self.git.line(&["update-index", "--add", "--cacheinfo", &format!("{mode},{},{path}", blob.trim())])?;
        }
        self.git.line(&["write-tree"])
    }

    fn path(&self, file: &RelPath) -> String {
        format!("{}{file}", self.prefix)
    }

    fn heads(&self) -> Result<Vec<(String, String)>, EngineError> {
        let listing = self.on_remote("read", &["ls-remote", "--heads", "--", ALIAS])?;
        let heads = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        Ok(heads.map(|(tip, name)| (name.to_owned(), tip.to_owned())).collect())
    }

    fn fetch(&self, branch: &str) -> Result<(), EngineError> {
        let name = format!("refs/heads/{branch}");
        let args = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", ALIAS, &name];
        self.on_remote("read", &args)?;
        Ok(())
    }

    /// Runs a command that reaches the destination. `verb` says what failed, if git refuses.
    fn on_remote(&self, verb: &str, args: &[&str]) -> Result<String, EngineError> {
        let remedy =
            "check that GITHUB_TOKEN has `contents: write` there, or that your SSH key needs no passphrase typed";
        self.git.line(args).map_err(|error| match error {
            EngineError::Tool(said) => {
                EngineError::Setup(format!("cannot {verb} {} ({said}); {remedy}", public(&self.destination.address)))
            }
            other => other,
        })
    }
}

/// Makes the user the author and the committer, unless the environment names another.
fn with_identity(mut git: Git, theirs: &Git, job: &Job) -> Git {
    for (part, key, default) in [("NAME", "user.name", "redgreen"), ("EMAIL", "user.email", "redgreen@localhost")] {
        let value = theirs.config(key).unwrap_or_else(|| default.to_owned());
        for role in ["AUTHOR", "COMMITTER"] {
            let name = format!("GIT_{role}_{part}");
            git = git.with(&name, job.host.var(&name).unwrap_or(&value));
        }
    }
    git
}

/// Fails if a tracked file is changed. Returns the untracked files below `prefix`.
fn require_clean(git: &Git, prefix: &str) -> Result<Vec<String>, EngineError> {
    let status = git.line(&["status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=all"])?;
    let mut changed = Vec::new();
    let mut untracked = Vec::new();
    for (state, file) in status.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
        if state != "?? " {
            changed.push(file);
        } else if let Some(file) = file.strip_prefix(prefix) {
            untracked.push(file.to_owned());
        }
    }
    if !changed.is_empty() {
        return Err(EngineError::BadInput(format!(
            "a pull request would lack your changes to {}, so its proof would not hold; commit and push them first",
            list(changed)
        )));
    }
    Ok(untracked)
}

fn borrow_objects(own: &Path, theirs: &Path) -> std::io::Result<()> {
    fs::write(own.join("objects/info/alternates"), format!("{}\n", theirs.join("objects").display()))?;
    fs::create_dir_all(own.join("info"))?;
    for name in ["shallow", "info/exclude"] {
        if theirs.join(name).is_file() {
            fs::copy(theirs.join(name), own.join(name))?;
        }
    }
    Ok(())
}
