//! Stands in for mounts, with symbolic links, where a layer cannot have them.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

/// Makes links that lead to the right place from inside a layer.
pub(crate) struct Linker<'a> {
    /// The workspace on the host.
    pub workspace: &'a Path,
    /// The layer's tree, as a run sees it.
    pub tree: &'a Path,
}

impl Linker<'_> {
    /// The target for a copy of the link at `path`, so that it stays in the layer if it stayed in the workspace.
    pub fn target(&self, path: &Path, target: &Path) -> PathBuf {
        if let Ok(inside) = target.strip_prefix(self.workspace) {
            return self.tree.join(inside);
        }
        match path.canonicalize() {
            Ok(real) if !real.starts_with(self.workspace) && self.tree != self.workspace => real,
            _ => target.to_owned(),
        }
    }

    /// Fills the folder `links` with a link to each package in `packages`, which a run sees at `seen`.
    ///
    /// One link to the whole folder would not do: a workspace package in it would lead back to the original, and
    /// tools could not write their caches there.
    pub fn link_packages(&self, packages: &Path, seen: &Path, links: &Path) -> io::Result<()> {
        fs::create_dir_all(links)?;
        for item in fs::read_dir(packages)?.flatten() {
            let name = item.file_name();
            let text = name.to_string_lossy();
            let link = links.join(&name);
            if let Ok(target) = fs::read_link(item.path()) {
                symlink(self.target(&item.path(), &target), link)?;
            } else if (text.starts_with('@') || text == ".bin") && item.path().is_dir() {
                self.link_packages(&item.path(), &seen.join(&name), &link)?;
            } else if !(text.starts_with(".vite") || text == ".cache" || text == ".tmp") {
                symlink(seen.join(&name), link)?;
            }
        }
        Ok(())
    }
}
