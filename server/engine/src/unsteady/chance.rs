//! Varies one condition of a test at a time, while the others are held.

use std::time::{SystemTime, UNIX_EPOCH};

use redgreen_runners::{Conditions, RunRequest};

use super::{Lab, RUNS};
use crate::error::EngineError;

/// From far west to far east, so that the date differs in one of them.
const ZONES: [&str; 6] = ["UTC", "Etc/GMT+11", "Etc/GMT-13", "Asia/Kolkata", "America/New_York", "Europe/Berlin"];
/// 37 days, 5 hours, 11 minutes and 7 seconds: a step that changes every part of a date.
const CLOCK_STEP: u64 = ((37 * 24 + 5) * 60 + 11) * 60 + 7;
const VARIANTS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    Random,
    Clock,
    HashSeed,
    Zone,
}

impl Dependence {
    /// What the verdict follows, and the remedy.
    pub fn words(self) -> &'static str {
        match self {
            Dependence::Random => "the random numbers that it draws; seed them, or stand in for them",
            Dependence::Clock => "the clock; give the code a fixed time",
            Dependence::HashSeed => "the hash seed, which orders sets; sort them, or compare without order",
            Dependence::Zone => "the time zone; name a zone in the code or the test",
        }
    }

    fn vary(self, held: &RunRequest, variant: usize) -> RunRequest {
        let mut request = held.clone();
        let conditions = &mut request.conditions;
        match self {
            Dependence::Random => conditions.random = Some(variant as u32),
            Dependence::Clock => conditions.clock = conditions.clock.map(|now| now + variant as u64 * CLOCK_STEP),
            Dependence::HashSeed => request.seed = variant as u32,
            Dependence::Zone => conditions.zone = Some(ZONES[variant % ZONES.len()]),
        }
        request
    }
}

/// `is_steady` says that the test has failed in every run so far, so that one look is all that it is worth.
pub(crate) fn dependence(lab: &Lab, is_steady: bool) -> Result<Option<Dependence>, EngineError> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let held =
        RunRequest { conditions: Conditions { random: Some(0), clock: Some(now), zone: None }, ..lab.request(&[]) };
    let all = [Dependence::Random, Dependence::Clock, Dependence::HashSeed, Dependence::Zone];
    if is_steady {
        let all_varied = |variant| all.iter().fold(held.clone(), |request, it| it.vary(&request, variant));
        if lab.fails(&[all_varied(1), all_varied(2)])? == [true, true] {
            return Ok(None);
        }
    }
    for dependence in all {
        if !lab.has_time() {
            break;
        }
        let variants: Vec<RunRequest> = (0..VARIANTS).map(|variant| dependence.vary(&held, variant)).collect();
        let fails = lab.fails(&variants)?;
        let [Some(passing), Some(failing)] = [false, true].map(|wanted| fails.iter().position(|&it| it == wanted))
        else {
            continue;
        };
        // If the verdict wavers while all is held, it follows something else.
        let follows =
            lab.failures_in(&variants[failing], RUNS)? == RUNS && lab.failures_in(&variants[passing], RUNS)? == 0;
        return Ok(follows.then_some(dependence));
    }
    Ok(None)
}
