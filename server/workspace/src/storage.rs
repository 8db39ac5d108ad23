//! What outlasts the process: the user's choices, and the last results.
//!
//! Invariant: a choice is stored as a change to what is there, so two editors on one project keep each other's. Writing
//! is done on a thread of its own, as another process may hold the database. No secret is written.

use std::thread::{self, JoinHandle};

use redgreen_core::Mask;
use redgreen_engine::{Assistant, Consents, EditorModel, EngineError, Job, Store, find_assistants};
use tracing::warn;

use crate::assistants::Assistants;
use crate::choices::{Choice, Choices};
use crate::event::{Event, EventSender};
use crate::findings::StoredResults;
use crate::job_thread::join;

const CHOICES: &str = "editor.choices";
const RESULTS: &str = "editor.results";

pub struct Storage {
    events: EventSender,
    /// The latest write. It joins the one before it first.
    writer: Option<JoinHandle<()>>,
    stored: StoredResults,
}

impl Storage {
    pub fn new(events: EventSender) -> Storage {
        Storage { events, writer: None, stored: StoredResults::default() }
    }

    pub fn load(&mut self, job: &Job) -> Result<(Choices, StoredResults), EngineError> {
        let store = Store::open(&job.host)?;
        self.stored = store.get(&job.root, RESULTS).ok().flatten().unwrap_or_default();
        Ok((stored_choices(&store, job), self.stored.clone()))
    }

    /// `job` has the open documents, as a secret may stand in one that is not saved.
    pub fn store_choice(&mut self, job: Job, choice: Choice) {
        let events = self.events.clone();
        self.write(move || {
            if let Err(error) = write_choice(&job, &choice) {
                events.send(Event::ChoiceNotStored(error.to_string()));
            }
        });
    }

    pub fn store_consent(&mut self, job: Job, assistant: Assistant, agrees: bool) {
        let events = self.events.clone();
        self.write(move || {
            if let Err(error) = Consents::store(&job, &assistant, agrees) {
                events.send(Event::ChoiceNotStored(error.to_string()));
            }
        });
    }

    /// Leads to [`Event::AssistantsFound`], with every consent that was given before.
    pub fn find_assistants(&mut self, look: u64, job: Job, editor_models: Vec<EditorModel>) {
        let events = self.events.clone();
        self.write(move || {
            let consents = Consents::load(&job);
            let all = find_assistants(&job, &editor_models, &consents);
            events.send(Event::AssistantsFound(look, Assistants { all, consents }));
        });
    }

    pub fn has(&self, results: &StoredResults) -> bool {
        *results == self.stored
    }

    /// `mask` is that of the job which has just ended. Finding the secrets is slow, so it is done only without one.
    pub fn store_results(&mut self, job: Job, results: StoredResults, mask: Option<Mask>) {
        self.stored = results.clone();
        self.write(move || {
            let mask = mask.unwrap_or_else(|| redgreen_engine::mask(&job));
            let masked = mask.data(&results).unwrap_or_default();
            if let Err(error) = Store::open(&job.host).and_then(|store| store.set(&job.root, RESULTS, &masked)) {
                warn!(%error, "the results are not kept for the next session");
            }
        });
    }

    pub fn join(&mut self) {
        join(&mut self.writer);
    }

    fn write(&mut self, write: impl FnOnce() + Send + 'static) {
        let mut previous = self.writer.take();
        self.writer = Some(thread::spawn(move || {
            join(&mut previous);
            write();
        }));
    }
}

fn stored_choices(store: &Store, job: &Job) -> Choices {
    store.get(&job.root, CHOICES).ok().flatten().unwrap_or_default()
}

fn write_choice(job: &Job, choice: &Choice) -> Result<(), EngineError> {
    let store = Store::open(&job.host)?;
    let mut choices = stored_choices(&store, job);
    choices.apply(choice);
    if !choices.muted.is_empty() {
        // A test's parameters are part of its id, so one that holds a secret is muted for this session only.
        let mask = redgreen_engine::mask(job);
        choices.muted.retain(|id| mask.apply(id.as_str()) == id.as_str());
    }
    store.set(&job.root, CHOICES, &choices)
}
