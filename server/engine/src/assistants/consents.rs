//! What the user has answered, for one project, when asked whether a model or an agent may have its code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Assistant;
use crate::error::EngineError;
use crate::request::Job;
use crate::settings::{is_of_project, state_dir};
use crate::store::Store;

const NAME: &str = "model.consents";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consents {
    /// By [`Assistant::service`].
    answers: BTreeMap<String, bool>,
    /// The id of the one that was last agreed to.
    pub(super) chosen: Option<String>,
}

impl Consents {
    /// Answers that cannot be read count as not given, and so do those of a database that the project has brought along.
    pub fn load(job: &Job) -> Consents {
        let Ok(root) = job.root.canonicalize() else { return Consents::default() };
        if is_of_project(&state_dir(&job.host), &root, &job.host) {
            return Consents::default();
        }
        Store::open(&job.host).and_then(|store| store.get(&root, NAME)).ok().flatten().unwrap_or_default()
    }

    /// Adds an answer to those that are stored.
    pub fn store(job: &Job, assistant: &Assistant, agrees: bool) -> Result<(), EngineError> {
        let mut consents = Consents::load(job);
        consents.note(assistant, agrees);
        Store::open(&job.host)?.set(&job.canonical_root()?, NAME, &consents)
    }

    /// Takes back every answer for this project.
    pub fn forget(job: &Job) -> Result<(), EngineError> {
        Store::open(&job.host)?.set(&job.canonical_root()?, NAME, &Consents::default())
    }

    pub fn note(&mut self, assistant: &Assistant, agrees: bool) {
        self.answers.insert(assistant.service(), agrees);
        if agrees && !assistant.lacks_model() {
            self.chosen = Some(assistant.id());
        }
    }

    pub fn allows(&self, assistant: &Assistant) -> bool {
        assistant.is_approved || self.answers.get(&assistant.service()) == Some(&true)
    }

    pub fn refuses(&self, assistant: &Assistant) -> bool {
        !assistant.is_approved && self.answers.get(&assistant.service()) == Some(&false)
    }

    /// Those for "Fix with …": the first model of each service that is not refused.
    pub fn offers<'a>(&self, assistants: &'a [Assistant]) -> Vec<&'a Assistant> {
        const MAX_OFFERS: usize = 3;
        let mut offers: Vec<&Assistant> = Vec::new();
        for assistant in assistants.iter().filter(|assistant| !self.refuses(assistant)) {
            if offers.len() < MAX_OFFERS && offers.iter().all(|known| known.service() != assistant.service()) {
                offers.push(assistant);
            }
        }
        offers
    }
}
