//! What has changed between two campaigns, on the targets that both have.

use redgreen_core::words::count;

use crate::record::{Finding, name};
use crate::summary::{Row, Summary, table};

/// Markdown, and whether they have a target in common and none has got worse.
pub fn compare(before: &Summary, after: &Summary) -> (String, bool) {
    let earlier = |new: &Row| before.targets.iter().find(|old| old.record.id == new.record.id);
    let pairs: Vec<(&Row, &Row)> = after.targets.iter().filter_map(|new| Some((earlier(new)?, new))).collect();
    let mut is_well = !pairs.is_empty();
    let changes = pairs.iter().filter_map(|(old, new)| {
        let change = match (merit(old).cmp(&merit(new)), findings(old) == findings(new)) {
            (std::cmp::Ordering::Less, _) => "better",
            (std::cmp::Ordering::Greater, _) => "worse",
            (_, false) => "other findings",
            (_, true) => return None,
        };
        is_well &= change != "worse";
        Some(vec![new.record.id.clone(), standing(old), standing(new), change.to_owned()])
    });
    let changes: Vec<_> = changes.collect();
    let (shared, changed) = (count(pairs.len(), "target"), changes.len());
    let text = format!("From {} to {}: of {shared} in both, {changed} changed.\n", before.redgreen, after.redgreen);
    let rows = (changed > 0).then(|| format!("\n{}", table(&["Target", "Before", "After", "Change"], changes)));
    (text + &rows.unwrap_or_default(), is_well)
}

/// No patch is better than one that is not shown to be correct.
fn merit(row: &Row) -> impl Ord {
    let is_doubtful = row.record.is_offered() && !row.record.is_correct();
    (row.record.is_correct(), !is_doubtful, row.reached)
}

fn findings(row: &Row) -> Option<&[Finding]> {
    row.record.replay.as_ref().map(|replay| &replay.findings[..])
}

fn standing(row: &Row) -> String {
    let verdict = row.record.score.as_ref().map(|score| format!(" ({})", name(score.verdict)));
    row.reached.map_or("nothing".to_owned(), name) + &verdict.unwrap_or_default()
}
