//! The fixes that are remembered of a project, and the weight that they give the search's operators.

use std::collections::HashMap;

use redgreen_core::FixState;
use tracing::warn;

use crate::project::Project;
use crate::store::{Fix, Store};

/// What one accepted fix multiplies its operator's score by. An undone fix counts for nothing: to hold
/// it against its operator would put a worse patch in its place.
const WEIGHT_PER_FIX: f64 = 1.6;
const MAX_COUNTED: i32 = 3;

/// What is remembered of one workspace.
#[derive(Default)]
pub(crate) struct Memory(pub Vec<Fix>);

impl Memory {
    pub fn of(project: &Project) -> Memory {
        match Store::open(&project.job.host).and_then(|store| store.fixes(project.mirror.root())) {
            Ok(fixes) => Memory(fixes),
            Err(error) => {
                warn!(%error, "the remembered fixes cannot be read");
                Memory::default()
            }
        }
    }

    /// By how much each operator's score is raised in this project.
    pub fn operator_weights(&self) -> HashMap<String, f64> {
        let mut scores: HashMap<String, i32> = HashMap::new();
        for fix in &self.0 {
            let score = i32::from(fix.state == FixState::Accepted);
            for operator in &fix.about.operators {
                *scores.entry(operator.clone()).or_default() += score;
            }
        }
        scores.into_iter().map(|(operator, score)| (operator, WEIGHT_PER_FIX.powi(score.min(MAX_COUNTED)))).collect()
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
        let weights = Memory(past.concat().into_iter().map(fix).collect()).operator_weights();
        assert_eq!(
            ["guard", "name", "number", "order"].map(|it| weights[it]),
            [3, 1, 0, 0].map(|it| WEIGHT_PER_FIX.powi(it))
        );
    }
}
