//! The one stream of events that every view of a running job is drawn from.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::check::Check;
use crate::findings::{Failure, Hypothesis, Suspect};
use crate::origin::Excerpt;
use crate::testing::{TestCounts, TestId};

/// A step of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Fetch,
    Snapshot,
    Install,
    Reproduce,
    Observe,
    Locate,
    History,
    Search,
    Consult,
    Verify,
    Publish,
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Stage::Fetch => "Fetching",
            Stage::Publish => "Opening the pull request",
            Stage::Snapshot => "Copying the project",
            Stage::Install => "Installing dependencies",
            Stage::Reproduce => "Reproducing the report",
            Stage::Observe => "Running the tests",
            Stage::Locate => "Locating the cause",
            Stage::History => "Looking for the change that broke it",
            Stage::Search => "Searching for a fix",
            Stage::Consult => "Asking the model",
            Stage::Verify => "Proving the patch",
        }
    }
}

/// What a running job has found or begun.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Stage {
        stage: Stage,
    },
    /// The first run is under way.
    Progress {
        tests: TestCounts,
    },
    /// The first run has ended.
    Observed {
        tests: TestCounts,
        failures: Vec<Failure>,
    },
    /// The end of the first run's console text.
    Output {
        text: String,
    },
    /// The code around failures or suspects. It adds to what was sent before.
    Sources {
        excerpts: Vec<Excerpt>,
    },
    /// The ranking so far; a later one replaces it.
    Located {
        suspects: Vec<Suspect>,
        /// The group of each failing test that has one.
        groups: BTreeMap<TestId, usize>,
    },
    /// The competing hypotheses so far, best first; a later one replaces them.
    Ranked {
        hypotheses: Vec<Hypothesis>,
    },
    Trials {
        trials: u64,
    },
    Checked {
        check: Check,
    },
}

/// An event, and how long after its job's start it came.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimedEvent {
    pub seconds: f64,
    #[serde(flatten)]
    pub event: Event,
}

/// Where a job sends its events. It is called from any of the job's threads and must not block.
#[derive(Clone, Default)]
pub struct Events(Option<Arc<dyn Fn(Event) + Send + Sync>>);

impl Events {
    pub fn to(listener: impl Fn(Event) + Send + Sync + 'static) -> Events {
        Events(Some(Arc::new(listener)))
    }

    pub fn emit(&self, event: Event) {
        if let Some(listener) = &self.0 {
            listener(event);
        }
    }

    pub fn stage(&self, stage: Stage) {
        self.emit(Event::Stage { stage });
    }
}
