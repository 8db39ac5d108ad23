//! What redgreen knows of package managers, beyond what a runner installs on demand.
//!
//! Invariant: an installer runs in the sandbox, with the network and none of the user's passwords.

mod clean;
mod clone;
mod failure;
mod installed;
mod installer;
mod lock;
mod npm;
mod pip;

use redgreen_core::RelPath;
use redgreen_syntax::Ecosystem;

pub use self::clean::CleanCopy;
pub use self::clone::CloneInstall;
pub use self::failure::{InstallError, InstallFailure};
pub use self::installed::{InstalledPackage, InstalledPackages, version_numbers};
pub use self::installer::Installer;
pub use self::lock::Locker;

/// The managers whose dependencies redgreen changes, for a sentence.
pub const MANAGER_NAMES: &str = "npm, pnpm, Yarn, pip, uv, Poetry, Maven and Gradle";

/// Their managers are not run, so they could not follow a change.
const OTHER_LOCK_FILES: [&str; 4] = ["Pipfile.lock", "pdm.lock", "bun.lock", "gradle.lockfile"];

/// Whether the versions of a project with these files are locked by a manager that redgreen does not run.
pub fn has_other_manager(files: &[RelPath]) -> bool {
    files.iter().any(|file| OTHER_LOCK_FILES.contains(&file.as_str()))
}

/// The part of an imported module's name that its package provides.
pub fn top_module(ecosystem: Ecosystem, module: &str) -> String {
    match ecosystem {
        Ecosystem::Python => module.split('.').next().unwrap_or_default().to_owned(),
        Ecosystem::Node => {
            let parts = if module.starts_with('@') { 2 } else { 1 };
            module.split('/').take(parts).collect::<Vec<_>>().join("/")
        }
        Ecosystem::Java => module.to_owned(),
    }
}

/// Whether a manifest can hold this name as it is, and no installer would take it for an option or a path.
pub fn is_package_name(name: &str) -> bool {
    name.chars().all(|letter| letter.is_ascii_alphanumeric() || "@/._-:".contains(letter))
        && !name.starts_with(['.', '-'])
}
