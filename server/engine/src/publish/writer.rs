//! Puts a patch into the user's files: all of it, or none.
//!
//! Invariant: a process of its own does that, once it has the whole patch, so killing redgreen cannot stop it halfway.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use redgreen_core::words::list;
use redgreen_core::{FileChange, Outcome, Patch, RelPath};
use redgreen_sandbox::entries;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempPath;

use crate::error::EngineError;

const FLAG: &str = "--write-patch";
/// How the name of a new content starts, until it takes its file's place.
const STAGED: &str = ".redgreen-staged-";
const TURN: Duration = Duration::from_secs(5);

/// Lets this binary serve as the writer. In a writer it does not return.
pub(crate) fn serve() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_none_or(|arg| arg != FLAG) {
        return;
    }
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
    let (root, mut input) = (PathBuf::from(args.next().unwrap_or_default()), Vec::new());
    let _ = io::stdin().read_to_end(&mut input);
    let patch = serde_json::from_slice(&input).map_err(|_| EngineError::Tool("the patch was cut off".to_owned()));
    let Err(error) = patch.and_then(|patch| write_here(&root, &patch)) else { std::process::exit(0) };
    let _ = write!(io::stdout(), "{error}");
    std::process::exit(error.outcome().exit_code().into());
}

/// Refuses if a file is no longer what the patch was made for.
pub(crate) fn write(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let Some(binary) = redgreen_sandbox::own_binary() else { return write_here(root, patch) };
    let hand_over = || {
        let mut command = Command::new(binary);
        command.arg(FLAG).arg(root).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut writer = command.stderr(Stdio::null()).spawn()?;
        writer.stdin.take().map_or(Ok(()), |mut input| input.write_all(&serde_json::to_vec(patch)?))?;
        writer.wait_with_output()
    };
    let output = hand_over().map_err(|error| EngineError::Tool(format!("cannot start the writer ({error})")))?;
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    match output.status.code() {
        Some(0) => Ok(()),
        Some(code) if code == i32::from(Outcome::BadInput.exit_code()) => Err(EngineError::BadInput(said)),
        _ if !said.is_empty() => Err(EngineError::Tool(said)),
        _ => Err(EngineError::Tool("the writer was killed; `redgreen undo` takes back what it wrote".to_owned())),
    }
}

/// Waits for a writer that is still at work on `patch`, and removes what one that was killed has left beside its files.
pub(crate) fn tidy(root: &Path, patch: &Patch) {
    let _turn = take_turn(root);
    let folders: BTreeSet<PathBuf> = patch.paths().map(|file| file.parent().under(root)).collect();
    let is_staged = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGED));
    folders.iter().flat_map(|folder| entries(folder)).filter(is_staged).for_each(|path| drop(fs::remove_file(path)));
    let new = patch.files().filter(|(_, change)| change.before.is_none());
    remove_empty(new.flat_map(|(file, _)| folders_of(root, file)).collect());
}

/// Two jobs take turns. A lock that lasts is some other program's, and no reason to wait.
fn take_turn(root: &Path) -> Option<File> {
    let (folder, started) = (File::open(root).ok()?, Instant::now());
    while matches!(folder.try_lock(), Err(fs::TryLockError::WouldBlock)) && started.elapsed() < TURN {
        std::thread::sleep(Duration::from_millis(10));
    }
    Some(folder)
}

fn remove_empty(mut folders: Vec<PathBuf>) {
    folders.sort();
    folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
}

fn write_here(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let (_turn, mut folders) = (take_turn(root), Vec::new());
    let written = write_files(root, patch, &mut folders);
    if written.is_ok() {
        let deleted = patch.files().filter(|(_, change)| change.after.is_none());
        folders = deleted.flat_map(|(file, _)| folders_of(root, file)).collect();
    }
    // Those that a failed write has made, or those that the patch has emptied.
    remove_empty(folders);
    written
}

/// Whether every file is still what the patch was made for.
pub(crate) fn check_fit(root: &Path, patch: &Patch) -> Result<(), EngineError> {
    let differs = |(file, change): &(&RelPath, &FileChange)| match fs::read(file.under(root)) {
        Ok(now) => change.before.as_deref() != Some(&now),
        // What is there and cannot be read must not be replaced by a new file.
        Err(error) => change.before.is_some() || error.kind() == io::ErrorKind::PermissionDenied,
    };
    match list(patch.files().filter(differs).map(|(file, _)| file)) {
        moved if moved.is_empty() => Ok(()),
        moved => Err(EngineError::BadInput(format!("{moved} changed since the proof; run it again"))),
    }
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
    let failure = patch.files().zip(staged).find_map(|((file, change), new)| {
        begun.push(file.clone(), change.clone());
        commit(&file.under(root), change, new).err().map(|error| unwritable(file, error))
    });
    let Some(failure) = failure else { return Ok(()) };
    for (file, back) in begun.reversed().files() {
        let path = file.under(root);
        let _ = stage(&path, back).and_then(|old| commit(&path, back, old));
    }
    Err(failure)
}

fn folders_of(root: &Path, file: &RelPath) -> impl Iterator<Item = PathBuf> {
    file.folders().map(move |folder| folder.under(root))
}

/// The new content beside the old. `None` for a deletion, and for a file that a rename would part from its other names.
fn stage(path: &Path, change: &FileChange) -> io::Result<Option<TempPath>> {
    let (folder, old) = (path.parent().unwrap_or(path), path.metadata().ok());
    let is_linked = old.as_ref().is_some_and(|meta| meta.nlink() > 1);
    let Some(content) = change.after.as_ref().filter(|_| !is_linked) else { return Ok(None) };
    fs::create_dir_all(folder)?;
    let (mut file, new) = tempfile::Builder::new().prefix(STAGED).tempfile_in(folder)?.into_parts();
    if let Some(meta) = &old {
        let _ = std::os::unix::fs::fchown(&file, Some(meta.uid()), Some(meta.gid()));
    }
    fill(&mut file, content, change, old.as_ref()).map(|()| Some(new))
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
        let (root, read) = (folder.path(), |file: &str| fs::read_to_string(folder.path().join(file)).unwrap());
        let entries = || fs::read_dir(root).unwrap().count();
        fs::write(root.join("a"), "old text").unwrap();
        fs::hard_link(root.join("a"), root.join("alias")).unwrap();
        fs::create_dir(root.join("z")).unwrap();
        let good = [("a", Some("old text"), Some("new")), ("new/deep/b", None, Some("b"))];
        for (bad, want) in
            [(("alias", Some("other"), None), "changed since"), (("z", None, Some("z")), "cannot write z")]
        {
            let error = write_here(root, &patch(&[good[0], good[1], bad])).unwrap_err().to_string();
            assert!(error.contains(want), "{error}");
            assert_eq!((read("a").as_str(), entries()), ("old text", 3));
        }
        write_here(root, &patch(&good)).unwrap();
        assert_eq!([read("alias"), read("new/deep/b")], ["new", "b"]);
        write_here(root, &patch(&good).reversed()).unwrap();
        assert_eq!((read("alias").as_str(), entries()), ("old text", 3));
    }
}
