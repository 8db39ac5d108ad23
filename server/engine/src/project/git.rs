//! Reads history through the user's `git`.
//!
//! Invariant: only what runs no filter, hook, monitor or transport is called, so a repository's own config
//! cannot start a program, and nothing in the repository is written.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::{Command, Stdio};

use redgreen_core::{Bytes, Commit, FileChange, Patch, RelPath, git_object_name};
use redgreen_runners::Role;
use redgreen_sandbox::Host;

use crate::error::EngineError;
use crate::project::Project;
use crate::project::secrets::is_env_file;

/// History is looked at this far back.
const MAX_COMMITS: &str = "--max-count=1024";
/// A state that differs in more files than this is another project, for all that its tests can tell.
const MAX_FILES: usize = 3000;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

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
pub(crate) fn folder(project: &Project) -> RelPath {
    let prefix = git(project, &["rev-parse", "--show-prefix"]).unwrap_or_default();
    RelPath::new(String::from_utf8_lossy(&prefix).trim_end_matches('\n')).unwrap_or_default()
}

/// None, where there is no repository.
pub(crate) fn tracked_files(host: &Host, root: &Path) -> BTreeSet<RelPath> {
    let listing = run(host, root, &["ls-files", "-z", "--cached"], "").unwrap_or_default();
    records(&listing).filter_map(|path| RelPath::new(path).ok()).collect()
}

/// The commits of a range along first parents, the latest first.
pub(crate) fn log(project: &Project, range: &[&str]) -> Result<Vec<Revision>, EngineError> {
    let options = ["rev-list", "--first-parent", MAX_COMMITS, "--encoding=UTF-8", "--format=%H%x00%P%x00%s"];
    let listing = git(project, &[&options, range, &["--"]].concat())?;
    let revision = |line: &str| {
        let [id, parents, subject] = line.splitn(3, '\0').collect::<Vec<_>>()[..] else { return None };
        let commit = Commit { id: id.to_owned(), subject: subject.to_owned() };
        Some(Revision { commit, parents: parents.split_whitespace().map(str::to_owned).collect() })
    };
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(revision).collect())
}

pub(crate) fn file_at(project: &Project, commit: &str, file: &RelPath) -> Option<Bytes> {
    git(project, &["cat-file", "blob", &format!("{commit}:./{file}")]).ok().map(Into::into)
}

/// For each file in which `commit` differs from `head`, the change from the project's tree to `commit`, which may be none.
pub(crate) fn files_at(project: &Project, commit: &str, head: &str) -> Result<Vec<(RelPath, FileChange)>, EngineError> {
    let listing = git(project, &["diff-tree", "-r", "-z", "--raw", "--relative", "--no-renames", commit, head, "--"])?;
    let (mut files, mut objects) = (Vec::new(), String::new());
    for entry in listing.split(|&byte| byte == 0).collect::<Vec<_>>().chunks_exact(2) {
        let (about, path) = (String::from_utf8_lossy(entry[0]), str::from_utf8(entry[1]).map(RelPath::new));
        let (Ok(Ok(path)), [mode, _, object, ..]) = (path, &about.split(' ').collect::<Vec<_>>()[..]) else { continue };
        let is_file = mode.starts_with(":100");
        if (is_file || *mode == ":000000") && is_mirrored(project, &path) {
            objects.extend(is_file.then(|| format!("{object}\n")));
            files.push((path, is_file));
        }
    }
    let unreadable = || EngineError::Tool(format!("the files of commit {commit} cannot be read"));
    if files.len() > MAX_FILES {
        return Err(unreadable());
    }
    let contents = if objects.is_empty() { Vec::new() } else { fed(project, &["cat-file", "--batch"], &objects)? };
    let mut rest = &contents[..];
    let mut next = || {
        let end = rest.iter().position(|&byte| byte == b'\n')?;
        let size: usize = str::from_utf8(&rest[..end]).ok()?.rsplit(' ').next()?.parse().ok()?;
        let content = rest.get(end + 1..end + 1 + size)?.to_vec();
        rest = rest.get(end + 2 + size..)?;
        Some(content)
    };
    let mut patch = Vec::new();
    for (path, is_file) in files {
        let (now, stored) = (project.tree.read(&path), is_file.then(|| next().ok_or_else(unreadable)).transpose()?);
        if !stored.as_ref().is_some_and(|stored| stored.starts_with(LFS_POINTER)) {
            let then = stored.map(|stored| as_checked_out(stored, now.as_deref()));
            patch.push((path, FileChange::new(now, then)));
        }
    }
    Ok(patch)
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
    let run = |line: &str| {
        let [id, _, first, lines] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
        let (first, lines): (u32, u32) = (first.parse().ok()?, lines.parse().ok()?);
        (id.len() == head.len()).then(|| (id.to_owned(), first..=first + lines.saturating_sub(1)))
    };
    Ok(String::from_utf8_lossy(&listing).lines().filter_map(run).collect())
}

/// Whether the project's tree has this file, or could have it.
fn is_mirrored(project: &Project, path: &RelPath) -> bool {
    let is_known = project.mirror.has(path) || project.tree.patch.get(path).is_some();
    is_known || (project.mirror.can_write(path) && !path.under(project.mirror.root()).exists())
}

/// How the user's tree differs from a revision.
pub(crate) struct Changes {
    /// To the files that the revision has.
    pub patch: Patch,
    /// The new files that git knows of.
    pub staged: BTreeSet<RelPath>,
    pub untracked: BTreeSet<RelPath>,
}

/// The change from `revision` to the user's tree, with the new files. Those of variables, and the runner's untracked
/// settings, are part of this checkout and not of the change: the old tests need them too.
pub(crate) fn changes_since(project: &Project, revision: &str) -> Result<Patch, EngineError> {
    let Changes { mut patch, staged, mut untracked } = compare(project, revision)?;
    untracked.retain(|file| project.suite.role(file) != Role::Settings);
    for file in staged.iter().chain(&untracked).filter(|file| !is_env_file(file.name())) {
        patch.push(file.clone(), FileChange::new(None, project.tree.read(file)));
    }
    Ok(patch)
}

pub(crate) fn compare(project: &Project, revision: &str) -> Result<Changes, EngineError> {
    git(project, &["rev-parse", "--git-dir"]).map_err(|error| {
        EngineError::BadInput(format!("--since needs a git repository ({error}); use --patch instead"))
    })?;
    let commit =
        git(project, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .map_err(|_| {
                EngineError::BadInput(format!(
                    "git knows no revision `{revision}` here; give a commit, a branch or HEAD"
                ))
            })?;
    let listing = git(project, &["ls-tree", "-r", "-z", String::from_utf8_lossy(&commit).trim()])?;

    let (mut patch, mut known) = (Patch::default(), BTreeSet::new());
    for entry in records(&listing) {
        let Some((about, Ok(path))) = entry.split_once('\t').map(|(about, path)| (about, RelPath::new(path))) else {
            continue;
        };
        known.insert(path.clone());
        let now = project.tree.read(&path);
        if let ["100644" | "100755", _, object] = about.split(' ').collect::<Vec<_>>()[..]
            && is_mirrored(project, &path)
            && git_object_name(now.as_deref()) != object
        {
            let stored = git(project, &["cat-file", "blob", object])?;
            if !stored.starts_with(LFS_POINTER) {
                patch.push(path, FileChange::new(Some(as_checked_out(stored, now.as_deref())), now));
            }
        }
    }
    let is_new =
        |path: &RelPath| !known.contains(path) && (project.mirror.has(path) || project.tree.patch.get(path).is_some());
    let mut staged = tracked_files(&project.job.host, project.mirror.root());
    staged.retain(is_new);
    let listing = git(project, &["ls-files", "-z", "--others", "--exclude-standard"])?;
    let mut untracked: BTreeSet<RelPath> = records(&listing).filter_map(|path| RelPath::new(path).ok()).collect();
    untracked.extend(project.tree.patch.paths().filter(|path| !project.mirror.is_ignored(path)).cloned());
    untracked.retain(|path| is_new(path) && !staged.contains(path));
    Ok(Changes { patch, staged, untracked })
}

/// Git may store LF for a file that it checks out with CRLF.
fn as_checked_out(stored: Vec<u8>, now: Option<&[u8]>) -> Bytes {
    let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
    if now.is_some_and(has_crlf) && !has_crlf(&stored) && !stored.contains(&0) {
        return stored.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]).into();
    }
    stored.into()
}

fn records(listing: &[u8]) -> impl Iterator<Item = &str> {
    listing
        .split(|&byte| byte == 0)
        .filter_map(|record| str::from_utf8(record).ok())
        .filter(|record| !record.is_empty())
}

fn git(project: &Project, args: &[&str]) -> Result<Vec<u8>, EngineError> {
    fed(project, args, "")
}

fn fed(project: &Project, args: &[&str], input: &str) -> Result<Vec<u8>, EngineError> {
    project.job.cancel.check()?;
    run(&project.job.host, project.mirror.root(), args, input)
}

fn run(host: &Host, folder: &Path, args: &[&str], input: &str) -> Result<Vec<u8>, EngineError> {
    // Through a pipe, git's answers would have to be read while it is still being asked.
    let stdin = || -> std::io::Result<Stdio> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).map(|()| file.into())
    };
    let stdin = if input.is_empty() { Ok(Stdio::null()) } else { stdin() };
    let stdin = stdin.map_err(|error| EngineError::Tool(format!("cannot write a temporary file: {error}")))?;
    let program = host.which("git").ok_or_else(|| EngineError::Setup("git is not on PATH; install it".to_owned()))?;
    // Inside a hook, git's location variables would point at another repository.
    let env = host.env.iter().filter(|(name, _)| !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG"));
    let output = Command::new(program)
        .current_dir(folder)
        .env_clear()
        .envs(env)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
        .args(["--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
        .args(args)
        .stdin(stdin)
        .output()
        .map_err(|error| EngineError::Setup(format!("cannot start git: {error}")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(EngineError::Tool(format!(
        "git said: {}",
        redgreen_core::words::brief(&String::from_utf8_lossy(&output.stderr), 200)
    )))
}
