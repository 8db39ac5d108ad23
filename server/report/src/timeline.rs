//! The events of a whole command, cloning and publishing included, readable while it runs.
//!
//! Invariant: however long the job, the list stays small, and it keeps the first and the last event of every kind.

use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use redgreen_core::{Event, Events, TimedEvent};

/// How many events of one kind are kept.
pub(crate) const PER_KIND: usize = 400;
/// The length at which the list is thinned. It is more than all kinds together keep.
const THIN_AT: usize = 8000;

/// Clones share one list.
#[derive(Clone)]
pub struct Timeline {
    started: Instant,
    events: Arc<Mutex<Vec<TimedEvent>>>,
}

impl Timeline {
    pub fn start() -> Timeline {
        Timeline { started: Instant::now(), events: Arc::default() }
    }

    /// Notes each event, and passes it on.
    pub fn listening(&self, next: Events) -> Events {
        let timeline = self.clone();
        Events::to(move |event| {
            timeline.push(event.clone());
            next.emit(event);
        })
    }

    pub fn seconds(&self) -> f64 {
        self.started.elapsed().as_millis() as f64 / 1000.0
    }

    pub fn events(&self) -> Vec<TimedEvent> {
        thinned(&self.events.lock(), PER_KIND)
    }

    fn push(&self, event: Event) {
        let mut events = self.events.lock();
        events.push(TimedEvent { seconds: self.seconds(), event });
        if events.len() >= THIN_AT {
            *events = thinned(&events, PER_KIND);
        }
    }
}

/// Of each kind that has more than `limit` events, keeps the first, and the last in each of `limit` spans of time.
pub(crate) fn thinned(events: &[TimedEvent], limit: usize) -> Vec<TimedEvent> {
    let seconds = |at: usize| events[at].seconds;
    let mut kinds: HashMap<_, Vec<usize>> = HashMap::new();
    for (at, timed) in events.iter().enumerate() {
        kinds.entry(discriminant(&timed.event)).or_default().push(at);
    }
    let mut kept = Vec::new();
    for all in kinds.into_values() {
        if all.len() <= limit {
            kept.extend(all);
            continue;
        }
        let start = seconds(all[0]);
        let end = seconds(all[all.len() - 1]);
        let span = |at: usize| ((seconds(at) - start) / (end - start) * limit.saturating_sub(2) as f64) as usize;
        kept.push(all[0]);
        kept.extend(all[1..].chunk_by(|&a, &b| span(a) == span(b)).filter_map(<[usize]>::last));
    }
    kept.sort_unstable();
    kept.into_iter().map(|at| events[at].clone()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(64))]

        #[test]
        fn thinning_keeps_the_order_and_both_ends(pauses in prop::collection::vec(0..4u8, 1..200)) {
            let mut seconds = 0.0;
            let rare = Event::Output { text: String::new() };
            let timed = |(pause, trials): (&u8, u64)| {
                seconds += f64::from(*pause);
                TimedEvent { seconds, event: Event::Trials { trials } }
            };
            let mut all: Vec<TimedEvent> = pauses.iter().zip(0..).map(timed).collect();
            all.insert(1, TimedEvent { seconds: all[0].seconds, event: rare });
            let kept = thinned(&all, 10);
            let count = |it: &TimedEvent| if let Event::Trials { trials } = it.event { Some(trials) } else { None };
            let counts: Vec<u64> = kept.iter().filter_map(count).collect();
            prop_assert!(counts.is_sorted() && counts.len() <= 10 && kept.len() == counts.len() + 1);
            prop_assert_eq!((counts[0], counts[counts.len() - 1]), (0, pauses.len() as u64 - 1));
        }
    }
}
