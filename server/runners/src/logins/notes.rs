//! Package managers note where they have fetched from, with whatever password or token stands in the address. Tests
//! need the packages and never those notes.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ignore::WalkBuilder;
use lazy_regex::{Lazy, Regex, lazy_regex};
use redgreen_core::digest;
use redgreen_sandbox::read_plain;

use crate::error::RunnerError;
use crate::runner::Context;

const MAVEN_NOTES: [&str; 3] = [".lastUpdated", "resolver-status.properties", "m2e-lastUpdated.properties"];
const GRADLE_NOTE: &str = "resource-at-url.bin";
/// The lock files of npm, Yarn and pnpm, and what each keeps in `node_modules`.
const NODE_NOTES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "lock.yaml", ".modules.yaml", ".yarn-integrity"];
const MAX_NOTE_BYTES: usize = 256 << 20;

/// An address with a user or a query.
static LOGIN: Lazy<Regex> = lazy_regex!(r"://[!-.0-~]*@|://[!-~]*\?[\w-]+=");

fn is_named(file: &Path, endings: &[&str]) -> bool {
    endings.iter().any(|ending| file.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
}

fn is_library_note(file: &Path) -> bool {
    is_named(file, &MAVEN_NOTES) || is_named(file, &[GRADLE_NOTE])
}

/// What is below a folder, but for folders. Links are not followed.
fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let items = WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = items.filter(|item| item.depth() > 0 && item.file_type().is_some_and(|kind| !kind.is_dir()));
    files.map(ignore::DirEntry::into_path)
}

/// Deletes the notes of an install that was given the user's routes to a registry.
pub(crate) fn forget_routes(cache: &Path) -> io::Result<()> {
    for note in files_below(cache).filter(|file| is_named(file, &MAVEN_NOTES) || is_named(file, &NODE_NOTES)) {
        fs::remove_file(note)?;
    }
    Ok(())
}

/// A folder of the user's downloaded libraries: Maven's local repository, or Gradle's cache of modules.
pub(crate) struct Libraries {
    pub folder: PathBuf,
    /// Where a view of it goes. `None` in the workspace, all of which tests may read.
    view: Option<PathBuf>,
    /// Addresses and values from the user's own settings. A token in a path has no shape to be known by.
    private: Vec<String>,
    has_logins: OnceLock<bool>,
    refreshed: OnceLock<io::Result<()>>,
}

impl Libraries {
    pub fn new(context: &Context, folder: PathBuf, private: Vec<String>) -> Libraries {
        // Gradle finds its cache by the folder's name.
        let views = context.cache.join("libraries").join(digest(folder.as_os_str().as_encoded_bytes()));
        let view = views.join(folder.file_name().unwrap_or_default());
        let view = if folder.starts_with(context.mirror.root()) { None } else { Some(view) };
        Libraries { folder, view, private, has_logins: OnceLock::new(), refreshed: OnceLock::new() }
    }

    /// The folder that runs may read: the user's own or, if its notes hold a login, a view of it without them.
    pub fn shown(&self) -> &Path {
        match &self.view {
            Some(view) if *self.has_logins.get_or_init(|| self.find_login()) => view,
            _ => &self.folder,
        }
    }

    /// Brings the view up to date, if one is shown.
    pub fn prepare(&self) -> Result<(), RunnerError> {
        let shown = self.shown();
        if shown != self.folder
            && let Err(error) = self.refreshed.get_or_init(|| refresh(&self.folder, shown))
        {
            return Err(RunnerError::Setup(format!(
                "{} holds logins, and cannot be shown to the tests without them ({error}); make room in {}",
                self.folder.display(),
                shown.display()
            )));
        }
        Ok(())
    }

    fn find_login(&self) -> bool {
        files_below(&self.folder).filter(|file| is_library_note(file)).any(|note| {
            let bytes = read_plain(&note, MAX_NOTE_BYTES).unwrap_or_default();
            holds_login(&String::from_utf8_lossy(&bytes), &self.private)
        })
    }
}

fn holds_login(note: &str, private: &[String]) -> bool {
    // A properties file escapes the colons and equals signs of an address.
    let note = note.replace('\\', "");
    LOGIN.is_match(&note) || private.iter().any(|text| note.contains(text))
}

/// Makes `view` hold the files of `folder`, but for the notes. Several jobs may do so at once.
fn refresh(folder: &Path, view: &Path) -> io::Result<()> {
    let stamp = |file: &Path| file.symlink_metadata().ok().map(|meta| (meta.len(), meta.modified().ok()));
    let moved = |file: &Path, from: &Path, to: &Path| to.join(file.strip_prefix(from).unwrap_or(file));
    for file in files_below(view) {
        if stamp(&file) != stamp(&moved(&file, view, folder)) {
            unless_gone(fs::remove_file(file))?;
        }
    }
    for file in files_below(folder).filter(|file| !is_library_note(file)) {
        let place = moved(&file, folder, view);
        if stamp(&place).is_none() {
            unless_gone(share(&file, &place, view.parent().unwrap_or(view)))?;
        }
    }
    Ok(())
}

/// A symbolic link would need the original to be in sight. A copy is made in `aside`, so that it appears whole.
fn share(file: &Path, place: &Path, aside: &Path) -> io::Result<()> {
    fs::create_dir_all(place.parent().unwrap_or(aside))?;
    if fs::hard_link(file, place).is_ok() {
        return Ok(());
    }
    let mut copy = tempfile::NamedTempFile::new_in(aside)?;
    io::copy(&mut File::open(file)?, &mut copy)?;
    copy.as_file().set_modified(file.metadata()?.modified()?)?;
    copy.persist(place)?;
    Ok(())
}

fn unless_gone(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write(folder: &Path, name: &str, text: &str) {
        let file = folder.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&file);
        fs::write(file, text).unwrap();
    }

    fn listing(folder: &Path) -> Vec<String> {
        let line = |file: PathBuf| {
            format!("{} {}", file.strip_prefix(folder).unwrap().display(), fs::read_to_string(&file).unwrap())
        };
        let mut lines: Vec<String> = files_below(folder).map(line).collect();
        lines.sort();
        lines
    }

    #[test]
    fn a_login_is_known_by_its_shape_or_by_the_users_settings() {
        let private = ["https://mirror.invalid/a1b2c3/maven".to_owned()];
        for (note, want) in [
            (r"http\://me\:secret@repo.invalid/.lastUpdated=1", true),
            (r"https\://token@repo.invalid/.error=", true),
            (r"https\://repo.invalid/m2?key\=secret.lastUpdated=1", true),
            (r"https\://mirror.invalid/a1b2c3/maven/.lastUpdated=1", true),
            (r"https\://repo.invalid/maven2/.lastUpdated=1", false),
            (r"@default-central-https\://repo.invalid/maven2/.lastUpdated=1", false),
        ] {
            assert_eq!(holds_login(note, &private), want, "{note}");
        }
    }

    #[test]
    fn a_view_follows_its_folder_and_never_has_the_notes() {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("repository");
        let view = outer.path().join("views/repository");
        for name in ["a/a.jar", "a/gone.jar", "a/b.jar.lastUpdated", "a/resolver-status.properties"] {
            write(&folder, name, "old");
        }
        refresh(&folder, &view).unwrap();
        assert_eq!(listing(&view), ["a/a.jar old", "a/gone.jar old"]);

        fs::remove_file(folder.join("a/gone.jar")).unwrap();
        write(&folder, "a/a.jar", "newer");
        write(&folder, "b/b.jar", "new");
        refresh(&folder, &view).unwrap();
        assert_eq!(listing(&view), ["a/a.jar newer", "b/b.jar new"]);
    }

    #[test]
    fn an_install_keeps_its_packages_and_loses_its_notes() {
        let cache = tempfile::tempdir().unwrap();
        let kept = ["jvm/a.jar", "node/node_modules/a/package.json"];
        let notes = [
            "jvm/a.pom.lastUpdated",
            "node/package-lock.json",
            "node/pnpm-lock.yaml",
            "node/node_modules/.package-lock.json",
            "node/node_modules/.modules.yaml",
        ];
        for name in kept.iter().chain(&notes) {
            write(cache.path(), name, "text");
        }
        forget_routes(cache.path()).unwrap();
        assert_eq!(listing(cache.path()), kept.map(|name| format!("{name} text")));
    }
}
