//! Finds the links that lead out of a workspace.

use std::fs;
use std::path::{Path, PathBuf};

use redgreen_core::RelPath;

use crate::scan::{Entry, Scan};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutsideLink {
    pub path: RelPath,
    /// Where it ends, after any further links. It exists.
    pub target: PathBuf,
    /// Whether it is a package in `node_modules`, or git ignores it.
    pub is_generated: bool,
}

pub(crate) fn outside_links(root: &Path, scan: &Scan) -> Vec<OutsideLink> {
    let mut links = Vec::new();
    let mut add = |link: &Path, is_generated: bool| {
        if let Some(path) = RelPath::below(root, link)
            && let Ok(target) = link.canonicalize()
            && !target.starts_with(root)
        {
            links.push(OutsideLink { path, target, is_generated });
        }
    };
    for (path, entry) in &scan.entries {
        if matches!(entry, Entry::Link(_)) {
            add(&root.join(path), scan.ignored_links.contains(path));
        }
    }
    for folder in scan.package_folders() {
        for link in linked_packages(&root.join(folder)) {
            add(&link, true);
        }
    }
    links.sort_by(|a, b| a.path.cmp(&b.path));
    links
}

/// The links in a `node_modules` and in its scopes.
fn linked_packages(folder: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    for item in fs::read_dir(folder).into_iter().flatten().flatten() {
        if item.file_type().is_ok_and(|kind| kind.is_symlink()) {
            links.push(item.path());
        } else if item.file_name().as_encoded_bytes().starts_with(b"@") {
            links.extend(linked_packages(&item.path()));
        }
    }
    links
}
