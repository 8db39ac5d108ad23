//! Patches as unified diffs, in both directions.

use std::borrow::Cow;

use diffy::binary::BinaryPatch;
use diffy::patch_set::{FileMode, FileOperation, FilePatch, ParseOptions, PatchKind, PatchSet};
use similar::{ChangeTag, TextDiff};

use crate::git_binary::unpacks;
use crate::{Bytes, FileChange, Patch, PathError, RelPath, SourceText};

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

impl Patch {
    /// Reads a unified diff and applies it to the files that `read` gives.
    pub fn from_diff(diff: &[u8], read: &dyn Fn(&RelPath) -> Option<Bytes>) -> Result<Patch, DiffError> {
        if diff.len() > MAX_DIFF_BYTES {
            return Err(DiffError::TooLarge);
        }
        let diff = as_written(diff);
        let from_git = diff.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"diff --git "));
        if !from_git && !diff.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"+++ ")) {
            return Err(DiffError::Empty);
        }
        let mut patch = Patch::default();
        for file in
            PatchSet::parse_bytes(&diff, if from_git { ParseOptions::gitdiff() } else { ParseOptions::unidiff() })
        {
            let file = file.map_err(|error| DiffError::Malformed(error.to_string()))?;
            let current = |path: &RelPath| patch.get(path).map_or_else(|| read(path), |change| change.after.clone());
            for (path, change) in changes_of(&file, &current)? {
                patch.push(path, change);
            }
        }
        if patch.is_empty() { Err(DiffError::Empty) } else { Ok(patch) }
    }

    /// For a project in `folder` of its repository. The names may start at the project or, as git's do, at the root.
    pub fn from_diff_in(folder: &RelPath, diff: &[u8], read: Read) -> Result<Patch, DiffError> {
        let in_project = |path: &RelPath| RelPath::new(path.strip(folder)?).ok();
        if !folder.is_root()
            && let Ok(patch) = Patch::from_diff(diff, &|path| read(&in_project(path)?))
            && let Some(patch) = patch.files().map(|(path, change)| Some((in_project(path)?, change.clone()))).collect()
        {
            return Ok(patch);
        }
        Patch::from_diff(diff, read)
    }

    /// A diff that `git apply` takes in the project's folder. A file that is not UTF-8 cannot be spelt in text, and
    /// travels in git's binary form.
    ///
    /// Git takes the names after a `diff --git` line from the repository's root, and passes over those that lie
    /// outside the current folder without a word. So below the root, that line is left out wherever it can be.
    pub fn to_diff(&self) -> String {
        let in_repository = |path: &RelPath| self.folder.join(path.as_str()).unwrap_or_else(|_| path.clone());
        if !self.folder.is_root()
            && let Some(diff) = self.files().map(|(path, change)| plain_diff(path, change)).collect()
        {
            return diff;
        }
        self.files().map(|(path, change)| file_diff(&in_repository(path), change)).collect()
    }

    /// A diff for people: every file decoded, and no mode lines.
    pub fn to_readable_diff(&self) -> String {
        let of = |(path, change): (&RelPath, &FileChange)| {
            let hunks = hunks(change.text_before().as_str(), change.text_after().as_str());
            format!("{}{}", name_lines(path, change, |name| name), hunks.replace("\r\n", "\n"))
        };
        self.files().map(of).collect()
    }
}

/// Takes back what saving did to a diff: a byte order mark, UTF-16, CRLF on every line, a lost last line end.
fn as_written(diff: &[u8]) -> Vec<u8> {
    let mut bytes = match encoding_rs::Encoding::for_bom(diff) {
        Some(_) => SourceText::decode(diff).as_str().as_bytes().to_vec(),
        None => diff.to_vec(),
    };
    if bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"+++ ") && line.ends_with(b"\r")) {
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

pub type Read<'a> = &'a dyn Fn(&RelPath) -> Option<Bytes>;

fn changes_of(file: &FilePatch<'_, [u8]>, read: Read) -> Result<Vec<(RelPath, FileChange)>, DiffError> {
    let exact = |name: &Cow<'_, [u8]>| RelPath::new(&String::from_utf8_lossy(name));
    let (from, to) = match file.operation() {
        FileOperation::Create(name) => (None, Some(without_prefix(exact(name)?, read))),
        FileOperation::Delete(name) => (Some(without_prefix(exact(name)?, read)), None),
        FileOperation::Modify { original, modified } => {
            // `diff -u a.py.orig a.py` and `diff -u a.py /tmp/a.py` both mean the file that the project has.
            let names = [modified, original].map(|name| exact(name).map(|path| without_prefix(path, read)));
            let found = names.iter().flatten().find(|path| read(path).is_some()).cloned();
            let [modified, _] = names;
            let path = found.map_or(modified, Ok)?;
            (Some(path.clone()), Some(path))
        }
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => (Some(exact(from)?), Some(exact(to)?)),
    };
    if from.iter().chain(&to).any(RelPath::is_root) {
        return Err(DiffError::Malformed("a file has no name".to_owned()));
    }
    let named = to.clone().or_else(|| from.clone()).unwrap_or_default();
    let refuse = |why: &str| DiffError::DoesNotApply { file: named.clone(), why: why.to_owned() };
    if [file.old_mode(), file.new_mode()].iter().any(|mode| matches!(mode, Some(FileMode::Symlink | FileMode::Gitlink)))
    {
        return Err(DiffError::NotAFile(named));
    }
    let old = from.as_ref().map(|path| read(path).ok_or_else(|| refuse("there is no such file"))).transpose()?;
    if from != to && to.as_ref().is_some_and(|path| read(path).is_some()) {
        return Err(refuse("the file exists already"));
    }
    let base = old.as_deref().unwrap_or_default();
    let new = match file.patch() {
        PatchKind::Text(hunks) => {
            apply_hunks(base, hunks).ok_or_else(|| refuse("the lines it expects are not there"))?
        }
        // The library never returns from a stream that is cut short, and unpacks one of any size.
        PatchKind::Binary(BinaryPatch::Full { forward, .. }) if !unpacks(forward.data.data, MAX_DIFF_BYTES) => {
            return Err(refuse(&format!("its binary data is damaged, or is over {} MB", MAX_DIFF_BYTES >> 20)));
        }
        PatchKind::Binary(data) => data.apply(base).map_err(|error| refuse(&error.to_string()))?,
    };
    let mut changes = Vec::new();
    if let Some(from) = from.as_ref().filter(|&path| Some(path) != to.as_ref() && !file.operation().is_copy()) {
        changes.push((from.clone(), FileChange::new(old.clone(), None)));
    }
    if let Some(path) = &to {
        let mode = file.new_mode().filter(|&mode| Some(mode) != file.old_mode());
        let executable = mode.map(|mode| *mode == FileMode::Executable).filter(|&on| on || from.is_some());
        changes.push((
            path.clone(),
            FileChange { before: old.filter(|_| from == to), after: Some(new.into()), executable },
        ));
    }
    Ok(changes)
}

/// Drops the first folder of a name if it is git's `a/` or `b/`, or if only the rest names a file.
fn without_prefix(path: RelPath, read: Read) -> RelPath {
    let Some((prefix, Ok(rest))) = path.as_str().split_once('/').map(|(prefix, rest)| (prefix, RelPath::new(rest)))
    else {
        return path;
    };
    let usual = matches!(prefix, "a" | "b");
    match (read(&path).is_some(), read(&rest).is_some()) {
        (false, true) => rest,
        (true, false) => path,
        _ if usual => rest,
        _ => path,
    }
}

/// Hunks that were written with other line ends, or in UTF-8 for a file in another encoding, apply as well.
fn apply_hunks(base: &[u8], hunks: &diffy::Patch<'_, [u8]>) -> Option<Vec<u8>> {
    diffy::apply_bytes(base, hunks).ok().or_else(|| {
        let source = SourceText::decode(base);
        let plain_hunks = with_line_ends(&hunks.to_bytes(), b"\n");
        let plain = with_line_ends(source.as_str().as_bytes(), b"\n");
        let patched = diffy::apply_bytes(&plain, &diffy::Patch::from_bytes(&plain_hunks).ok()?).ok()?;
        source.encode(str::from_utf8(&with_line_ends(&patched, source.newline().as_bytes())).ok()?)
    })
}

fn file_diff(path: &RelPath, change: &FileChange) -> String {
    let mut diff = format!("diff --git {} {}\n", quoted(format!("a/{path}")), quoted(format!("b/{path}")));
    let mode = |executable: bool| if executable { "100755" } else { "100644" };
    match (&change.before, &change.after, change.executable) {
        (None, _, executable) => diff += &format!("new file mode {}\n", mode(executable == Some(true))),
        (_, None, _) => diff += "deleted file mode 100644\n",
        (_, _, Some(executable)) => diff += &format!("old mode {}\nnew mode {}\n", mode(!executable), mode(executable)),
        _ => {}
    }
    match [&change.before, &change.after].map(|bytes| str::from_utf8(bytes.as_deref().unwrap_or_default())) {
        [Ok(before), Ok(after)] if before == after => diff,
        [Ok(before), Ok(after)] => diff + &name_lines(path, change, quoted) + &hunks(before, after),
        _ => diff + &crate::git_binary::literal(change),
    }
}

/// `None` for a change that only git's own form can hold.
fn plain_diff(path: &RelPath, change: &FileChange) -> Option<String> {
    let before = str::from_utf8(change.before.as_deref().unwrap_or_default()).ok()?;
    let after = str::from_utf8(change.after.as_deref().unwrap_or_default()).ok()?;
    if change.executable.is_some() || before == after {
        return None;
    }
    Some(name_lines(path, change, quoted) + &hunks(before, after))
}

fn name_lines(path: &RelPath, change: &FileChange, quote: fn(String) -> String) -> String {
    let name = |prefix: &str, content: &Option<Bytes>| match content {
        Some(_) => quote(format!("{prefix}/{path}")),
        None => "/dev/null".to_owned(),
    };
    format!("--- {}\n+++ {}\n", name("a", &change.before), name("b", &change.after))
}

fn quoted(name: String) -> String {
    if !name.contains(|c: char| c.is_ascii_control() || matches!(c, '"' | '\\' | ' ')) {
        return name;
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        c if c.is_ascii_control() => format!("\\{:03o}", c as u8),
        c => c.to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}

/// Splits lines as git does, at LF alone.
fn hunks(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&old, &new);
    let mut text = String::new();
    let (mut old_line, mut new_line) = (0, 0);
    for group in diff.grouped_ops(3) {
        let skipped = match group[0] {
            similar::DiffOp::Equal { old_index, .. } => old_index - old_line,
            _ => 0,
        };
        let old_len: usize = group.iter().map(|op| op.old_range().len()).sum();
        let new_len: usize = group.iter().map(|op| op.new_range().len()).sum();
        let span = |start: usize, len: usize| format!("{},{len}", start + skipped + usize::from(len > 0));
        text += &format!("@@ -{} +{} @@\n", span(old_line, old_len), span(new_line, new_len));
        (old_line, new_line) = (old_line + skipped + old_len, new_line + skipped + new_len);
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            text.push(match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            });
            text += change.value();
            if !change.value().ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DIFF: &str = "--- a/m.py\n+++ b/m.py\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n";

    fn apply(diff: &[u8], file: &[u8]) -> Result<Vec<u8>, DiffError> {
        let patch = Patch::from_diff(diff, &|path| (path.as_str() == "m.py").then(|| file.into()))?;
        Ok(patch.files().next().unwrap().1.after.as_deref().unwrap().to_vec())
    }

    #[test]
    fn a_diff_applies_however_it_was_saved() {
        let utf16: Vec<u8> = format!("\u{feff}{DIFF}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for diff in [
            DIFF.into(),
            DIFF.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{DIFF}").into_bytes(),
            DIFF.trim_end().into(),
            DIFF.replace("a/m.py", "m.py.orig\t2026-01-01").replace("b/m.py", "m.py").into_bytes(),
            DIFF.replace("a/", "old/").replace("b/", "new/").into_bytes(),
            format!("Subject: fix\n\ndiff --git a/m.py b/m.py\nindex 1..2 100644\n{DIFF}-- \n2.39\n").into_bytes(),
            utf16,
        ] {
            let shown = String::from_utf8_lossy(&diff).into_owned();
            assert_eq!(apply(&diff, b"a\nb\n").expect(&shown), b"a\nc\n", "{shown}");
            assert_eq!(apply(&diff, b"\xef\xbb\xbfa\r\nb\r\n").expect(&shown), b"\xef\xbb\xbfa\r\nc\r\n", "{shown}");
        }
    }

    #[test]
    fn a_bad_diff_names_its_fault() {
        for (diff, want) in [
            (String::new(), "changes no file"),
            ("just words\n".to_owned(), "changes no file"),
            (DIFF.replace("-b", "-x"), "does not apply to m.py"),
            (DIFF.replace("m.py", "other.py"), "no such file"),
            (DIFF.replace("m.py", "../m.py"), "leaves the project"),
            ("--- /dev/null\n+++ /etc/new\n@@ -0,0 +1 @@\n+x\n".to_owned(), "leaves the project"),
            ("--- /dev/null\n+++ b/m.py\n@@ -0,0 +1 @@\n+x\n".to_owned(), "exists already"),
            (DIFF.replace("-1,2", "-1,9"), "not a unified diff"),
            (SAMPLES[1].replace("rename to n.py", "rename to "), "has no name"),
            (SAMPLES[4].replace("KcmZQzWC8#H2LJ>B", "DcmZQz"), "binary data is damaged"),
        ] {
            let error = apply(diff.as_bytes(), b"a\nb\n").unwrap_err().to_string();
            assert!(error.contains(want), "{diff}: {error}");
        }
    }

    fn content() -> impl Strategy<Value = Option<Bytes>> {
        let text = "([ab +-]{0,2}(\n|\r\n)){0,25}a?".prop_map(String::into_bytes);
        prop::option::weighted(0.9, prop_oneof![4 => text, 1 => any::<Vec<u8>>()].prop_map(Bytes::from))
    }

    const SAMPLES: &[&str] = &[
        DIFF,
        "diff --git a/m.py b/n.py\nsimilarity index 90%\nrename from m.py\nrename to n.py\n--- a/m.py\n+++ b/n.py\n@@ -2 +2,2 @@\n-b\n+c\n+d\n\\ No newline at end of file\n",
        "diff --git \"a/\\303\\251\" \"b/\\303\\251\"\nnew file mode 100755\n--- /dev/null\n+++ \"b/\\303\\251\"\n@@ -0,0 +1 @@\n+x\n",
        "diff --git a/m.py b/m.py\ndeleted file mode 100644\n--- a/m.py\n+++ /dev/null\n@@ -1,2 +0,0 @@\n-a\n-b\n",
        "diff --git a/m.py b/m.py\nindex 1..2 100644\nGIT binary patch\nliteral 3\nKcmZQzWC8#H2LJ>B\n\nliteral 0\nHcmV?d00001\n\n",
    ];

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_mangled_diff_is_refused_or_can_be_written_again(diff in redgreen_fuzz::mangled(SAMPLES)) {
            let read = |path: &RelPath| (path.as_str() == "m.py").then(|| b"a\nb\n"[..].into());
            if let Ok(patch) = Patch::from_diff(diff.as_bytes(), &read) {
                let again = Patch::from_diff(patch.to_diff().as_bytes(), &read).map_err(|error| error.to_string());
                let texts = |patch: Patch| patch.files().map(|(file, it)| (file.clone(), it.after.clone())).collect::<Vec<_>>();
                prop_assert_eq!(again.map(texts), Ok(texts(patch)));
            }
        }

        #[test]
        fn a_patch_survives_being_written_and_read(name in "[a-z][a-z \"\u{e9}]{0,4}x", before in content(), after in content()) {
            let file = RelPath::new(&name).unwrap();
            let patch = Patch::from_iter([(file.clone(), FileChange::new(before.clone(), after))]);
            prop_assume!(!patch.is_empty());
            let read = Patch::from_diff(patch.to_diff().as_bytes(), &|path| before.clone().filter(|_| *path == file));
            prop_assert_eq!(read.map_err(|error| error.to_string()), Ok(patch));
        }

        #[test]
        fn no_text_makes_the_reader_panic(lines in "((--- a/m.py|\\+\\+\\+ b/m.py|@@ -[0-3],[0-3] \\+[0-3],[0-3] @@|[ +-][ab]|diff --git a/m.py b/m.py)\n){0,8}") {
            if let Ok(patch) = Patch::from_diff(lines.as_bytes(), &|_| Some(b"a\nb\n"[..].into())) {
                prop_assert!(!patch.is_empty());
            }
        }
    }
}
