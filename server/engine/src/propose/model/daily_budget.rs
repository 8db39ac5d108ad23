//! The tokens that a day's unasked jobs may spend, in all projects together.
//!
//! Invariant: a job's whole allowance is booked before its first request, and what it has not used is given back at its
//! end. So a job that is killed cannot overspend.

use std::cmp::Ordering;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use redgreen_sandbox::Host;
use serde::{Deserialize, Serialize};

use crate::error::EngineError;
use crate::store::Store;

const NAME: &str = "model.spent";
const ALL_PROJECTS: &str = "/";
const SECONDS_PER_DAY: u64 = 24 * 60 * 60;

#[derive(Default, Serialize, Deserialize)]
struct Spent {
    /// Days count in UTC.
    day: u64,
    tokens: usize,
}

pub(super) struct Booking {
    host: Host,
    day: u64,
    pub tokens: usize,
}

impl Booking {
    /// At most `wanted` of what is left of `daily`.
    pub fn new(host: &Host, daily: usize, wanted: usize) -> Result<Booking, EngineError> {
        let day = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs() / SECONDS_PER_DAY;
        let mut tokens = 0;
        update(host, day, |spent| {
            tokens = wanted.min(daily.saturating_sub(spent));
            spent + tokens
        })?;
        Ok(Booking { host: host.clone(), day, tokens })
    }

    pub fn settle(&self, used: usize) {
        if let Err(error) = update(&self.host, self.day, |spent| spent.saturating_sub(self.tokens) + used) {
            tracing::warn!(%error, "unused tokens stay booked for today");
        }
    }
}

fn update(host: &Host, day: u64, mut change: impl FnMut(usize) -> usize) -> Result<(), EngineError> {
    Store::open(host)?.update(Path::new(ALL_PROJECTS), NAME, |spent: Spent| match spent.day.cmp(&day) {
        Ordering::Less => Spent { day, tokens: change(0) },
        Ordering::Equal => Spent { day, tokens: change(spent.tokens) },
        Ordering::Greater => spent,
    })
}
