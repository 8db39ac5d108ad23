//! Carries a line from the text it was found in to the text as it is now.
//!
//! Invariant: only the two texts count, not the edits between them. So a reload, a formatter or typing during a run
//! needs no bookkeeping, and undoing an edit restores everything.

use std::ops::Range;

use redgreen_core::{SourceText, edits_between};

/// The changed runs of lines: the old lines of each, counted from 1, and how many stand there now.
pub struct LineMap {
    runs: Vec<(Range<u32>, u32)>,
    last: u32,
}

impl LineMap {
    pub fn new(old: &SourceText, new: &SourceText) -> LineMap {
        let mut runs = Vec::new();
        if old.as_str() != new.as_str() {
            for edit in edits_between(old, new) {
                let first = old.line_of(edit.range.start);
                let removed = lines_in(&old.as_str()[edit.range].into());
                let added = lines_in(&edit.text.as_str().into());
                runs.push((first..first + removed, added));
            }
        }
        LineMap { runs, last: lines_in(new).max(1) }
    }

    /// A line that was rewritten keeps its place in the run; one that was deleted goes to the line after it.
    pub fn follow(&self, line: u32) -> u32 {
        let mut now = line;
        for (old, added) in self.runs.iter().take_while(|(old, _)| old.start <= line) {
            if old.contains(&line) {
                let offset = line - old.start;
                now = now - offset + offset.min(added.saturating_sub(1));
            } else {
                now = now + added - (old.end - old.start);
            }
        }
        now.clamp(1, self.last)
    }
}

/// Without the empty line after a final line end.
fn lines_in(text: &SourceText) -> u32 {
    text.line_count() - u32::from(text.line(text.line_count()).is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_follows_edits() {
        for (new, want) in [
            ("a\nb\nc\n", [1, 2, 3]),
            ("new\na\nb\nnew\nc\n", [2, 3, 5]),
            ("a\nB\nc", [1, 2, 3]),
            ("a\nc\n", [1, 2, 2]),
            ("a\nX\n", [1, 2, 2]),
            ("a\r\nb\r\nc\r\n", [1, 2, 3]),
            ("", [1, 1, 1]),
        ] {
            let map = LineMap::new(&"a\nb\nc\n".into(), &new.into());
            assert_eq!([1, 2, 3].map(|line| map.follow(line)), want, "{new:?}");
        }
    }

    proptest! {
        #![proptest_config(redgreen_fuzz::seeded(256))]

        #[test]
        fn a_line_that_is_kept_is_found_again(fates in prop::collection::vec((any::<bool>(), 0..3usize), 1..12)) {
            let old: String = (1..=fates.len()).map(|line| format!("{line}\n")).collect();
            let lines = fates.iter().zip(old.split_inclusive('\n'));
            let new: String =
                lines.map(|(&(kept, added), line)| "new\n".repeat(added) + if kept { line } else { "" }).collect();
            let old = SourceText::from(old.as_str());
            let new = SourceText::from(new.as_str());
            let map = LineMap::new(&old, &new);
            for (line, (kept, _)) in (1..).zip(fates) {
                prop_assert!(map.follow(line) <= new.line_count());
                prop_assert!(!kept || new.line(map.follow(line)) == old.line(line));
            }
        }
    }
}
