//! The fixes that are remembered of a project, and the weight that they give the search's operators.

use std::collections::HashMap;

use redgreen_core::FixState;

use crate::project::Project;
use crate::store::{Fix, Store};

/// What one accepted fix multiplies its operator's odds by. An undone fix counts for nothing: to hold
/// it against its operator would put a worse patch in its place.
const HABIT: f64 = 1.6;
const MAX_HABITS: i32 = 3;

/// What is remembered of one workspace.
#[derive(Default)]
pub(crate) struct Memory(pub Vec<Fix>);

impl Memory {
    pub fn of(project: &Project) -> Memory {
        Memory(Store::open(&project.job.host).and_then(|store| store.fixes(project.mirror.root())).unwrap_or_default())
    }

    /// By how much each operator's odds are raised in this project.
    pub fn habits(&self) -> HashMap<String, f64> {
        let mut scores: HashMap<String, i32> = HashMap::new();
        for fix in &self.0 {
            let score = i32::from(fix.state == FixState::Accepted);
            fix.about.operators.iter().for_each(|operator| *scores.entry(operator.clone()).or_default() += score);
        }
        scores.into_iter().map(|(operator, score)| (operator, HABIT.powi(score.min(MAX_HABITS)))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::FixDetails;

    #[test]
    fn operators_rise_with_accepted_fixes_and_do_not_sink_with_undone_ones() {
        use FixState::{Accepted, Offered, Undone};
        let fix = |(operator, state): (&str, FixState)| {
            let about = FixDetails { operators: vec![operator.to_owned()], ..FixDetails::default() };
            Fix { id: 0, at: 0, state, hunks: Default::default(), about }
        };
        let past = [[("guard", Accepted); 9].as_slice(), &[("name", Accepted), ("number", Offered), ("order", Undone)]];
        let habits = Memory(past.concat().into_iter().map(fix).collect()).habits();
        assert_eq!(["guard", "name", "number", "order"].map(|it| habits[it]), [3, 1, 0, 0].map(|it| HABIT.powi(it)));
    }
}
