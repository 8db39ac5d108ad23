//! The persistent copy of a workspace that runs are laid over.
//!
//! Invariant: a mirror changes only while it is opened, and one job holds it at a time. A second job gets another.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use redgreen_core::{Bytes, Cancel, RelPath, digest};
use tracing::{debug, warn};

use crate::backend::{Isolation, Sandbox};
use crate::error::{At, SandboxError};
use crate::files;
use crate::outside::{OutsideLink, outside_links};
use crate::scan::{Entry, Scan, scan};
use crate::survey::Survey;
use crate::view::View;

/// What the base was copied from. It is only a cache: if it cannot be read, the base is copied afresh.
type Index = Vec<(Vec<u8>, Entry)>;

#[derive(Debug)]
pub struct Mirror {
    root: PathBuf,
    dir: PathBuf,
    pub(crate) scan: Scan,
    files: Vec<RelPath>,
    ignored: BTreeSet<RelPath>,
    pub(crate) outside_links: Vec<OutsideLink>,
    /// Whether an overlay can be laid over every `node_modules`.
    overlays_packages: OnceLock<bool>,
    snapshot: OnceLock<String>,
    /// The latest modification time, in seconds, given to any version of any file.
    clock: Mutex<u64>,
    _lock: File,
}

impl Mirror {
    /// Brings a mirror of `root`, which is canonical, in step with it.
    pub fn open(sandbox: &Sandbox, root: &Path, cancel: &Cancel) -> Result<Mirror, SandboxError> {
        let scan = scan(root, &sandbox.cache, cancel)?;
        let (dir, lock) = claim_slot(&sandbox.cache.join("mirrors"), root)?;
        let relative = |path: &PathBuf| RelPath::new(path.to_str()?).ok();
        let copied = scan.entries.iter().filter(|(_, entry)| matches!(entry, Entry::File { .. }));
        let mut files: Vec<RelPath> = copied.filter_map(|(path, _)| relative(path)).collect();
        files.sort();
        let ignored = scan.ignored.iter().filter_map(relative).collect();
        let clock = fs::read_to_string(dir.join("clock")).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
        let mirror = Mirror {
            root: root.to_owned(),
            outside_links: outside_links(root, &scan),
            overlays_packages: OnceLock::new(),
            snapshot: OnceLock::new(),
            clock: Mutex::new(clock),
            dir,
            scan,
            files,
            ignored,
            _lock: lock,
        };
        mirror.sync(cancel)?;
        debug!(dir = %mirror.dir.display(), files = mirror.files.len(), bytes = mirror.scan.bytes, "opened a mirror");
        Ok(mirror)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The files that were copied, in order. Dependencies, caches and build outputs are not among them.
    pub fn files(&self) -> &[RelPath] {
        &self.files
    }

    pub fn has(&self, path: &RelPath) -> bool {
        self.files.binary_search(path).is_ok()
    }

    /// Whether git ignores this file.
    pub fn is_ignored(&self, path: &RelPath) -> bool {
        self.ignored.contains(path)
    }

    /// A file as it was when the mirror was opened.
    pub fn read(&self, path: &RelPath) -> Option<Bytes> {
        if !self.has(path) {
            return None;
        }
        fs::read(path.under(&self.base())).ok().map(Bytes::from)
    }

    /// Whether a patch may write `path`: it does not lead through a link or into something borrowed.
    pub fn can_write(&self, path: &RelPath) -> bool {
        let entry = |path: &Path| self.scan.entries.get(path);
        let path = Path::new(path.as_str());
        matches!(entry(path), None | Some(Entry::File { .. }))
            && path.file_name().is_some()
            && path.iter().all(|part| !part.eq_ignore_ascii_case(".git"))
            && path.ancestors().skip(1).all(|dir| matches!(entry(dir), None | Some(Entry::Dir)))
    }

    /// The links whose targets a run does not see, given the `toolchains` that it is shown.
    pub fn hidden_links(&self, sandbox: &Sandbox, toolchains: Vec<PathBuf>) -> Vec<&OutsideLink> {
        if self.outside_links.is_empty() || sandbox.isolation() == Isolation::None {
            return Vec::new();
        }
        let view = View::new(sandbox, &self.root, toolchains);
        self.outside_links.iter().filter(|link| !view.shows(&link.target)).collect()
    }

    /// The kernel refuses an overlay on a folder that holds a mount, and on some file systems, so it is tried once.
    /// The answer is for all folders together, as the packages in one find those in another by their real paths.
    pub(crate) fn overlays_packages(&self, sandbox: &Sandbox) -> bool {
        *self
            .overlays_packages
            .get_or_init(|| sandbox.can_overlay(self.scan.package_folders().map(|folder| self.root.join(folder))))
    }

    /// Names the state of the files that git does not ignore.
    pub fn snapshot(&self) -> String {
        self.snapshot.get_or_init(|| digest(format!("{:?}", Vec::from_iter(counted(&self.scan))))).clone()
    }

    /// The workspace as it was when the mirror was opened.
    pub fn survey(&self) -> Survey {
        Survey::of(&self.scan)
    }

    /// Whether the workspace still is as it was when the mirror was opened.
    pub fn is_current(&self, sandbox: &Sandbox) -> bool {
        scan(&self.root, &sandbox.cache, &Cancel::default()).is_ok_and(|now| counted(&now).eq(counted(&self.scan)))
    }

    /// Whether dependencies were installed into this mirror's cache, which another mirror of the workspace lacks.
    pub fn has_installs(&self) -> bool {
        self.cache().join("installed").is_file()
    }

    pub fn note_installs(&self) {
        let mark = self.cache().join("installed");
        if let Err(error) = crate::host_files::clear_way(&self.cache(), &mark).and_then(|()| fs::write(&mark, "")) {
            warn!(%error, "cannot note that dependencies were installed");
        }
    }

    pub(crate) fn base(&self) -> PathBuf {
        self.dir.join("base")
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.dir.join("cache")
    }

    /// A modification time that no other version of a file has had.
    ///
    /// Python trusts its bytecode while a source file keeps its size and its second, and build tools are no stricter.
    pub(crate) fn next_modified_time(&self) -> SystemTime {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut clock = self.clock.lock();
        *clock = now.max(*clock) + 1;
        // The next job may start within this second. If the disk is full, the write that needs this time fails too.
        if let Err(error) = fs::write(self.dir.join("clock"), clock.to_string()) {
            warn!(%error, "cannot keep the mirror's clock");
        }
        UNIX_EPOCH + Duration::from_secs(*clock)
    }

    fn sync(&self, cancel: &Cancel) -> Result<(), SandboxError> {
        let base = self.base();
        let index_path = self.dir.join("index.json");
        let entries = self.scan.entries.iter().map(|(path, entry)| (path.as_os_str().as_bytes(), entry));
        let kept = fs::read(&index_path).ok();
        let now = serde_json::to_vec(&Vec::from_iter(entries)).unwrap_or_default();
        if kept.as_ref() == Some(&now) && base.is_dir() && self.cache().is_dir() {
            // The sweep goes by the folder's time.
            return File::open(&self.dir).and_then(|dir| dir.set_modified(SystemTime::now())).at(&self.dir);
        }
        let index = kept.and_then(|bytes| serde_json::from_slice::<Index>(&bytes).ok());
        // Without its index, a base that a kill left half done is not trusted.
        files::remove(&index_path).at(&index_path)?;
        let fresh = index.is_none();
        for dir in [&base, &self.cache()] {
            if fresh {
                files::remove(dir).at(dir)?;
            }
            fs::create_dir_all(dir).at(dir)?;
        }
        let path_of = |bytes: &[u8]| PathBuf::from(std::ffi::OsStr::from_bytes(bytes));
        let known: BTreeMap<PathBuf, Entry> =
            index.into_iter().flatten().map(|(path, entry)| (path_of(&path), entry)).collect();
        for (path, _) in known.iter().filter(|(path, entry)| self.scan.entries.get(*path) != Some(entry)) {
            files::remove(&base.join(path)).at(&base.join(path))?;
        }
        let next_time = std::cell::LazyCell::new(|| self.next_modified_time());
        for (path, entry) in self.scan.entries.iter().filter(|(path, entry)| known.get(*path) != Some(entry)) {
            cancel.check()?;
            let from = self.root.join(path);
            let to = base.join(path);
            let made = match entry {
                Entry::Dir => fs::create_dir(&to),
                Entry::Link(target) => std::os::unix::fs::symlink(target, &to),
                Entry::Borrowed => Ok(()),
                Entry::File { modified: (seconds, nanos), .. } => {
                    let own = UNIX_EPOCH + Duration::new((*seconds).max(0) as u64, *nanos as u32);
                    files::copy_file(&from, &to, if fresh { own } else { *next_time })
                }
            };
            match made {
                Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {}
                made => made.at(&to)?,
            }
        }
        fs::write(&index_path, now).at(&index_path)
    }
}

fn claim_slot(mirrors: &Path, root: &Path) -> Result<(PathBuf, File), SandboxError> {
    let name = digest(root.as_os_str().as_bytes());
    let mut slot = 0;
    loop {
        let dir = mirrors.join(format!("{name}-{slot}"));
        files::private_dir(&dir)?;
        if let Some(lock) = files::claim(&dir).at(&dir)? {
            return Ok((dir, lock));
        }
        slot += 1;
    }
}

/// The entries that a snapshot is made of.
fn counted(scan: &Scan) -> impl Iterator<Item = (&PathBuf, &Entry)> {
    let ignored: BTreeSet<&PathBuf> = scan.ignored.iter().collect();
    let entries = scan.entries.iter();
    entries.filter(move |(path, entry)| matches!(entry, Entry::File { .. } | Entry::Link(_)) && !ignored.contains(path))
}
