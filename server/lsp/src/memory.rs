//! What outlasts the editor: the user's choices, and the last results.
//!
//! Invariant: a choice is stored as a change to what is there, so two editors on one project keep each other's. Writing
//! is done on a thread of its own, as another process may hold the database.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::thread::{self, JoinHandle};

use redgreen_core::{Failure, Suspect, TestId};
use redgreen_engine::{EngineError, Store};
use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::MessageType;

use crate::workspace::Workspace;

const CHOICES: &str = "editor.choices";
const RESULTS: &str = "editor.results";
/// More would only slow the start; the first run brings them all back.
const MAX_FAILURES: usize = 200;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub muted: BTreeSet<TestId>,
    /// The gist of each patch that is not to be offered again.
    pub dismissed: BTreeSet<String>,
    pub paused: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Results {
    pub failures: Vec<Failure>,
    pub causes: Vec<Suspect>,
    pub no_fix: BTreeMap<TestId, String>,
}

#[derive(Default)]
pub struct Memory {
    /// The latest write. It joins the one before it first.
    writer: Option<JoinHandle<()>>,
    kept: Results,
}

impl Memory {
    pub fn join(&mut self) {
        drop(self.writer.take().map(JoinHandle::join));
    }
}

impl Workspace {
    pub fn recall(&mut self) {
        let root = self.files.root.real.clone();
        match Store::open(&self.host) {
            Ok(store) => {
                self.choices = store.get(&root, CHOICES).ok().flatten().unwrap_or_default();
                self.memory.kept = store.get(&root, RESULTS).ok().flatten().unwrap_or_default();
            }
            Err(error) => self.editor.log(format!("Earlier results and choices are not known: {error}")),
        }
        self.findings.restore(self.memory.kept.clone(), &mut self.files);
        self.tests_changed();
        let (job, live, editor) = (self.job(), self.live.clone(), self.editor.clone());
        self.jobs.thread = Some(thread::spawn(move || {
            let overview = live.overview(&job);
            editor.post(job.root, |workspace| workspace.take_overview(overview));
        }));
    }

    pub fn choose(&mut self, change: impl Fn(&mut Choices) + Send + 'static) {
        change(&mut self.choices);
        self.tests_changed();
        let editor = self.editor.clone();
        let complain = move |error| editor.say(MessageType::WARNING, format!("That is not remembered: {error}"));
        let job = self.job_with_buffers();
        self.write(complain, move |store, root| {
            let mut choices = store.get(root, CHOICES).ok().flatten().unwrap_or_default();
            change(&mut choices);
            // A test's parameters are part of its id, so one that holds a secret is muted for this session only.
            let mask = redgreen_engine::mask(&job);
            choices.muted.retain(|id| mask.apply(id.as_str()) == id.as_str());
            store.set(root, CHOICES, &choices)
        });
    }

    pub fn keep_results(&mut self) {
        self.update_view();
        let failures = self.view.failures.iter().take(MAX_FAILURES).cloned().collect();
        let results = Results { failures, causes: self.view.causes.clone(), no_fix: self.findings.no_fix.clone() };
        if results != self.memory.kept {
            self.memory.kept = results.clone();
            let job = self.job_with_buffers();
            self.write(drop, move |store, root| {
                store.set(root, RESULTS, &redgreen_engine::mask(&job).data(&results).unwrap_or_default())
            });
        }
    }

    fn write(
        &mut self,
        failed: impl FnOnce(EngineError) + Send + 'static,
        write: impl FnOnce(&Store, &Path) -> Result<(), EngineError> + Send + 'static,
    ) {
        let (host, root, older) = (self.host.clone(), self.files.root.real.clone(), self.memory.writer.take());
        self.memory.writer = Some(thread::spawn(move || {
            drop(older.map(JoinHandle::join));
            Store::open(&host).and_then(|store| write(&store, &root)).unwrap_or_else(failed);
        }));
    }
}
