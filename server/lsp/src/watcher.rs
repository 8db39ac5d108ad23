//! Notices files that change on disk, which Neovim and Helix do not report.
//!
//! Invariant: only folders that a run would copy are watched, and none recursively, so dependencies and build outputs
//! cost nothing. Nothing is polled.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use redgreen_core::RelPath;
use redgreen_engine::Job;
use redgreen_engine::live::{self, Survey, is_incidental};

use crate::editor::Editor;

/// The smallest limit that Linux has had for one user is 8192, and the editor needs some too.
const MAX_FOLDERS: usize = 6000;
/// How long a new file or folder may wait to be found, so that a checkout costs one survey and not thousands.
const SURVEY_DELAY: Duration = Duration::from_millis(150);

enum Message {
    Written(PathBuf),
    /// The system has dropped events.
    Lost,
    Watch(RelPath),
    Stop,
}

pub struct Watcher {
    messages: Sender<Message>,
    asked: BTreeSet<RelPath>,
}

impl Watcher {
    pub fn start(job: Job, editor: Editor) -> Watcher {
        let (messages, received) = mpsc::channel();
        let sender = messages.clone();
        let inner = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            if event.need_rescan() {
                let _ = sender.send(Message::Lost);
            } else if !matches!(event.kind, EventKind::Access(_) | EventKind::Modify(ModifyKind::Metadata(_))) {
                event.paths.into_iter().for_each(|path| drop(sender.send(Message::Written(path))));
            }
        });
        match inner {
            Ok(inner) => {
                let watching = Watching { inner, job, editor, survey: None, watched: BTreeSet::new() };
                std::thread::spawn(move || watching.run(&received));
            }
            // Files are still read again before each run and each edit.
            Err(error) => editor.log(format!("Changes from outside the editor will not be noticed: {error}")),
        }
        Watcher { messages, asked: BTreeSet::new() }
    }

    /// Adds the folder of a file that is in use, wherever it lies.
    pub fn watch(&mut self, folder: RelPath) {
        if self.asked.insert(folder.clone()) {
            let _ = self.messages.send(Message::Watch(folder));
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.messages.send(Message::Stop);
    }
}

struct Watching {
    inner: RecommendedWatcher,
    job: Job,
    editor: Editor,
    survey: Option<Survey>,
    watched: BTreeSet<RelPath>,
}

impl Watching {
    fn run(mut self, messages: &Receiver<Message>) {
        let (mut survey_at, mut asked) = (Some(Instant::now()), BTreeSet::from([RelPath::default()]));
        loop {
            if survey_at.take_if(|time| *time <= Instant::now()).is_some() && self.survey(&asked) {
                // A file may have been written to a new folder before that was watched.
                survey_at = Some(Instant::now());
            }
            let message = match survey_at {
                Some(time) => messages.recv_timeout(time.saturating_duration_since(Instant::now())),
                None => messages.recv().map_err(RecvTimeoutError::from),
            };
            let is_unknown = match message {
                Ok(Message::Written(path)) => RelPath::below(&self.job.root, &path).is_some_and(|it| self.written(it)),
                Ok(Message::Lost) => true,
                Ok(Message::Watch(folder)) => {
                    self.watch(&folder);
                    asked.insert(folder);
                    false
                }
                Err(RecvTimeoutError::Timeout) => false,
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            };
            survey_at = survey_at.or(is_unknown.then(|| Instant::now() + SURVEY_DELAY));
        }
    }

    /// Returns whether only a survey can tell what this is.
    fn written(&mut self, file: RelPath) -> bool {
        // A folder that was removed or replaced has lost its watch, and so have those in it.
        let is_folder = self.watched.contains(&file);
        self.watched.retain(|folder| !is_folder || !folder.is_within(&file));
        let survey = self.survey.as_mut();
        let is_surveyed = survey.as_ref().is_some_and(|survey| survey.files.contains_key(&file));
        let counts = is_surveyed && survey.as_ref().is_some_and(|survey| counts(survey, &file));
        if let Some(stamp) = survey.and_then(|survey| survey.files.get_mut(&file)) {
            *stamp = TOLD;
        }
        let is_unknown = is_folder || (!is_surveyed && !is_incidental(&file) && self.survey.is_some());
        self.tell(vec![file], counts);
        is_unknown
    }

    /// Tells of what has changed unseen, and returns whether more folders are watched now.
    fn survey(&mut self, asked: &BTreeSet<RelPath>) -> bool {
        let now = live::survey(&self.job).ok();
        if let (Some(old), Some(now)) = (&self.survey, &now) {
            let differs =
                |file: &RelPath| old.files.get(file).is_none_or(|it| *it != TOLD && Some(it) != now.files.get(file));
            let files: BTreeSet<&RelPath> = old.files.keys().chain(now.files.keys()).collect();
            let changed = files.into_iter().filter(|file| differs(file) && counts(old, file) && counts(now, file));
            self.tell(changed.cloned().collect(), true);
        }
        let folders = now.iter().flat_map(|now| &now.folders);
        let mut folders: Vec<_> = folders.filter(|folder| !folder.parts().any(|part| part.starts_with('.'))).collect();
        folders.sort_by_key(|folder| folder.parts().count());
        let added =
            asked.iter().chain(folders.into_iter().take(MAX_FOLDERS)).filter(|folder| self.watch(folder)).count();
        self.survey = now;
        added > 0
    }

    fn watch(&mut self, folder: &RelPath) -> bool {
        !self.watched.contains(folder)
            && self.inner.watch(&folder.under(&self.job.root), RecursiveMode::NonRecursive).is_ok()
            && self.watched.insert(folder.clone())
    }

    fn tell(&self, files: Vec<RelPath>, count: bool) {
        if !files.is_empty() {
            self.editor.post(self.job.root.clone(), move |workspace| workspace.written(&files, count));
        }
    }
}

/// In place of the stamp of a file whose change has been told already.
const TOLD: u64 = 0;

/// Whether tests may depend on the file. Editors and tools write swap files, logs and caches all the time.
fn counts(survey: &Survey, file: &RelPath) -> bool {
    !survey.ignored.contains(file) && !is_incidental(file)
}
