//! How the user's tree differs from a commit, as a patch.

use std::collections::BTreeSet;

use redgreen_core::{Bytes, FileChange, Patch, RelPath, git_object_name};
use redgreen_runners::Role;

use super::command::{git, git_with_input, paths, records};
use super::tracked_files;
use crate::error::EngineError;
use crate::project::Project;
use crate::project::secrets::is_env_file;

/// A state that differs in more files than this is another project, for all that its tests can tell.
const MAX_FILES: usize = 3000;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// For each file in which `commit` differs from `head`, the change from the project's tree to `commit`, which may be none.
pub(crate) fn files_at(project: &Project, commit: &str, head: &str) -> Result<Vec<(RelPath, FileChange)>, EngineError> {
    let files = differing_files(project, commit, head)?;
    let unreadable = || EngineError::Tool(format!("the files of commit {commit} cannot be read"));
    if files.len() > MAX_FILES {
        return Err(unreadable());
    }
    let objects: String = files.iter().filter_map(|(_, object)| object.as_ref()).map(|id| format!("{id}\n")).collect();
    let batch =
        if objects.is_empty() { Vec::new() } else { git_with_input(project, &["cat-file", "--batch"], &objects)? };
    let mut rest = &batch[..];
    let mut changes = Vec::new();
    for (path, object) in files {
        let now = project.tree.read(&path);
        let mut then = None;
        if object.is_some() {
            let stored = take_object(&mut rest).ok_or_else(unreadable)?;
            if stored.starts_with(LFS_POINTER) {
                continue;
            }
            then = Some(as_checked_out(stored, now.as_deref()));
        }
        changes.push((path, FileChange::new(now, then)));
    }
    Ok(changes)
}

/// The plain files in which two commits differ, each with its object in `commit` if it is there.
fn differing_files(project: &Project, commit: &str, head: &str) -> Result<Vec<(RelPath, Option<String>)>, EngineError> {
    let listing = git(project, &["diff-tree", "-r", "-z", "--raw", "--relative", "--no-renames", commit, head, "--"])?;
    let fields: Vec<&[u8]> = listing.split(|&byte| byte == 0).collect();
    let mut files = Vec::new();
    for entry in fields.chunks_exact(2) {
        let about = String::from_utf8_lossy(entry[0]);
        let Ok(Ok(path)) = str::from_utf8(entry[1]).map(RelPath::new) else { continue };
        let object = match about.split(' ').collect::<Vec<_>>()[..] {
            [mode, _, object, ..] if mode.starts_with(":100") => Some(object.to_owned()),
            [":000000", _, _, ..] => None,
            _ => continue,
        };
        if is_mirrored(project, &path) {
            files.push((path, object));
        }
    }
    Ok(files)
}

/// Takes one object off the front of what `cat-file --batch` has printed: a line that ends in its size, and its bytes.
fn take_object(batch: &mut &[u8]) -> Option<Vec<u8>> {
    let header_end = batch.iter().position(|&byte| byte == b'\n')?;
    let size: usize = str::from_utf8(&batch[..header_end]).ok()?.rsplit(' ').next()?.parse().ok()?;
    let start = header_end + 1;
    let content = batch.get(start..start + size)?.to_vec();
    *batch = batch.get(start + size + 1..)?;
    Some(content)
}

/// Whether the project's tree has this file, or could have it.
fn is_mirrored(project: &Project, path: &RelPath) -> bool {
    is_known(project, path) || (project.mirror.can_write(path) && !path.under(project.mirror.root()).exists())
}

fn is_known(project: &Project, path: &RelPath) -> bool {
    project.mirror.has(path) || project.tree.patch.get(path).is_some()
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
    let commit = resolve(project, revision)?;
    let listing = git(project, &["ls-tree", "-r", "-z", &commit])?;
    let mut patch = Patch::default();
    let mut committed = BTreeSet::new();
    for entry in records(&listing) {
        let Some((about, path)) = entry.split_once('\t') else { continue };
        let Ok(path) = RelPath::new(path) else { continue };
        committed.insert(path.clone());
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

    let is_new = |path: &RelPath| !committed.contains(path) && is_known(project, path);
    let staged: BTreeSet<RelPath> = tracked_files(project).iter().filter(|path| is_new(path)).cloned().collect();
    let mut untracked = paths(&git(project, &["ls-files", "-z", "--others", "--exclude-standard"])?);
    untracked.extend(project.tree.patch.paths().filter(|path| !project.mirror.is_ignored(path)).cloned());
    untracked.retain(|path| is_new(path) && !staged.contains(path));
    Ok(Changes { patch, staged, untracked })
}

/// The id of the commit that the user has named.
fn resolve(project: &Project, revision: &str) -> Result<String, EngineError> {
    if let Err(error) = git(project, &["rev-parse", "--git-dir"]) {
        return Err(EngineError::BadInput(format!("--since needs a git repository ({error}); use --patch instead")));
    }
    let name = format!("{revision}^{{commit}}");
    let Ok(id) = git(project, &["rev-parse", "--verify", "--quiet", "--end-of-options", &name]) else {
        let remedy = "give a commit, a branch or HEAD";
        return Err(EngineError::BadInput(format!("git knows no revision `{revision}` here; {remedy}")));
    };
    Ok(String::from_utf8_lossy(&id).trim().to_owned())
}

/// Git may store LF for a file that it checks out with CRLF.
fn as_checked_out(stored: Vec<u8>, now: Option<&[u8]>) -> Bytes {
    let has_crlf = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"\r\n");
    if now.is_some_and(has_crlf) && !has_crlf(&stored) && !stored.contains(&0) {
        return stored.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]).into();
    }
    stored.into()
}
