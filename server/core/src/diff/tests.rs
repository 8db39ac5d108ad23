use proptest::prelude::*;

use super::DiffError;
use crate::patch::{Bytes, FileChange, Patch};
use crate::path::RelPath;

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

#[test]
fn hunks_are_written_as_git_reads_them() {
    for (before, after, want) in [
        ("a\n", "b\n", "@@ -1,1 +1,1 @@\n-a\n+b\n"),
        ("", "a\r", "@@ -0,0 +1,1 @@\n+a\r\n\\ No newline at end of file\n"),
        ("1\n2\n3\n4\n5\n", "1\n2\n3\n4\n", "@@ -2,4 +2,3 @@\n 2\n 3\n 4\n-5\n"),
    ] {
        let change = FileChange::new(Some(before.as_bytes().into()), Some(after.as_bytes().into()));
        let diff = Patch::from_iter([(RelPath::new("m.py").unwrap(), change)]).to_diff();
        assert_eq!(diff, format!("diff --git a/m.py b/m.py\n--- a/m.py\n+++ b/m.py\n{want}"));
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
