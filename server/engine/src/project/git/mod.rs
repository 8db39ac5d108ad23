//! Reads history through the user's `git`.
//!
//! Invariant: only what runs no filter, hook, monitor or transport is called, so a repository's own config
//! cannot start a program, and nothing in the repository is written.

mod changes;
mod command;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::OnceLock;

use redgreen_core::{Bytes, Commit, RelPath};
use redgreen_sandbox::Host;

pub(crate) use self::changes::{Changes, changes_since, compare, files_at};
use self::command::{git, paths, run};
use crate::error::EngineError;
use crate::project::Project;

/// History is looked at this far back.
const MAX_COMMITS: &str = "--max-count=1024";

/// The answers that several stages of one job need, so that git is asked once. It ends with its job.
#[derive(Default)]
pub(crate) struct GitCache {
    tracked_files: OnceLock<BTreeSet<RelPath>>,
    folder: OnceLock<RelPath>,
}

impl GitCache {
    /// Empty where there is no repository. `root` is the job's.
    pub fn tracked_files(&self, host: &Host, root: &Path) -> &BTreeSet<RelPath> {
        self.tracked_files.get_or_init(|| {
            let listing = run(host, root, &["ls-files", "-z", "--cached"], "").unwrap_or_default();
            paths(&listing)
        })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Revision {
    pub commit: Commit,
    pub parents: Vec<String>,
}

pub(crate) fn head(project: &Project) -> Option<String> {
    let id = git(project, &["rev-parse", "--verify", "--quiet", "HEAD"]).ok()?;
    Some(String::from_utf8_lossy(&id).trim().to_owned())
}

pub(crate) fn is_shallow(project: &Project) -> bool {
    git(project, &["rev-parse", "--is-shallow-repository"]).is_ok_and(|answer| answer.starts_with(b"true"))
}

/// The project's place in its repository. It is the root where there is no repository.
pub(crate) fn folder<'p>(project: &'p Project) -> &'p RelPath {
    project.git.folder.get_or_init(|| {
        let prefix = git(project, &["rev-parse", "--show-prefix"]).unwrap_or_default();
        RelPath::new(String::from_utf8_lossy(&prefix).trim_end_matches('\n')).unwrap_or_default()
    })
}

pub(crate) fn tracked_files<'p>(project: &'p Project) -> &'p BTreeSet<RelPath> {
    project.git.tracked_files(&project.job.host, project.mirror.root())
}

/// The commits of a range along first parents, the latest first.
pub(crate) fn log(project: &Project, range: &[&str]) -> Result<Vec<Revision>, EngineError> {
    let options = ["rev-list", "--first-parent", MAX_COMMITS, "--encoding=UTF-8", "--format=%H%x00%P%x00%s"];
    let listing = git(project, &[&options, range, &["--"]].concat())?;
    let mut revisions = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        let [id, parents, subject] = line.splitn(3, '\0').collect::<Vec<_>>()[..] else { continue };
        let commit = Commit { id: id.to_owned(), subject: subject.to_owned() };
        revisions.push(Revision { commit, parents: parents.split_whitespace().map(str::to_owned).collect() });
    }
    Ok(revisions)
}

pub(crate) fn file_at(project: &Project, commit: &str, file: &RelPath) -> Option<Bytes> {
    git(project, &["cat-file", "blob", &format!("{commit}:./{file}")]).ok().map(Into::into)
}

/// The commit that last changed each run of a file's lines at `head`, looking no further back than `oldest`.
pub(crate) fn blame(
    project: &Project,
    file: &RelPath,
    oldest: &str,
    head: &str,
) -> Result<Vec<(String, RangeInclusive<u32>)>, EngineError> {
    let range = format!("{oldest}..{head}");
    let listing =
        git(project, &["blame", "--incremental", "--first-parent", "--no-textconv", &range, "--", file.as_str()])?;
    let mut runs = Vec::new();
    for line in String::from_utf8_lossy(&listing).lines() {
        if let [id, _, first, lines] = line.split(' ').collect::<Vec<_>>()[..]
            && id.len() == head.len()
            && let Ok(first) = first.parse::<u32>()
            && let Ok(lines) = lines.parse::<u32>()
        {
            runs.push((id.to_owned(), first..=first + lines.saturating_sub(1)));
        }
    }
    Ok(runs)
}
