//! What a run sees of the host outside its workspace.
//!
//! Invariant: a project's link shows nothing. It works only if its target is shown for another reason.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::backend::Sandbox;
use crate::host_files::read_text;
use crate::outside::OutsideLink;
use crate::policy::{Mount, is_system};

/// Every run has its own of these.
const OWN: [&str; 2] = ["/dev", "/proc"];
/// As many links as Linux follows in one path.
const MAX_HOPS: usize = 40;

pub(crate) struct View<'a> {
    workspace: &'a Path,
    /// The user's own folders that lie within the system's.
    hidden: Vec<PathBuf>,
    /// Toolchains, allowed folders, and the parts of the repository that lie outside the workspace.
    shown: Vec<PathBuf>,
}

impl<'a> View<'a> {
    pub fn new(sandbox: &Sandbox, workspace: &'a Path, toolchains: impl IntoIterator<Item = PathBuf>) -> View<'a> {
        let host = &sandbox.host;
        let mut hidden = vec![host.home()];
        // GitHub Actions keeps a checkout's token here, and a self-hosted runner may be installed below /opt.
        hidden.extend(host.var("RUNNER_TEMP").map(PathBuf::from));
        hidden.retain(|dir| is_system(dir) && dir.is_dir());
        keep_outermost(&mut hidden);

        let mut shown = repository_dirs(workspace);
        shown.extend(toolchains);
        shown.extend(sandbox.exceptions.folders.iter().cloned());
        let real: Vec<PathBuf> = shown.iter().filter_map(|path| path.canonicalize().ok()).collect();
        shown.extend(real);
        shown.retain(|path| path.is_absolute() && !path.starts_with(workspace) && !host.is_private(path));
        keep_outermost(&mut shown);
        View { workspace, hidden, shown }
    }

    pub fn shows(&self, path: &Path) -> bool {
        path.starts_with(self.workspace) || is_own(path) || self.shows_as_system(path) || is_within(path, &self.shown)
    }

    fn shows_as_system(&self, path: &Path) -> bool {
        is_system(path) && !is_within(path, &self.hidden)
    }

    /// `links` are those of the workspace.
    pub fn mounts(&self, links: &[OutsideLink]) -> Vec<Mount> {
        let mut mounts: Vec<Mount> = self.hidden.iter().cloned().map(Mount::Hide).collect();
        let mut bridges: Vec<(PathBuf, &Path)> = links.iter().filter_map(|link| self.bridge(link)).collect();
        bridges.sort();
        bridges.dedup_by(|inner, outer| inner.0.starts_with(&outer.0));
        for (at, target) in bridges {
            mounts.push(Mount::Read { from: target.to_owned(), at });
        }
        for path in &self.shown {
            if !self.shows_as_system(path) {
                mounts.push(Mount::read(path));
            }
        }
        mounts
    }

    /// A link may reach a target that is shown by way of another link that is not, as after `npm link`. The target is
    /// then mounted in that other link's place. Returns the place and the target.
    fn bridge<'l>(&self, link: &'l OutsideLink) -> Option<(PathBuf, &'l Path)> {
        let target = link.target.as_path();
        // Under a second name, a folder would lack the mounts that cover parts of it.
        let holds_mounts = self.workspace.starts_with(target) || self.hidden.iter().any(|dir| dir.starts_with(target));
        if !self.shows(target) || is_own(target) || holds_mounts {
            return None;
        }
        let mut path = link.path.under(self.workspace);
        for _ in 0..MAX_HOPS {
            path = follow_first_link(&path)?;
            if is_own(&path) {
                return None;
            }
            if !self.shows(&path) {
                return if path.canonicalize().ok()? == target { Some((path, target)) } else { None };
            }
        }
        None
    }
}

fn is_own(path: &Path) -> bool {
    OWN.iter().any(|dir| path.starts_with(dir))
}

fn is_within(path: &Path, dirs: &[PathBuf]) -> bool {
    dirs.iter().any(|dir| path.starts_with(dir))
}

fn keep_outermost(paths: &mut Vec<PathBuf>) {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
}

/// `path` with the first link in it replaced by what that link says; `None` if it has no link.
fn follow_first_link(path: &Path) -> Option<PathBuf> {
    let link = path.ancestors().filter(|part| part.is_symlink()).last()?;
    let said = link.parent()?.join(fs::read_link(link).ok()?);
    let mut followed = PathBuf::new();
    for part in said.components().chain(path.strip_prefix(link).ok()?.components()) {
        if part == Component::ParentDir {
            followed.pop();
        } else {
            followed.push(part);
        }
    }
    Some(followed)
}

/// The checkout that the workspace is a part of, and the git folder of a linked worktree.
fn repository_dirs(workspace: &Path) -> Vec<PathBuf> {
    let Some(checkout) = workspace.ancestors().find(|dir| dir.join(".git").exists()) else { return Vec::new() };
    let mut dirs = vec![checkout.to_owned()];
    let pointer = read_text(&checkout.join(".git"));
    if let Some(git_dir) = pointer.strip_prefix("gitdir:").map(|dir| checkout.join(dir.trim())) {
        let common = git_dir.join(read_text(&git_dir.join("commondir")).trim());
        // The pointer is the project's to write, so it is followed only to what really is a repository.
        dirs.extend(
            common.canonicalize().ok().filter(|dir| dir.join("HEAD").is_file() && dir.join("objects").is_dir()),
        );
    }
    dirs
}
