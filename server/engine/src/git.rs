//! Reads history through the user's `git`.
//!
//! Invariant: only plumbing that runs no filter, hook, monitor or transport is called, so a repository's own config
//! cannot start a program, and nothing in the repository is written.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use redgreen_core::{Bytes, FileChange, Patch, RelPath, git_object_name};

use crate::EngineError;
use crate::session::Session;

/// The change from `revision` to the user's tree, untracked files included.
pub(crate) fn changes_since(session: &Session, revision: &str) -> Result<Patch, EngineError> {
    let root = session.mirror.root();
    git(session, &["rev-parse", "--git-dir"]).map_err(|error| {
        EngineError::BadInput(format!("--since needs a git repository ({error}); use --patch instead"))
    })?;
    let commit =
        git(session, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")])
            .map_err(|_| {
                EngineError::BadInput(format!(
                    "git knows no revision `{revision}` here; give a commit, a branch or HEAD"
                ))
            })?;
    let listing = git(session, &["ls-tree", "-r", "-z", String::from_utf8_lossy(&commit).trim()])?;

    let (mut patch, mut known) = (Patch::default(), BTreeSet::new());
    for entry in records(&listing) {
        let Some((about, Ok(path))) = entry.split_once('\t').map(|(about, path)| (about, RelPath::new(path))) else {
            continue;
        };
        known.insert(path.clone());
        let now = session.tree.read(&path);
        let is_mirrored = now.is_some() || (session.mirror.can_write(&path) && !path.under(root).exists());
        if let ["100644" | "100755", _, object] = about.split(' ').collect::<Vec<_>>()[..]
            && is_mirrored
            && git_object_name(now.as_deref()) != object
        {
            let stored = git(session, &["cat-file", "blob", object])?;
            if !stored.starts_with(b"version https://git-lfs") {
                patch.push(path, FileChange::new(Some(as_checked_out(stored, now.as_deref())), now));
            }
        }
    }
    let listing = git(session, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    let present =
        records(&listing).filter_map(|path| RelPath::new(path).ok()).chain(session.tree.patch.paths().cloned());
    for path in present.filter(|path| !known.contains(path)).collect::<BTreeSet<_>>() {
        patch.push(path.clone(), FileChange::new(None, session.tree.read(&path)));
    }
    Ok(patch)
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

fn git(session: &Session, args: &[&str]) -> Result<Vec<u8>, EngineError> {
    let host = &session.job.host;
    let program = host.which("git").ok_or_else(|| EngineError::Setup("git is not on PATH; install it".to_owned()))?;
    // Inside a hook, git's location variables would point at another repository.
    let env = host.env.iter().filter(|(name, _)| !name.starts_with("GIT_") || name.starts_with("GIT_CONFIG"));
    let output = Command::new(program)
        .current_dir(session.mirror.root())
        .env_clear()
        .envs(env)
        .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")])
        .args(["--no-pager", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"])
        .args(args)
        .stdin(Stdio::null())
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
