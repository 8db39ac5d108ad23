//! Reads a unified diff, and applies it to a project's files to make a [`Patch`].

use diffy::binary::BinaryPatch;
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};

use super::git_binary::unpacks;
use crate::patch::{Bytes, FileChange, Patch};
use crate::path::{PathError, RelPath};
use crate::text::SourceText;

/// The largest diff that is read.
pub const MAX_DIFF_BYTES: usize = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum DiffError {
    #[error("the patch is larger than {} MB; split it, or leave generated files out", MAX_DIFF_BYTES >> 20)]
    TooLarge,
    #[error("the patch changes no file; write one with `git diff` or `diff -u`")]
    Empty,
    #[error("the patch is not a unified diff ({0}); write it again with `git diff` or `diff -u`")]
    Malformed(String),
    #[error("the patch leaves the project: {0}")]
    Outside(#[from] PathError),
    #[error("the patch does not apply to {file}: {why}; make it again against the current files")]
    DoesNotApply { file: RelPath, why: String },
    #[error("the patch changes {0}, a link or a submodule, which cannot be proven; leave it out of the patch")]
    NotAFile(RelPath),
}

/// Gives a file's content; `None` if there is no such file.
type ReadFile<'a> = &'a dyn Fn(&RelPath) -> Option<Bytes>;

impl Patch {
    /// Reads a unified diff and applies it to the files that `read` gives.
    pub fn from_diff(diff: &[u8], read: ReadFile) -> Result<Patch, DiffError> {
        if diff.len() > MAX_DIFF_BYTES {
            return Err(DiffError::TooLarge);
        }
        let diff = normalize(diff);
        let options = if lines(&diff).any(|line| line.starts_with(b"diff --git ")) {
            ParseOptions::gitdiff()
        } else if lines(&diff).any(|line| line.starts_with(b"+++ ")) {
            ParseOptions::unidiff()
        } else {
            return Err(DiffError::Empty);
        };
        let mut patch = Patch::default();
        for file in PatchSet::parse_bytes(&diff, options) {
            let file = file.map_err(|error| DiffError::Malformed(error.to_string()))?;
            let read_patched = |path: &RelPath| match patch.get(path) {
                Some(change) => change.after.clone(),
                None => read(path),
            };
            for (path, change) in changes_of(&file, &read_patched)? {
                patch.push(path, change);
            }
        }
        if patch.is_empty() { Err(DiffError::Empty) } else { Ok(patch) }
    }

    /// For a project in `folder` of its repository. The names may start at the project or, as git's do, at the root.
    pub fn from_diff_in(folder: &RelPath, diff: &[u8], read: ReadFile) -> Result<Patch, DiffError> {
        if !folder.is_root()
            && let Some(patch) = from_repository_diff(folder, diff, read)
        {
            return Ok(patch);
        }
        Patch::from_diff(diff, read)
    }
}

/// Takes the names from the repository's root. `None` if the diff does not apply so, or reaches outside `folder`.
fn from_repository_diff(folder: &RelPath, diff: &[u8], read: ReadFile) -> Option<Patch> {
    let in_project = |path: &RelPath| RelPath::new(path.strip(folder)?).ok();
    let in_repository = Patch::from_diff(diff, &|path| read(&in_project(path)?)).ok()?;
    let mut patch = Patch::default();
    for (path, change) in in_repository.files() {
        patch.push(in_project(path)?, change.clone());
    }
    Some(patch)
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n')
}

/// Takes back what saving did to a diff: a byte order mark, UTF-16, CRLF on every line, a lost last line end.
fn normalize(diff: &[u8]) -> Vec<u8> {
    let mut bytes = match encoding_rs::Encoding::for_bom(diff) {
        Some(_) => SourceText::decode(diff).as_str().as_bytes().to_vec(),
        None => diff.to_vec(),
    };
    if lines(&bytes).any(|line| line.starts_with(b"+++ ") && line.ends_with(b"\r")) {
        bytes = with_line_ends(&bytes, b"\n");
    }
    if !bytes.ends_with(b"\n") {
        bytes.push(b'\n');
    }
    bytes
}

fn with_line_ends(bytes: &[u8], end: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")) {
            Some(content) => result.extend([content, end].concat()),
            None => result.extend(line),
        }
    }
    result
}

/// The two names of one file in a diff.
struct Names {
    /// `None` for a new file.
    from: Option<RelPath>,
    /// `None` for a deleted file.
    to: Option<RelPath>,
}

/// What one file's part of a diff does. A rename is two changes.
fn changes_of(file: &FilePatch<'_, [u8]>, read: ReadFile) -> Result<Vec<(RelPath, FileChange)>, DiffError> {
    let Names { from, to } = names_of(file, read)?;
    if from.iter().chain(&to).any(RelPath::is_root) {
        return Err(DiffError::Malformed("a file has no name".to_owned()));
    }
    let name = to.as_ref().or(from.as_ref()).cloned().unwrap_or_default();
    let refuse = |why: &str| DiffError::DoesNotApply { file: name.clone(), why: why.to_owned() };
    let modes = [file.old_mode(), file.new_mode()];
    if modes.iter().any(|mode| matches!(mode, Some(FileMode::Symlink | FileMode::Gitlink))) {
        return Err(DiffError::NotAFile(name));
    }
    let old = match &from {
        Some(path) => Some(read(path).ok_or_else(|| refuse("there is no such file"))?),
        None => None,
    };
    let keeps_name = from == to;
    if !keeps_name && to.as_ref().is_some_and(|path| read(path).is_some()) {
        return Err(refuse("the file exists already"));
    }
    let new = patched_content(file, old.as_deref().unwrap_or_default()).map_err(|why| refuse(&why))?;
    let executable = new_executable_bit(file, from.is_none());

    let mut changes = Vec::new();
    if let Some(from) = from
        && !keeps_name
        && !file.operation().is_copy()
    {
        changes.push((from, FileChange::new(old.clone(), None)));
    }
    if let Some(to) = to {
        let before = if keeps_name { old } else { None };
        changes.push((to, FileChange { before, after: Some(new.into()), executable }));
    }
    Ok(changes)
}

fn names_of(file: &FilePatch<'_, [u8]>, read: ReadFile) -> Result<Names, PathError> {
    let exact = |name: &[u8]| RelPath::new(&String::from_utf8_lossy(name));
    let unprefixed = |name: &[u8]| exact(name).map(|path| without_prefix(path, read));
    Ok(match file.operation() {
        FileOperation::Create(name) => Names { from: None, to: Some(unprefixed(name)?) },
        FileOperation::Delete(name) => Names { from: Some(unprefixed(name)?), to: None },
        FileOperation::Modify { original, modified } => {
            // `diff -u a.py.orig a.py` and `diff -u a.py /tmp/a.py` both mean the file that the project has.
            let path = match (unprefixed(modified), unprefixed(original)) {
                (Ok(modified), _) if read(&modified).is_some() => modified,
                (_, Ok(original)) if read(&original).is_some() => original,
                (modified, _) => modified?,
            };
            Names { from: Some(path.clone()), to: Some(path) }
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            Names { from: Some(exact(from)?), to: Some(exact(to)?) }
        }
    })
}

/// Drops the first folder of a name if it is git's `a/` or `b/`, or if only the rest names a file.
fn without_prefix(path: RelPath, read: ReadFile) -> RelPath {
    let Some((prefix, rest)) = path.as_str().split_once('/') else { return path };
    let Ok(rest) = RelPath::new(rest) else { return path };
    let is_git_prefix = matches!(prefix, "a" | "b");
    match (read(&path).is_some(), read(&rest).is_some()) {
        (false, true) => rest,
        (true, false) => path,
        _ if is_git_prefix => rest,
        _ => path,
    }
}

/// `None` if the diff leaves the mode as it is, or makes a new file of the usual mode.
fn new_executable_bit(file: &FilePatch<'_, [u8]>, is_new_file: bool) -> Option<bool> {
    if file.new_mode() == file.old_mode() {
        return None;
    }
    let is_executable = *file.new_mode()? == FileMode::Executable;
    if is_new_file && !is_executable { None } else { Some(is_executable) }
}

/// An error says why the diff does not apply, as a clause.
fn patched_content(file: &FilePatch<'_, [u8]>, base: &[u8]) -> Result<Vec<u8>, String> {
    match file.patch() {
        PatchKind::Text(hunks) => {
            apply_hunks(base, hunks).ok_or_else(|| "the lines it expects are not there".to_owned())
        }
        // The library never returns from a stream that is cut short, and unpacks one of any size.
        PatchKind::Binary(BinaryPatch::Full { forward, .. }) if !unpacks(forward.data.data, MAX_DIFF_BYTES) => {
            Err(format!("its binary data is damaged, or is over {} MB", MAX_DIFF_BYTES >> 20))
        }
        PatchKind::Binary(data) => data.apply(base).map_err(|error| error.to_string()),
    }
}

/// Hunks that were written with other line ends, or in UTF-8 for a file in another encoding, apply as well.
fn apply_hunks(base: &[u8], hunks: &diffy::Patch<'_, [u8]>) -> Option<Vec<u8>> {
    if let Ok(patched) = diffy::apply_bytes(base, hunks) {
        return Some(patched);
    }
    let source = SourceText::decode(base);
    let plain_base = with_line_ends(source.as_str().as_bytes(), b"\n");
    let plain_hunks = with_line_ends(&hunks.to_bytes(), b"\n");
    let plain_hunks = diffy::Patch::from_bytes(&plain_hunks).ok()?;
    let patched = diffy::apply_bytes(&plain_base, &plain_hunks).ok()?;
    let patched = with_line_ends(&patched, source.newline().as_bytes());
    source.encode(str::from_utf8(&patched).ok()?)
}
