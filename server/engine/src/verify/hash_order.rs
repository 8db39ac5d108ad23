//! Finds code whose result may differ from process to process, as the order of a set does.

use std::collections::BTreeSet;
use std::sync::{LazyLock, OnceLock};

use redgreen_core::{Patch, TestId};
use redgreen_syntax::Language;
use regex::Regex;

use crate::project::delta_debug::lines_of;
use crate::project::tree::parse;

/// Whether a run's seed decides the order of this test's sets.
pub(super) fn has_seed(test: &TestId) -> bool {
    Language::of(&test.file()).is_some_and(|language| language.testing.has_hash_seed)
}

/// Whether a changed line, or the function around it, makes something whose order or value differs between processes.
pub(super) fn uses_hash_order(patch: &Patch) -> bool {
    // The edits of the reversed patch are at the lines of the patched text.
    for (file, change) in patch.reversed().files() {
        let Some(source) = parse(file, change.before.as_ref()) else { continue };
        let Some(pattern) = pattern_of(source.language()) else { continue };
        let text = source.text();
        let mut lines = BTreeSet::new();
        for edit in change.edits() {
            for line in lines_of(text, &edit) {
                if lines.insert(line)
                    && let Some(function) = source.function_at(line)
                {
                    lines.extend(function.lines);
                }
            }
        }
        if lines.into_iter().any(|line| pattern.is_match(text.line(line))) {
            return true;
        }
    }
    false
}

fn pattern_of(language: &Language) -> Option<&'static Regex> {
    static COMPILED: LazyLock<Vec<OnceLock<Regex>>> = LazyLock::new(|| vec![OnceLock::new(); Language::all().len()]);
    let pattern = language.testing.hash_order?;
    Some(COMPILED[language.index()].get_or_init(|| Regex::new(pattern).expect("the table's pattern is valid")))
}

#[cfg(test)]
mod tests {
    use redgreen_core::{FileChange, RelPath};

    use super::*;

    #[test]
    fn a_changed_function_that_makes_a_set_may_depend_on_the_seed() {
        let code = "def other(xs):\n    return set(xs)\n\ndef f(xs, d):\n    ys = FIRST\n    return LAST\n";
        for (first, last, want) in [
            ("xs", "list(set(ys))", true),
            ("set(xs)", "list(ys)", true),
            ("xs", "[*{y for y in ys}]", true),
            ("xs", "list({*ys})", true),
            ("xs", "list(d.keys() & ys)", true),
            ("xs", "sorted(ys)", false),
            ("xs", "{y: 1 for y in ys}", false),
            ("xs", "d.set(f'{ys}', offset(1))", false),
        ] {
            let text = |last| Some(code.replace("FIRST", first).replace("LAST", last).into_bytes().into());
            let change = FileChange::new(text("None"), text(last));
            assert_eq!(uses_hash_order(&Patch::from_iter([(RelPath::new("m.py").unwrap(), change)])), want, "{last}");
        }
    }

    #[test]
    fn every_pattern_of_the_table_compiles() {
        for language in Language::all() {
            assert_eq!(pattern_of(language).is_some(), language.testing.hash_order.is_some(), "{language:?}");
        }
    }
}
