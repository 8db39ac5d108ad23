//! The dialogs about a model that a folder has open.

use std::collections::BTreeMap;

use redgreen_engine::Assistant;
use redgreen_workspace::Request;

/// What a model is wanted for.
pub enum Purpose {
    /// A request, which has yet to get its help.
    Ask(Box<Request>),
    /// To be the user's choice from now on.
    Keep,
}

/// What a dialog waits for.
pub enum Awaited {
    Assistant(Vec<Assistant>),
    Consent(Box<Assistant>),
    /// The service's list, and then the user's choice from it.
    Model(Box<Assistant>),
}

#[derive(Default)]
pub struct Dialogs {
    open: BTreeMap<u64, (Awaited, Purpose)>,
    count: u64,
}

impl Dialogs {
    /// Returns its number.
    pub fn open(&mut self, awaited: Awaited, purpose: Purpose) -> u64 {
        self.count += 1;
        self.open.insert(self.count, (awaited, purpose));
        self.count
    }

    pub fn close(&mut self, dialog: u64) -> Option<(Awaited, Purpose)> {
        self.open.remove(&dialog)
    }
}
