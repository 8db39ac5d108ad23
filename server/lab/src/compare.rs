//! What has changed between two campaigns, on the targets that both have.

use std::cmp::Ordering;

use redgreen_core::words::count;

use crate::offers;
use crate::record::{Finding, name};
use crate::summary::{Row, Summary};
use crate::table::table;

/// Markdown, and whether they have a target in common and none has got worse.
pub fn compare(before: &Summary, after: &Summary) -> (String, bool) {
    let mut shared = 0;
    let mut any_is_worse = false;
    let mut rows = Vec::new();
    for new in &after.targets {
        let Some(old) = before.targets.iter().find(|old| old.record.id == new.record.id) else { continue };
        shared += 1;
        let change = match merit(new).cmp(&merit(old)) {
            Ordering::Greater => "better",
            Ordering::Less => {
                any_is_worse = true;
                "worse"
            }
            Ordering::Equal if findings(old) != findings(new) => "other findings",
            Ordering::Equal => continue,
        };
        rows.push(vec![new.record.id.clone(), progress(old), progress(new), change.to_owned()]);
    }
    let targets = count(shared, "target");
    let changed = rows.len();
    let mut text =
        format!("From {} to {}: of {targets} in both, {changed} changed.\n", before.redgreen, after.redgreen);
    if changed > 0 {
        text += &format!("\n{}", table(&["Target", "Before", "After", "Change"], rows));
    }
    (text, shared > 0 && !any_is_worse)
}

/// No patch is better than one that is not shown to be correct.
fn merit(row: &Row) -> impl Ord {
    let is_doubtful = row.record.is_offered() && !row.record.is_correct();
    (row.record.is_correct(), !is_doubtful, row.reached)
}

fn findings(row: &Row) -> Option<&[Finding]> {
    row.record.replay.as_ref().map(|replay| &replay.findings[..])
}

fn progress(row: &Row) -> String {
    if let (None, Some(round)) = (row.reached, row.record.last_round()) {
        return offers::outcome(round);
    }
    let verdict = row.record.score.as_ref().map(|score| format!(" ({})", name(score.verdict)));
    row.reached.map_or("nothing".to_owned(), name) + &verdict.unwrap_or_default()
}
