//! Raises the suspects that were changed last.
//!
//! Invariant: this module runs no test.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use redgreen_core::{Evidence, EvidenceKind, Patch, RelPath, edits_between};

use super::timeline::describe;
use crate::locate::{Mark, Support};
use crate::project::delta_debug::lines_of;
use crate::project::git::{self, Revision};
use crate::propose::coordinator::FixCoordinator;

/// Blame is asked for the files of this many of the best suspects, this many commits back.
const SUSPECTS: usize = 12;
const COMMITS: usize = 30;
/// The lifts of a line that is not committed yet, and of one from the latest commit.
const UNCOMMITTED: f64 = 0.4;
const LATEST_COMMIT: f64 = 0.25;

/// `to_head` leads from the project's tree back to the first of `commits`.
pub(super) fn mark(coordinator: &FixCoordinator, to_head: &Patch, commits: &[Revision]) {
    let project = coordinator.project;
    let mark = |file: &RelPath, lines, text: String, lift| {
        let Some(source) = project.tree.source(file) else { return };
        let evidence = Evidence { kind: EvidenceKind::History, text };
        coordinator.mark(Mark { source, lines, tests: Vec::new(), evidence, lift, support: Support::Nothing });
    };
    let commits = &commits[..commits.len().min(COMMITS)];
    let best = coordinator.groups.iter().take(3).flat_map(|group| group.sites.iter().take(SUSPECTS));
    for file in best.map(|site| site.file()).collect::<BTreeSet<_>>() {
        let [head, .., oldest] = commits else { break };
        let mut blamed = git::blame(project, file, &oldest.commit.id, &head.commit.id).unwrap_or_default();
        // Of a statement that several commits wrote, the latest is the one to name.
        blamed.sort_by_key(|(id, _)| std::cmp::Reverse(commits.iter().position(|it| it.commit.id == *id)));
        for (id, lines) in blamed {
            let Some(age) = commits.iter().position(|it| it.commit.id == id && it.commit.id != oldest.commit.id) else {
                continue;
            };
            let text = format!("last changed by {}", describe(&commits[age].commit));
            mark(file, moved(to_head, file, lines), text, LATEST_COMMIT / (1.0 + age as f64 / 5.0));
        }
    }
    // In a new file every line is new, which singles none out.
    for (file, change) in to_head.files().filter(|(_, change)| change.after.is_some()) {
        let text = change.text_before();
        for edit in change.edits() {
            mark(file, lines_of(&text, &edit), "changed since the last commit".to_owned(), UNCOMMITTED);
        }
    }
}

/// Where some lines of an older state are now. `back` leads to that state.
pub(super) fn moved(back: &Patch, file: &RelPath, lines: RangeInclusive<u32>) -> RangeInclusive<u32> {
    let Some(change) = back.get(file) else { return lines };
    let then = change.text_after();
    let now = change.text_before();
    let edits = edits_between(&then, &now);
    let line = |line: u32| {
        let offset = then.line_range(line).start;
        // A line that has been replaced is where its replacement starts.
        let offset = edits.iter().find(|edit| edit.range.contains(&offset)).map_or(offset, |edit| edit.range.start);
        let before = || edits.iter().filter(|edit| edit.range.end <= offset);
        let added: usize = before().map(|edit| edit.text.len()).sum();
        let removed: usize = before().map(|edit| edit.range.len()).sum();
        now.line_of(offset + added - removed)
    };
    line(*lines.start())..=line(*lines.end())
}
