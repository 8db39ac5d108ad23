//! A project's files as they were at one moment, such as the start of an agent's work. It needs no git.
//!
//! Invariant: no ignored file and no file of secrets is kept, and a change to one is part of no change since the mark.
//! Each content is stored once for all the marks of a project, and goes with the last of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use redgreen_core::{Bytes, FileChange, MAX_DIFF_BYTES, Patch, RelPath, digest};
use redgreen_sandbox::{Stamp, Survey, entries, read_plain};
use redgreen_syntax::Language;
use serde::{Deserialize, Serialize};

use super::Project;
use super::secrets::{is_env_file, is_named_as_secret};
use super::tree::MAX_SOURCE_BYTES;
use crate::assistants::replace_file;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::cache_dir;

const KEPT_FOR: Duration = Duration::from_secs(3 * 24 * 60 * 60);
const CONTENTS: &str = "contents";
const EXTENSION: &str = "json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mark {
    #[serde(skip)]
    path: PathBuf,
    files: BTreeMap<RelPath, MarkedFile>,
    /// For each objection, how often the work since has been sent back with it.
    pub rounds: BTreeMap<String, u32>,
    pub last_stop: LastStop,
}

/// What became of the last wish to end the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LastStop {
    #[default]
    None,
    SentBack,
    LetThrough,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct MarkedFile {
    stamp: Stamp,
    /// The digest of its content; `None` if that is not kept.
    content: Option<String>,
}

impl Mark {
    /// Marks the files as they are, in place of any earlier mark of this name.
    pub fn take(job: &Job, name: &str) -> Result<Mark, EngineError> {
        let (root, path) = (job.canonical_root()?, path_of(job, name)?);
        let mut mark = Mark { path, ..Mark::default() };
        let survey = Survey::take(&root, &cache_dir(&job.host), &job.cancel).map_err(EngineError::from);
        let filled = survey.and_then(|survey| mark.fill(&root, &survey).map_err(|error| mark.unwritable(&error)));
        // The earlier mark would make later work out of all that has happened since.
        if filled.is_err() && mark.path.exists() {
            fs::remove_file(&mark.path).map_err(|error| mark.unwritable(&error))?;
        }
        filled.map(|()| mark)
    }

    pub fn load(job: &Job, name: &str) -> Option<Mark> {
        Mark::read(&path_of(job, name).ok()?)
    }

    pub fn save(&self) -> Result<(), EngineError> {
        self.write().map_err(|error| self.unwritable(&error))
    }

    /// What leads from the marked files to those on disk.
    pub fn changes_on_disk(&self, job: &Job) -> Result<Patch, EngineError> {
        let root = job.canonical_root()?;
        let survey = Survey::take(&root, &cache_dir(&job.host), &job.cancel)?;
        self.changes(&survey, |file| read_plain(&file.under(&root), MAX_SOURCE_BYTES).map(Bytes::from))
    }

    pub(crate) fn changes_in(&self, project: &Project) -> Result<Patch, EngineError> {
        let read = |file: &RelPath| project.tree.read(file).filter(|bytes| bytes.len() <= MAX_SOURCE_BYTES);
        Ok(self.changes(&project.mirror.survey(), read)?.only(|file, _| project.mirror.can_write(file)))
    }

    fn changes(&self, survey: &Survey, read: impl Fn(&RelPath) -> Option<Bytes>) -> Result<Patch, EngineError> {
        let mut patch = Patch::default();
        let mut bytes = 0;
        let is_written = |(file, stamp): (&RelPath, &Stamp)| self.files.get(file).is_none_or(|it| it.stamp != *stamp);
        let has_new_rules = survey.files.iter().filter(|(file, _)| file.name() == ".gitignore").any(is_written);
        for file in self.files.keys().chain(survey.files.keys()).collect::<BTreeSet<_>>() {
            let (marked, stamp) = (self.files.get(file), survey.files.get(file));
            let before = match marked {
                Some(marked) if Some(&marked.stamp) == stamp => continue,
                Some(MarkedFile { content: None, .. }) => continue,
                Some(MarkedFile { content: Some(name), .. }) => {
                    Some(fs::read(self.folder().join(CONTENTS).join(name)).map_err(|error| self.unwritable(&error))?)
                }
                None if is_kept(file, survey) => None,
                // New code is not hidden by having git ignore it.
                None if has_new_rules && Language::of(file).is_some() => None,
                None => continue,
            };
            let after = read(file);
            if stamp.is_some() && after.is_none() {
                continue;
            }
            if before.as_deref() != after.as_deref() {
                bytes += before.as_ref().map_or(0, Vec::len) + after.as_ref().map_or(0, |after| after.len());
                patch.push(file.clone(), FileChange::new(before.map(Bytes::from), after));
            }
            if bytes > MAX_DIFF_BYTES {
                let remedy = "list generated files in .gitignore";
                return Err(EngineError::BadInput(format!("over {} MB have changed; {remedy}", MAX_DIFF_BYTES >> 20)));
            }
        }
        Ok(patch)
    }

    fn fill(&mut self, root: &Path, survey: &Survey) -> io::Result<()> {
        let contents = self.folder().join(CONTENTS);
        DirBuilder::new().recursive(true).mode(0o700).create(&contents)?;
        let lock = File::open(&contents)?;
        lock.lock()?;
        let others = self.marks_beside();
        for (file, &stamp) in &survey.files {
            let known = others.iter().find_map(|other| other.files.get(file).filter(|known| known.stamp == stamp));
            let mut content = None;
            if is_kept(file, survey) {
                content = known.and_then(|known| known.content.clone());
                if content.is_none()
                    && let Some(bytes) = read_plain(&file.under(root), MAX_SOURCE_BYTES)
                {
                    let path = contents.join(content.insert(digest(&bytes)));
                    if !path.metadata().is_ok_and(|stored| stored.len() == bytes.len() as u64) {
                        fs::write(path, bytes)?;
                    }
                }
            }
            self.files.insert(file.clone(), MarkedFile { stamp, content });
        }
        self.write()?;

        let marks = others.iter().filter(|other| other.path != self.path).chain([&*self]);
        let names = marks.flat_map(|mark| mark.files.values()).filter_map(|file| file.content.as_ref());
        let used: BTreeSet<PathBuf> = names.map(|name| contents.join(name)).collect();
        entries(&contents).into_iter().filter(|path| !used.contains(path)).try_for_each(fs::remove_file)
    }

    /// All those of this project. The old ones are removed.
    fn marks_beside(&self) -> Vec<Mark> {
        let mut marks = Vec::new();
        for path in entries(self.folder()).into_iter().filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        {
            let age = path.metadata().and_then(|meta| meta.modified()).ok().and_then(|time| time.elapsed().ok());
            if age.is_none_or(|age| age < KEPT_FOR) || fs::remove_file(&path).is_err() {
                marks.extend(Mark::read(&path));
            }
        }
        marks
    }

    fn read(path: &Path) -> Option<Mark> {
        let mark: Mark = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        Some(Mark { path: path.to_owned(), ..mark })
    }

    fn write(&self) -> io::Result<()> {
        replace_file(&self.path, &serde_json::to_vec(self)?)
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    fn unwritable(&self, error: &io::Error) -> EngineError {
        EngineError::Setup(format!("cannot use {} ({error}); check XDG_CACHE_HOME", self.folder().display()))
    }
}

fn path_of(job: &Job, name: &str) -> Result<PathBuf, EngineError> {
    let project = digest(job.canonical_root()?.as_os_str().as_encoded_bytes());
    Ok(cache_dir(&job.host).join("marks").join(project).join(digest(name)).with_extension(EXTENSION))
}

fn is_kept(file: &RelPath, survey: &Survey) -> bool {
    !survey.ignored.contains(file) && !is_env_file(file.name()) && !is_named_as_secret(file.name())
}
