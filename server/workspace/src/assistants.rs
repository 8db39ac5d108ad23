//! The models and agents at hand, and which of them a job asks.

use std::time::Duration;

use redgreen_engine::{Assistant, Consents, Consult, Job};

/// The search has mostly had its turn before a model is asked. It runs again to find rivals, and must not hold up the
/// model's error.
const SEARCH_BESIDE_MODEL: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Assistants {
    pub all: Vec<Assistant>,
    pub consents: Consents,
}

impl Assistants {
    pub fn offers(&self) -> Vec<&Assistant> {
        self.consents.offers(&self.all)
    }

    /// The user's first choice, if its tokens can be counted and it never asks the user anything.
    pub(crate) fn for_background(&self) -> Option<&Assistant> {
        let is_fit = |it: &&Assistant| !it.is_agent() && !it.is_of_editor() && !it.lacks_model();
        self.offers().into_iter().find(|it| self.consents.allows(it)).filter(is_fit)
    }
}

/// Whom a job asks.
#[derive(Clone, PartialEq)]
pub enum Help {
    None,
    /// Nobody: the first prompt is only written.
    Preview,
    /// Whoever the settings name, with the consent that they give.
    FromSettings,
    From(Box<Assistant>),
}

impl Help {
    pub(crate) fn apply_to(&self, job: &mut Job) {
        job.consult = match self {
            Help::None => Consult::No,
            Help::Preview => Consult::Preview,
            Help::FromSettings | Help::From(_) => Consult::Ask,
        };
        if let Help::From(assistant) = self {
            assistant.assign(job);
            job.overrides.budget = job.settings().ok().map(|it| it.budget.min(SEARCH_BESIDE_MODEL).as_secs_f64());
        }
    }
}
