//! Notices what changes on disk, which Neovim and Helix do not report: the workspace's files, the folder itself, and the
//! installed dependencies.
//!
//! Invariant: nothing is polled, and a change is told only once the folders that it has made are watched.

mod watches;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use notify::EventKind;
use notify::event::ModifyKind;
use redgreen_core::RelPath;
use redgreen_engine::Job;
use redgreen_engine::track::{self, Survey, is_editor_litter, is_incidental};
use tracing::{debug, warn};

use self::watches::{Trees, Watches, is_in_cache};
use crate::event::{DiskChanges, Event, EventSender};
use crate::paths::real_path;

const MAX_OWN_FOLDERS: usize = 6000;
const MAX_PACKAGE_FOLDERS: usize = 4000;
const MAX_BORROWED_FOLDERS: usize = 1000;
/// How long events are gathered, so that a checkout costs a few surveys and not thousands.
const GATHER: Duration = Duration::from_millis(100);
/// In a large workspace they are gathered for this many times as long as the last report took.
const REST_FACTOR: u32 = 4;
/// In place of the stamp of a file whose change has been told already.
const TOLD: u64 = 0;

enum Message {
    Written(PathBuf),
    /// Its mode or its times have changed.
    Touched(PathBuf),
    /// The system has dropped events.
    Lost,
    Watch(RelPath),
    /// The folders of the dependencies, as a job found them that started at this time.
    Packages(BTreeSet<PathBuf>, SystemTime),
    Stop,
}

pub struct Watcher {
    messages: Sender<Message>,
    asked: BTreeSet<RelPath>,
}

impl Watcher {
    pub fn start(job: Job, events: EventSender) -> Watcher {
        let (messages, received) = mpsc::channel();
        let sender = messages.clone();
        match notify::recommended_watcher(move |event| forward(event, &sender)) {
            Ok(system) => {
                let thread = WatchThread::new(Watches::new(system), job, events);
                std::thread::spawn(move || thread.run(&received));
            }
            // Files are still read again before each run and each edit.
            Err(error) => warn!(%error, "changes from outside the editor will not be noticed"),
        }
        Watcher { messages, asked: BTreeSet::new() }
    }

    /// Adds the folder of a file that is in use, however deep it lies.
    pub fn watch(&mut self, folder: RelPath) {
        if self.asked.insert(folder.clone()) {
            send(&self.messages, Message::Watch(folder));
        }
    }

    /// An install that has changed one of these folders `since` is told as well.
    pub fn watch_packages(&self, folders: BTreeSet<PathBuf>, since: SystemTime) {
        send(&self.messages, Message::Packages(folders, since));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        send(&self.messages, Message::Stop);
    }
}

/// Passes on what the system reports.
fn forward(event: notify::Result<notify::Event>, messages: &Sender<Message>) {
    let Ok(event) = event else { return };
    if event.need_rescan() {
        send(messages, Message::Lost);
    }
    for path in event.paths {
        match event.kind {
            EventKind::Access(_) => {}
            EventKind::Modify(ModifyKind::Metadata(_)) => send(messages, Message::Touched(path)),
            _ => send(messages, Message::Written(path)),
        }
    }
}

fn send(messages: &Sender<Message>, message: Message) {
    if messages.send(message).is_err() {
        debug!("the watcher is not running");
    }
}

struct WatchThread {
    watches: Watches,
    job: Job,
    events: EventSender,
    /// Empty while the workspace's folder is missing.
    survey: Survey,
    asked: BTreeSet<RelPath>,
    packages: Trees,
    /// What runs see without a copy, and where links lead that leave the workspace.
    borrowed: Trees,
    /// Since the last report.
    written: BTreeSet<PathBuf>,
    needs_survey: bool,
    changes: DiskChanges,
}

impl WatchThread {
    fn new(watches: Watches, job: Job, events: EventSender) -> WatchThread {
        WatchThread {
            watches,
            job,
            events,
            survey: Survey::default(),
            asked: BTreeSet::new(),
            packages: Trees::new(MAX_PACKAGE_FOLDERS),
            borrowed: Trees::new(MAX_BORROWED_FOLDERS),
            written: BTreeSet::new(),
            needs_survey: true,
            changes: DiskChanges::default(),
        }
    }

    fn run(mut self, messages: &Receiver<Message>) {
        self.survey = self.take_survey();
        self.watch_own_folders();
        let mut report_at = Some(Instant::now());
        let mut gather = GATHER;
        loop {
            if report_at.take_if(|time| *time <= Instant::now()).is_some() {
                let started = Instant::now();
                self.report_changes();
                gather = GATHER.max(started.elapsed() * REST_FACTOR);
            }
            let message = match report_at {
                Some(time) => messages.recv_timeout(time.saturating_duration_since(Instant::now())),
                None => messages.recv().map_err(RecvTimeoutError::from),
            };
            match message {
                Ok(Message::Written(path)) => self.take_written(path),
                Ok(Message::Touched(path)) => self.needs_survey |= self.own_file(&path).is_some(),
                Ok(Message::Lost) => self.needs_survey = true,
                Ok(Message::Watch(folder)) => {
                    self.watches.add(&folder.under(&self.job.root));
                    self.asked.insert(folder);
                }
                Ok(Message::Packages(folders, since)) => self.take_packages(&folders, since),
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
            }
            if report_at.is_none() && (self.needs_survey || self.changes != DiskChanges::default()) {
                report_at = Some(Instant::now() + gather);
            }
        }
    }

    fn take_survey(&self) -> Survey {
        track::survey(&self.job).unwrap_or_else(|error| {
            debug!(%error, "the folder cannot be listed");
            Survey::default()
        })
    }

    /// The file that `path` names, if a survey could list it.
    fn own_file(&self, path: &Path) -> Option<RelPath> {
        let file = RelPath::below(&self.job.root, path)?;
        if self.borrowed.inner(path).is_some() || is_editor_litter(&file) { None } else { Some(file) }
    }

    fn take_written(&mut self, path: PathBuf) {
        self.watches.remove(&path);
        self.packages.remove(&path);
        self.borrowed.remove(&path);
        if self.packages.has_top_in(&path) {
            self.changes.dependencies = true;
            self.needs_survey = true;
        } else if self.job.root.starts_with(&path) || self.borrowed.has_top_in(&path) {
            self.changes.surroundings.insert(path.clone());
            self.needs_survey = true;
        } else if let Some(inner) = self.packages.inner(&path).or_else(|| self.borrowed.inner(&path)) {
            let name = RelPath::below(Path::new(""), inner).unwrap_or_default();
            if is_in_cache(inner) || is_editor_litter(&name) {
                return;
            }
            if self.packages.inner(&path).is_some() && !is_incidental(&name) {
                self.changes.dependencies = true;
            } else if let Some(top) = path.ancestors().nth(inner.iter().count()) {
                self.changes.surroundings.insert(top.to_owned());
            }
        } else if let Some(file) = self.own_file(&path) {
            self.take_own(file);
        } else {
            return;
        }
        self.written.insert(path);
    }

    /// A log that is being written must not cost a survey each time.
    fn take_own(&mut self, file: RelPath) {
        let is_incidental = !is_source(&self.survey, &file) && file.under(&self.job.root).is_file();
        match self.survey.files.get_mut(&file) {
            Some(stamp) if is_incidental => {
                *stamp = TOLD;
                self.changes.incidental.insert(file);
            }
            _ => self.needs_survey = true,
        }
    }

    fn take_packages(&mut self, folders: &BTreeSet<PathBuf>, since: SystemTime) {
        // A package of the workspace's own is watched as its other files are.
        let is_own = |folder: &PathBuf| self.job.root.starts_with(folder) || self.own_file(folder).is_some();
        let real = folders.iter().filter(|folder| folder.is_absolute()).map(|folder| real_path(folder));
        // One that is gone for now is still watched for.
        let new: Vec<PathBuf> = real.filter(|folder| !is_own(folder) && !self.packages.tops.contains(folder)).collect();
        self.packages.tops.extend(new.iter().cloned());
        self.packages.watch(&mut self.watches, &BTreeSet::new());
        let modified = new.iter().filter_map(|folder| folder.metadata().ok()?.modified().ok());
        self.changes.dependencies |= modified.max().is_some_and(|time| time > since);
    }

    fn report_changes(&mut self) {
        while std::mem::take(&mut self.needs_survey) {
            let now = self.take_survey();
            compare(&self.survey, &now, &self.job.root, &mut self.changes);
            self.survey = now;
            // A file may have been written to a new folder before that was watched.
            self.needs_survey = self.watch_own_folders();
        }
        self.borrowed.tops = self.borrowed_tops();
        let written = std::mem::take(&mut self.written);
        self.packages.watch(&mut self.watches, &written);
        self.borrowed.watch(&mut self.watches, &written);
        let changes = std::mem::take(&mut self.changes);
        if changes != DiskChanges::default() {
            self.events.send(Event::DiskChanged(changes));
        }
    }

    /// Returns whether more are watched now.
    fn watch_own_folders(&mut self) -> bool {
        let root = &self.job.root;
        self.watches.add_above(root);
        let mut has_added = self.watches.add(root);
        let mut folders: Vec<&RelPath> = self.survey.folders.iter().collect();
        folders.sort_by_key(|folder| folder.parts().count());
        for folder in self.asked.iter().chain(folders.into_iter().take(MAX_OWN_FOLDERS)) {
            has_added |= self.watches.add(&folder.under(root));
        }
        has_added
    }

    fn borrowed_tops(&self) -> BTreeSet<PathBuf> {
        let root = &self.job.root;
        let targets = self.survey.links.keys().filter_map(|link| link.under(root).canonicalize().ok());
        let outside = targets.filter(|target| !target.starts_with(root) && !root.starts_with(target));
        let borrowed = self.survey.borrowed.iter().filter(|path| !is_in_cache(Path::new(path.as_str())));
        borrowed.map(|path| path.under(root)).chain(outside).collect()
    }
}

fn is_source(survey: &Survey, file: &RelPath) -> bool {
    !survey.ignored.contains(file) && !is_incidental(file)
}

fn compare(old: &Survey, new: &Survey, root: &Path, changes: &mut DiskChanges) {
    for file in old.files.keys().chain(new.files.keys()) {
        let before = old.files.get(file);
        let after = new.files.get(file);
        if before == after || (before == Some(&TOLD) && after.is_some()) || is_editor_litter(file) {
            continue;
        }
        if is_source(old, file) && is_source(new, file) {
            changes.sources.insert(file.clone());
        } else {
            changes.incidental.insert(file.clone());
        }
    }
    let links = old.links.keys().chain(new.links.keys()).filter(|link| old.links.get(*link) != new.links.get(*link));
    let others = links
        .chain(old.programs.symmetric_difference(&new.programs))
        .chain(old.folders.symmetric_difference(&new.folders))
        .chain(old.borrowed.symmetric_difference(&new.borrowed));
    changes.surroundings.extend(others.filter(|path| !is_editor_litter(path)).map(|path| path.under(root)));
}
