//! The throw-away tree of one run or one worker: the mirror, a patch, and whatever the run writes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use redgreen_core::{FileChange, Patch, RelPath};
use tracing::debug;

use crate::backend::{Layout, Sandbox};
use crate::error::{At, SandboxError};
use crate::links::Linker;
use crate::mirror::Mirror;
use crate::policy::{Access, Command, Limits, Mount, Policy};
use crate::process::Process;
use crate::relay::Relay;
use crate::scan::Entry;
use crate::view::View;
use crate::{files, routes};

/// Up to this many entries and bytes a copy is as quick as an overlay, whose unmounting waits for the disk.
const SMALL_ENTRIES: usize = 500;
const SMALL_BYTES: u64 = 16 << 20;
/// With less free space than this, a run may have failed for want of it.
const SPARE_BYTES: u64 = 8 << 20;

/// Where things are, as a run sees them. No adapter may assume that `root` is `workspace`.
#[derive(Clone, Debug)]
pub struct Paths {
    /// The tree under test.
    pub root: PathBuf,
    /// The user's own folder. Where it differs from `root` it is readable, and must not be what the tests load.
    pub workspace: PathBuf,
    /// An empty, writable folder that has the same path on the host.
    pub scratch: PathBuf,
    /// A folder that outlives the job, for bytecode, class paths and the like. It has the same path on the host.
    pub cache: PathBuf,
    /// Only a job's first run may write `cache`, so that no patch can leave something there for a later run.
    pub cache_is_writable: bool,
}

impl Paths {
    /// The path in the sandbox of a path on the host.
    pub fn inside(&self, host: &Path) -> PathBuf {
        RelPath::below(&self.workspace, host).map_or_else(|| host.to_owned(), |relative| relative.under(&self.root))
    }
}

#[derive(Debug)]
pub struct Layer {
    sandbox: Arc<Sandbox>,
    mirror: Arc<Mirror>,
    dir: PathBuf,
    layout: Layout,
    paths: Paths,
    /// The mounts that make up the tree.
    tree_mounts: Vec<Mount>,
    relay: Option<Relay>,
    _lock: File,
}

impl Layer {
    /// `overlay` allows one. It cannot rename a folder that the mirror has, so a caller that meets this asks again without.
    pub fn new(
        sandbox: &Arc<Sandbox>,
        mirror: &Arc<Mirror>,
        patch: &Patch,
        cache_is_writable: bool,
        overlay: bool,
    ) -> Result<Layer, SandboxError> {
        let layers = sandbox.cache.join("layers");
        files::private_dir(&layers)?;
        let (dir, lock) = files::claim_new(&layers)?;
        let small = mirror.scan.entries.len() <= SMALL_ENTRIES && mirror.scan.bytes <= SMALL_BYTES;
        let deletes = patch.files().any(|(_, change)| change.after.is_none());
        let layout = match sandbox.layout() {
            None if small => Layout::Copy,
            None | Some(Layout::Overlay) if overlay && !deletes => Layout::Overlay,
            None | Some(Layout::Overlay) => Layout::Copy,
            Some(layout) => layout,
        };
        // The tree keeps the workspace's name, from which some tools take the project's.
        let tree = dir.join("tree").join(mirror.root().file_name().unwrap_or_default());
        let paths = Paths {
            root: if layout == Layout::Elsewhere { tree.clone() } else { mirror.root().to_owned() },
            workspace: mirror.root().to_owned(),
            scratch: dir.join("scratch"),
            cache: mirror.cache(),
            cache_is_writable,
        };
        debug!(dir = %dir.display(), ?layout, patched = patch.paths().count(), "making a layer");
        let sandbox = sandbox.clone();
        let mirror = mirror.clone();
        let mut layer =
            Layer { sandbox, mirror, dir, layout, paths, tree_mounts: Vec::new(), relay: None, _lock: lock };
        layer.check_space()?;
        let tasks = layer.dir.join("tasks");
        for dir in [&tree, &layer.paths.scratch, &layer.dir.join("home"), &layer.dir.join("tmp"), &tasks] {
            fs::create_dir_all(dir).at(dir)?;
        }
        if layer.sandbox.relays() {
            layer.relay = Some(Relay::open(&tasks, &layer.sandbox.exceptions.ports).at(&tasks)?);
        }
        layer.tree_mounts = layer.lay_out().at(&tree)?;
        let modified = std::cell::LazyCell::new(|| layer.mirror.next_modified_time());
        for (path, change) in patch.files() {
            layer.write(path, change, *modified).at(&path.under(&tree))?;
        }
        Ok(layer)
    }

    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    pub fn check_space(&self) -> Result<(), SandboxError> {
        // A file system that does not know its size has no blocks at all.
        let disk = rustix::fs::statvfs(&self.dir).ok().filter(|disk| disk.f_blocks > 0);
        if disk.is_some_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < SPARE_BYTES) {
            return Err(std::io::Error::other("the disk is full")).at(&self.sandbox.cache);
        }
        Ok(())
    }

    pub fn is_overlay(&self) -> bool {
        self.layout == Layout::Overlay
    }

    /// On the host, the folder that takes the run's writes to its tree.
    pub fn tree(&self) -> PathBuf {
        self.dir.join("tree").join(self.mirror.root().file_name().unwrap_or_default())
    }

    pub fn spawn(&self, command: &Command, access: &Access, limits: Limits) -> Result<Process, SandboxError> {
        debug!(program = %command.program.display(), network = access.network, "starting a command in the sandbox");
        let home = self.dir.join("home");
        let tmp = self.dir.join("tmp");
        let tasks = self.dir.join("tasks");
        let exceptions = &self.sandbox.exceptions;
        let mut command = command.clone();
        let routes = if access.network { routes::variables(&self.sandbox.host) } else { Default::default() };
        let inherited = self.sandbox.host.inherited(&exceptions.variables);
        // A variable that the user has allowed keeps its login.
        let mut env: Vec<_> =
            routes.iter().chain(inherited).map(|(name, value)| (name.clone(), value.into())).collect();
        env.push(("HOME".to_owned(), home.clone().into()));
        env.push(("TMPDIR".to_owned(), if self.sandbox.has_namespaces() { "/tmp".into() } else { tmp.clone().into() }));
        command.env = env.into_iter().chain(command.env).collect();

        let mut mounts = vec![Mount::Write { from: tmp, at: "/tmp".into() }];
        let toolchains = access.read.iter().cloned().chain(routes::files(&routes));
        mounts.extend(View::new(&self.sandbox, self.mirror.root(), toolchains).mounts(&self.mirror.outside_links));
        mounts.extend(self.tree_mounts.iter().cloned());
        for (at, text) in std::mem::take(&mut command.covered) {
            let from = self.dir.join(format!("cover-{}", redgreen_core::digest(&text)));
            fs::write(&from, text).at(&from)?;
            mounts.push(Mount::Read { from, at });
        }
        mounts.extend([Mount::write(&home), Mount::write(&self.paths.scratch)]);
        mounts.push(if self.paths.cache_is_writable {
            Mount::write(&self.paths.cache)
        } else {
            Mount::read(&self.paths.cache)
        });
        if let Some(helper) = self.sandbox.inner_helper() {
            mounts.extend([Mount::read(helper), Mount::read(&tasks)]);
        }
        let copied = if self.is_overlay() { 0 } else { self.mirror.scan.bytes };
        let limits = Limits { disk_bytes: limits.disk_bytes + copied, ..limits };
        let policy = Policy { mounts: &mounts, network: access.network, ports: &exceptions.ports, limits };
        Process::spawn(self.sandbox.translate(&command, &policy, &tasks).at(&tasks)?, limits, self.dir.clone())
    }

    /// The files of the tree that runs have created, changed or deleted, among those that `matters` picks.
    pub fn written(&self, patch: &Patch, matters: &dyn Fn(&RelPath) -> bool) -> Vec<RelPath> {
        let tree = self.tree();
        let base = self.mirror.base();
        let mut written = Vec::new();
        files::walk(&tree, &mut |path, meta| {
            let Some(relative) = RelPath::below(&tree, path).filter(|path| !meta.is_symlink() && matters(path)) else {
                return;
            };
            let original = relative.under(&base).metadata();
            if original.is_ok_and(|old| (old.len(), old.modified().ok()) == (meta.len(), meta.modified().ok())) {
                return;
            }
            let expected =
                patch.get(&relative).map_or_else(|| self.mirror.read(&relative), |change| change.after.clone());
            // In an overlay a deleted file shows as a device.
            let same = expected.is_some_and(|bytes| {
                meta.is_file() && meta.len() == bytes.len() as u64 && fs::read(path).is_ok_and(|now| *now == *bytes)
            });
            if !same {
                written.push(relative);
            }
        });
        if !self.is_overlay() {
            let gone = |path: &&RelPath| patch.get(path).is_none() && matters(path) && !path.under(&tree).exists();
            written.extend(self.mirror.files().iter().filter(gone).cloned());
        }
        written.sort();
        written
    }

    /// A file that a run has written. No link is followed, as the run could have led it anywhere.
    pub fn read(&self, file: &RelPath) -> Option<redgreen_core::Bytes> {
        let path = file.under(&self.tree().canonicalize().ok()?);
        let is_plain = path.canonicalize().ok()? == path && path.is_file();
        if is_plain { fs::read(path).ok().map(Into::into) } else { None }
    }

    fn lay_out(&self) -> std::io::Result<Vec<Mount>> {
        let tree = self.tree();
        let base = self.mirror.base();
        let workspace = self.mirror.root();
        let linker = Linker { workspace, tree: &self.paths.root };
        let mut mounts = match self.layout {
            Layout::Overlay => {
                let work = self.dir.join("work");
                fs::create_dir(&work)?;
                vec![Mount::Overlay { lower: base.clone(), upper: tree.clone(), work, at: workspace.to_owned() }]
            }
            Layout::Copy => vec![Mount::Write { from: tree.clone(), at: workspace.to_owned() }],
            Layout::Elsewhere => vec![Mount::read(workspace), Mount::write(&tree)],
        };
        for (path, entry) in &self.mirror.scan.entries {
            let original = workspace.join(path);
            let to = tree.join(path);
            match entry {
                Entry::Borrowed => mounts.extend(self.borrow(path, &linker)?),
                _ if self.is_overlay() => {}
                Entry::Dir => fs::create_dir(to)?,
                Entry::Link(target) => symlink(linker.target(&original, target), to)?,
                Entry::File { .. } => {
                    if let Ok(meta) = base.join(path).metadata() {
                        files::copy_file(&base.join(path), &to, meta.modified()?)?;
                    }
                }
            }
        }
        Ok(mounts)
    }

    fn borrow(&self, path: &Path, linker: &Linker) -> std::io::Result<Option<Mount>> {
        let original = linker.workspace.join(path);
        let to = self.tree().join(path);
        let packages = path.ends_with("node_modules");
        let layout = self.sandbox.layout();
        if layout == Some(Layout::Elsewhere) {
            if packages {
                linker.link_packages(&original, &original, &to)?;
            } else {
                symlink(original, to)?;
            }
            return Ok(None);
        }
        if !packages {
            return Ok(Some(Mount::read(&original)));
        }
        if layout != Some(Layout::Copy) && self.mirror.overlays_packages(&self.sandbox) {
            return Ok(Some(Mount::Throwaway(original)));
        }
        let at = self.dir.join("borrowed").join(path);
        linker.link_packages(&original, &at, &to)?;
        Ok(Some(Mount::Read { from: original, at }))
    }

    fn write(&self, path: &RelPath, change: &FileChange, modified: std::time::SystemTime) -> std::io::Result<()> {
        if !self.mirror.can_write(path) {
            return Err(std::io::Error::other("the path leads through a link or into a borrowed folder"));
        }
        let to = path.under(&self.tree());
        files::remove(&to)?;
        let Some(content) = &change.after else { return Ok(()) };
        fs::create_dir_all(path.parent().under(&self.tree()))?;
        fs::write(&to, content)?;
        File::open(&to)?.set_modified(modified)?;
        let mode = path.under(&self.mirror.base()).metadata().ok().map(|meta| meta.permissions().mode());
        fs::set_permissions(&to, Permissions::from_mode(change.mode(mode)))
    }
}

impl Drop for Layer {
    fn drop(&mut self) {
        self.relay = None;
        files::remove_or_leave(&self.dir);
    }
}
