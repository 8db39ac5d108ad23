//! Puts a patch into the user's files: all of it, or none.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use redgreen_core::words::list;
use redgreen_core::{FileChange, Patch, RelPath};
use redgreen_sandbox::entries;
use tempfile::TempPath;
use tracing::{debug, warn};

use crate::error::EngineError;

/// How the name of a new content starts, until it takes its file's place.
const STAGED: &str = ".redgreen-staged-";
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// Refuses if a file is no longer what the patch was made for.
pub(super) fn write(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let _lock = lock_folder(root);
    let mut made = Vec::new();
    if let Err(error) = write_files(root, patch, &mut made) {
        remove_empty(made);
        return Err(error);
    }
    let deleted = patch.files().filter(|(_, change)| change.after.is_none());
    remove_empty(deleted.flat_map(|(file, _)| folders_of(root, file)).collect());
    Ok(())
}

/// Waits for a writer that is still at work on `patch`, and removes what one that was killed has left beside its files.
pub(super) fn remove_leftovers(root: &Path, patch: &Patch) {
    let _lock = lock_folder(root);
    let folders: BTreeSet<PathBuf> = patch.paths().map(|file| file.parent().under(root)).collect();
    for path in folders.iter().flat_map(|folder| entries(folder)) {
        let is_staged = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED));
        if is_staged && let Err(error) = fs::remove_file(&path) {
            warn!(path = %path.display(), %error, "a staged file is left behind");
        }
    }
    let new = patch.files().filter(|(_, change)| change.before.is_none());
    remove_empty(new.flat_map(|(file, _)| folders_of(root, file)).collect());
}

/// Two jobs take turns. A lock that lasts is some other program's, and no reason to wait.
fn lock_folder(root: &Path) -> Option<File> {
    let folder = File::open(root).ok()?;
    let started = Instant::now();
    while matches!(folder.try_lock(), Err(fs::TryLockError::WouldBlock)) && started.elapsed() < LOCK_TIMEOUT {
        std::thread::sleep(Duration::from_millis(10));
    }
    Some(folder)
}

fn remove_empty(mut folders: Vec<PathBuf>) {
    folders.sort();
    for folder in folders.iter().rev() {
        if let Err(error) = fs::remove_dir(folder) {
            debug!(folder = %folder.display(), %error, "a folder stays");
        }
    }
}

/// Whether every file is still what the patch was made for.
pub(super) fn check_fit(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let mut changed = Vec::new();
    for (file, change) in patch.files() {
        let differs = match fs::read(file.under(root)) {
            Ok(now) => change.before.as_deref() != Some(&now),
            // What is there and cannot be read must not be replaced by a new file.
            Err(error) => change.before.is_some() || error.kind() == io::ErrorKind::PermissionDenied,
        };
        if differs {
            changed.push(file);
        }
    }
    if changed.is_empty() {
        return Ok(());
    }
    Err(EngineError::BadInput(format!("{} changed since the proof; run it again", list(changed))))
}

/// `made` gets the folders that were missing.
fn write_files(root: &Path, patch: &Patch, made: &mut Vec<PathBuf>) -> Result<(), EngineError> {
    let unwritable = |file: &RelPath, error: io::Error| {
        EngineError::Tool(format!("cannot write {file} ({error}); check its permissions and the free space"))
    };
    // Whatever needs space comes first, while no file has changed.
    let mut staged = Vec::new();
    for (file, change) in patch.files() {
        made.extend(folders_of(root, file).filter(|folder| !folder.exists()));
        staged.push(stage(&file.under(root), change).map_err(|error| unwritable(file, error))?);
    }
    check_fit(root, patch)?;
    let mut begun = Patch::default();
    let mut failure = None;
    for ((file, change), new) in patch.files().zip(staged) {
        begun.push(file.clone(), change.clone());
        if let Err(error) = commit(&file.under(root), change, new) {
            failure = Some(unwritable(file, error));
            break;
        }
    }
    // The loop has dropped the other staged files, which leaves their space to the old contents.
    let Some(failure) = failure else { return Ok(()) };
    for (file, back) in begun.reversed().files() {
        let path = file.under(root);
        if let Err(error) = stage(&path, back).and_then(|old| commit(&path, back, old)) {
            warn!(%file, %error, "a file is not put back after a failed write");
        }
    }
    Err(failure)
}

fn folders_of(root: &Path, file: &RelPath) -> impl Iterator<Item = PathBuf> {
    file.folders().map(move |folder| folder.under(root))
}

/// The new content beside the old. `None` for a deletion, and for a file that a rename would part from its other names.
fn stage(path: &Path, change: &FileChange) -> io::Result<Option<TempPath>> {
    let Some(content) = &change.after else { return Ok(None) };
    let old = path.metadata().ok();
    if old.as_ref().is_some_and(|meta| meta.nlink() > 1) {
        return Ok(None);
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let (mut file, new) = tempfile::Builder::new().prefix(STAGED).tempfile_in(folder)?.into_parts();
    if let Some(meta) = &old
        && let Err(error) = std::os::unix::fs::fchown(&file, Some(meta.uid()), Some(meta.gid()))
    {
        debug!(path = %path.display(), %error, "a file does not keep its owner");
    }
    fill(&mut file, content, change, old.as_ref())?;
    Ok(Some(new))
}

fn commit(path: &Path, change: &FileChange, new: Option<TempPath>) -> io::Result<()> {
    match (new, &change.after) {
        (Some(new), _) => Ok(new.persist(path)?),
        (None, Some(content)) => {
            let old = path.metadata()?;
            fill(&mut File::options().write(true).open(path)?, content, change, Some(&old))
        }
        (None, None) => fs::remove_file(path),
    }
}

/// It is cut to length last, so that a full disk leaves room for what the file held.
fn fill(file: &mut File, content: &[u8], change: &FileChange, old: Option<&fs::Metadata>) -> io::Result<()> {
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    // An edit of the same size within the same second would leave the user's own bytecode looking fresh.
    if let Some(modified) = old.and_then(|meta| meta.modified().ok()) {
        file.set_modified(SystemTime::now().max(modified + Duration::from_secs(1)))?;
    }
    file.set_permissions(Permissions::from_mode(change.mode(old.map(MetadataExt::mode))))?;
    file.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(files: &[(&str, Option<&str>, Option<&str>)]) -> Patch {
        let bytes = |text: &Option<&str>| text.map(|text| text.as_bytes().into());
        let change = |(file, before, after): &(&str, _, _)| {
            (RelPath::new(file).unwrap(), FileChange::new(bytes(before), bytes(after)))
        };
        files.iter().map(change).collect()
    }

    #[test]
    fn a_patch_lands_whole_or_leaves_no_trace() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let read = |file: &str| fs::read_to_string(root.join(file)).unwrap();
        let entries = || fs::read_dir(root).unwrap().count();
        fs::write(root.join("a"), "old text").unwrap();
        fs::hard_link(root.join("a"), root.join("alias")).unwrap();
        fs::create_dir(root.join("z")).unwrap();
        let good = [("a", Some("old text"), Some("new")), ("new/deep/b", None, Some("b"))];
        for (bad, want) in
            [(("alias", Some("other"), None), "changed since"), (("z", None, Some("z")), "cannot write z")]
        {
            let error = write(root, &patch(&[good[0], good[1], bad])).unwrap_err().to_string();
            assert!(error.contains(want), "{error}");
            assert_eq!((read("a").as_str(), entries()), ("old text", 3));
        }
        write(root, &patch(&good)).unwrap();
        assert_eq!([read("alias"), read("new/deep/b")], ["new", "b"]);
        write(root, &patch(&good).reversed()).unwrap();
        assert_eq!((read("alias").as_str(), entries()), ("old text", 3));
    }
}
