//! The files of a workspace that a mirror would copy, for those who only need to know what has changed.
//!
//! Invariant: no file is opened but `.gitignore`s, so a survey costs one `stat` for each file.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use redgreen_core::{Cancel, RelPath};

use crate::error::SandboxError;
use crate::scan::{Entry, Scan, scan};

/// Differs once a file has been written, whatever it then holds.
pub type Stamp = u64;

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub files: BTreeMap<RelPath, Stamp>,
    /// Those of the files that git ignores.
    pub ignored: BTreeSet<RelPath>,
    /// Without dependencies, caches and build outputs.
    pub folders: BTreeSet<RelPath>,
    /// Those of the files that may be executed.
    pub programs: BTreeSet<RelPath>,
    /// Each with its target.
    pub links: BTreeMap<RelPath, PathBuf>,
    /// The dependencies, and the large files and folders, that runs see without a copy.
    pub borrowed: BTreeSet<RelPath>,
}

impl Survey {
    /// `root` is canonical, and `own_cache` is left out if it lies there.
    pub fn take(root: &Path, own_cache: &Path, cancel: &Cancel) -> Result<Survey, SandboxError> {
        Ok(Survey::of(&scan(root, own_cache, cancel)?))
    }

    pub(crate) fn of(scan: &Scan) -> Survey {
        let relative = |path: &PathBuf| RelPath::new(path.to_str()?).ok();
        let mut survey = Survey { ignored: scan.ignored.iter().filter_map(relative).collect(), ..Survey::default() };
        for (path, entry) in &scan.entries {
            match entry {
                Entry::Dir => survey.folders.extend(relative(path)),
                Entry::File { size, mode, modified, changed } => {
                    let mut hasher = DefaultHasher::new();
                    (size, modified, changed).hash(&mut hasher);
                    survey.files.extend(relative(path).map(|file| (file, hasher.finish())));
                    if mode & 0o111 != 0 {
                        survey.programs.extend(relative(path));
                    }
                }
                Entry::Link(target) => survey.links.extend(relative(path).map(|link| (link, target.clone()))),
                Entry::Borrowed => survey.borrowed.extend(relative(path)),
            }
        }
        survey
    }
}
