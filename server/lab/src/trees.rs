//! A target's two revisions on disk.
//!
//! Invariant: between runs a tree is as it was prepared. A patch is noted before it is written, so the next run takes
//! back what a killed one has left.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use redgreen_core::{Bytes, FileChange, Patch, RelPath, SourceText, digest};
use redgreen_syntax::{Language, Source};
use serde::{Deserialize, Serialize};

use crate::record::Blocker;
use crate::target::{Fault, Origin, Target};
use crate::{files, process};

const STEP_LIMIT: Duration = Duration::from_secs(1800);
const NOT_SOURCES: [&str; 4] = ["node_modules", "target", "build", "dist"];

/// A prepared folder with a patch on top. A copy would not do, as an editable install is tied to its path.
#[derive(Clone, Serialize, Deserialize)]
pub struct Revision {
    pub dir: PathBuf,
    patch: Patch,
}

#[derive(Serialize, Deserialize)]
pub struct Trees {
    pub affected: Revision,
    pub fixed: Revision,
    pub fault: Vec<Fault>,
}

impl Revision {
    /// Fills `dir` from `origin`, unless that has been done.
    pub fn prepare(target: &Target, origin: &Origin, dir: PathBuf) -> Result<Revision, Blocker> {
        let stamp = dir.with_extension("ready");
        let state = digest(format!("{origin:?} {:?}", target.setup));
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&state) {
            for leftover in [&stamp, &dir.with_extension("undo"), &dir] {
                files::remove(leftover)?;
            }
            fs::create_dir_all(&dir)?;
            for step in fetch_commands(origin, &dir) {
                run_command(&step, &target.home)?;
            }
            for step in &target.setup {
                run_command(step, &dir)?;
            }
            fs::write(stamp, state)?;
        }
        let revision = Revision { dir, patch: Patch::default() };
        revision.restore()?;
        Ok(revision)
    }

    pub fn with(&self, patch: &Patch) -> Revision {
        Revision { dir: self.dir.clone(), patch: self.patch.then(patch) }
    }

    /// The patch that `diff` is for this revision.
    pub fn parse(&self, diff: &str) -> Result<Patch, Blocker> {
        Patch::from_diff(diff.as_bytes(), &|file| self.read(file)).map_err(|error| Blocker::tool(error.to_string()))
    }

    pub fn read(&self, file: &RelPath) -> Option<Bytes> {
        match self.patch.get(file) {
            Some(change) => change.after.clone(),
            None => fs::read(file.under(&self.dir)).ok().map(Bytes::from),
        }
    }

    pub fn source(&self, file: &RelPath) -> Option<Source> {
        Source::parse(file.clone(), SourceText::decode(&self.read(file)?))
    }

    /// The project's own files in a known language, in order.
    pub fn sources(&self) -> Vec<RelPath> {
        let mut walk = ignore::WalkBuilder::new(&self.dir);
        walk.parents(false).git_global(false).require_git(false).sort_by_file_path(Ord::cmp).filter_entry(|entry| {
            !NOT_SOURCES.iter().any(|name| entry.file_name() == *name) && !entry.path().join("pyvenv.cfg").exists()
        });
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        files
            .filter_map(|entry| RelPath::below(&self.dir, entry.path()))
            .filter(|it| Language::of(it).is_some())
            .collect()
    }

    /// The patch that gives `source` this text.
    pub fn rewrite(&self, source: &Source, text: &str) -> Option<Patch> {
        let change = FileChange::new(self.read(source.path()), Some(source.text().encode(text)?.into()));
        Some(Patch::from_iter([(source.path().clone(), change)]))
    }

    /// Does `work` while the folder holds this revision.
    pub fn on_disk<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        fs::write(self.dir.with_extension("undo"), serde_json::to_vec(&self.patch.reversed())?)?;
        self.write(&self.patch)?;
        let done = work();
        self.restore()?;
        Ok(done)
    }

    fn restore(&self) -> io::Result<()> {
        let note = self.dir.with_extension("undo");
        let Ok(bytes) = fs::read(&note) else { return Ok(()) };
        // A note that was cut off was followed by no write.
        self.write(&serde_json::from_slice(&bytes).unwrap_or_default())?;
        fs::remove_file(note)
    }

    fn write(&self, patch: &Patch) -> io::Result<()> {
        for (file, change) in patch.files() {
            let path = file.under(&self.dir);
            match &change.after {
                Some(content) => {
                    fs::create_dir_all(file.parent().under(&self.dir))?;
                    fs::write(path, content)?;
                }
                None if path.exists() => fs::remove_file(path)?,
                None => {}
            }
        }
        Ok(())
    }
}

/// The commands that fill `dir`.
fn fetch_commands(origin: &Origin, dir: &Path) -> Vec<Vec<String>> {
    let tree = dir.to_string_lossy();
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>();
    match origin {
        Origin::Git { git, commit } => vec![
            words(&["git", "clone", "--quiet", "--no-checkout", "--", git, &tree]),
            words(&["git", "-C", &tree, "checkout", "--quiet", "--detach", commit]),
        ],
        Origin::Folder { folder } => {
            vec![words(&["cp", "-Rp", "--", &folder.join(".").to_string_lossy(), &tree])]
        }
        Origin::Command { command } => vec![command.iter().map(|it| it.replace("{tree}", &tree)).collect()],
    }
}

/// A manifest's commands are its author's own, and run outside the sandbox.
fn run_command(words: &[String], dir: &Path) -> Result<(), Blocker> {
    let (program, args) = words.split_first().ok_or_else(|| Blocker::setup("a command is empty"))?;
    let program = if program.contains('/') { dir.join(program) } else { program.into() };
    let ended = process::run(Command::new(program).args(args).current_dir(dir), STEP_LIMIT).map_err(Blocker::setup)?;
    if ended.succeeded { Ok(()) } else { Err(Blocker::setup(format!("`{}` failed: {}", words[0], ended.last_error))) }
}
