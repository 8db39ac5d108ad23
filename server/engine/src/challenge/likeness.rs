//! Whether two contenders are shown to behave alike. "No difference" says too little where replay has missed the case
//! in which they differ, and the edits themselves can show that it has.

use std::ops::Range;

use redgreen_core::{Patch, TestResult, common_ends};
use redgreen_runners::Run;
use redgreen_syntax::{Kind, Node, Role, Source};

use super::behaviour::Behaviours;
use super::contender::Contender;
use crate::project::tree::Tree;

const LOGICAL_OPERATORS: [&[u8]; 4] = [b"and", b"or", b"&&", b"||"];
const NEGATIONS: [&[u8]; 2] = [b"not ", b"!"];

pub(super) struct Likeness<'a> {
    contenders: &'a [Contender],
    behaviours: &'a Behaviours,
    /// The tree that their patches are for, and its run.
    tree: &'a Tree,
    run: &'a Run,
    /// For each contender, whether replay has missed its boundary.
    unreached: Vec<bool>,
}

impl<'a> Likeness<'a> {
    pub fn new(contenders: &'a [Contender], behaviours: &'a Behaviours, tree: &'a Tree, run: &'a Run) -> Likeness<'a> {
        Likeness { contenders, behaviours, tree, run, unreached: unreached(contenders, behaviours) }
    }

    pub fn are_alike(&self, one: usize, other: usize) -> bool {
        self.behaviours.are_alike(one, other)
            && !self.unreached[one]
            && !self.unreached[other]
            && !differ_in_logic(&self.contenders[one], &self.contenders[other])
            && !differ_in_logic(&self.contenders[other], &self.contenders[one])
            && !self.differ_past_branch(one, other)
            && !self.differ_past_branch(other, one)
    }

    /// A change inside a branch does nothing for the inputs that go the other way, and one outside it may. If no test is
    /// seen to go the other way, replay has had no such input to start from.
    fn differ_past_branch(&self, inside: usize, outside: usize) -> bool {
        let [inside, outside] = [inside, outside].map(|index| &self.contenders[index].patch);
        let Some(file) = inside.paths().next().filter(|file| outside.paths().next() == Some(*file)) else {
            return false;
        };
        let Some(source) = self.tree.source(file) else { return false };
        let (Some(inner), Some(outer)) = (edited_range(inside), edited_range(outside)) else { return false };
        let outer_line = source.text().line_of(outer.start);
        branches_without(&source, &inner, &outer).any(|branch| {
            let (first, last) = branch.lines().into_inner();
            let goes_other_way = |test: &TestResult| {
                test.coverage.touches(file, outer_line, outer_line) && !test.coverage.touches(file, first, last)
            };
            !self.run.results.values().any(goes_other_way)
        })
    }
}

/// The bytes of its first file's text that a patch replaces.
fn edited_range(patch: &Patch) -> Option<Range<usize>> {
    let (_, change) = patch.files().next()?;
    let [before, after] = [change.text_before(), change.text_after()];
    let (head, tail) = common_ends(before.as_str().as_bytes(), after.as_str().as_bytes());
    Some(head..before.as_str().len() - tail)
}

/// The branches that hold `inner`, of the conditionals that do not hold `outer` and stand in one function with it.
fn branches_without<'s>(
    source: &'s Source,
    inner: &Range<usize>,
    outer: &Range<usize>,
) -> impl Iterator<Item = Node<'s>> {
    let holds = |node: Node, range: &Range<usize>| node.start() <= range.start && range.end <= node.end();
    source.root().walk_within(inner.start..inner.end + 1).filter(move |node| {
        let Some(conditional) = node.parent().filter(|up| matches!(up.kind(), Kind::If | Kind::Ternary)) else {
            return false;
        };
        let shares_function = conditional.ancestors().any(|up| up.is(Kind::Function) && holds(up, outer));
        matches!(node.role(), Role::Then | Role::Else)
            && holds(*node, inner)
            && !holds(conditional, outer)
            && shares_function
    })
}

/// `and` for `or` is another truth table than a change that mends an operand, by replacing or negating it. They differ
/// wherever that operand matters, whether an input gets there or not.
fn differ_in_logic(one: &Contender, other: &Contender) -> bool {
    let is_logical = |code: &[u8]| LOGICAL_OPERATORS.contains(&code);
    let Some((old, new)) = replacement(&one.patch) else { return false };
    if !is_logical(old) || !is_logical(new) {
        return false;
    }
    let Some((others_old, others_new)) = replacement(&other.patch) else { return false };
    let other_replaces = !others_old.is_empty() && !others_new.is_empty() && !is_logical(others_old);
    let other_negates = versions(&other.patch).is_some_and(|(old, new)| adds_not(old, new) || adds_not(new, old));
    other_replaces || other_negates
}

/// A patch's first file, before and after.
fn versions(patch: &Patch) -> Option<(&[u8], &[u8])> {
    let (_, change) = patch.files().next()?;
    change.before.as_deref().zip(change.after.as_deref())
}

/// Whether the second text is the first with one more negation.
fn adds_not(plain: &[u8], negated: &[u8]) -> bool {
    let (head, _) = common_ends(plain, negated);
    NEGATIONS.iter().any(|negation| {
        // The operand may start with the same letters, as in `not name`.
        let mut starts = head.saturating_sub(negation.len())..=head;
        starts.any(|start| negated[start..].strip_prefix(*negation) == Some(&plain[start..]))
    })
}

/// The bytes that a patch takes out of its first file, and those that it puts there.
fn replacement(patch: &Patch) -> Option<(&[u8], &[u8])> {
    let (before, after) = versions(patch)?;
    let (head, tail) = common_ends(before, after);
    Some((&before[head..before.len() - tail], &after[head..after.len() - tail]))
}

/// `a > b` and `a >= b` differ where `a` equals `b`. If both pass and no input tells them apart, none has reached that
/// case, and any other change that seems to behave like them may differ there too.
fn unreached(contenders: &[Contender], behaviours: &Behaviours) -> Vec<bool> {
    let mut unreached = vec![false; contenders.len()];
    for (one, strict) in contenders.iter().enumerate() {
        for (other, inclusive) in contenders.iter().enumerate() {
            if includes_boundary(&strict.patch, &inclusive.patch) && behaviours.are_alike(one, other) {
                unreached[one] = true;
                unreached[other] = true;
            }
        }
    }
    unreached
}

fn includes_boundary(strict: &Patch, inclusive: &Patch) -> bool {
    let Some((file, change)) = strict.files().next() else { return false };
    let other = inclusive.get(file).and_then(|other| other.after.as_deref());
    change.after.as_deref().zip(other).is_some_and(|(strict, inclusive)| adds_equality(strict, inclusive))
}

/// Whether the second text is the first, with one `<` or `>` made `<=` or `>=`.
fn adds_equality(strict: &[u8], inclusive: &[u8]) -> bool {
    let at = strict.iter().zip(inclusive).take_while(|(a, b)| a == b).count();
    matches!(strict[..at].last(), Some(b'<' | b'>')) && inclusive[at..].strip_prefix(b"=") == Some(&strict[at..])
}

#[cfg(test)]
mod tests {
    use redgreen_core::RelPath;
    use redgreen_syntax::Source;

    #[test]
    fn a_branch_counts_if_it_holds_one_edit_and_its_conditional_does_not_hold_the_other() {
        let script =
            "function f(s) {\n  return (isList(s) ? s : split(s)).map((p) => upper(p));\n}\nfunction g() { h(); }\n";
        let python = "def f(s):\n    if s:\n        s = split(s)\n    return upper(s) if a else s\n";
        for (file, text, inner, outer, want) in [
            ("m.js", script, "split", "upper", &["split(s)"][..]),
            ("m.js", script, "upper", "split", &[]),
            ("m.js", script, "split", "isList", &[]),
            ("m.js", script, "split", "h()", &[]),
            ("m.py", python, "split", "upper", &["s = split(s)"]),
            ("m.py", python, "upper", "split", &["upper(s)"]),
        ] {
            let source = Source::parse(RelPath::new(file).unwrap(), text.into()).unwrap();
            let [inner, outer] = [inner, outer].map(|word| text.find(word).map(|at| at..at + word.len()).unwrap());
            let found: Vec<&str> = super::branches_without(&source, &inner, &outer).map(|it| it.text()).collect();
            assert_eq!(found, want);
        }
    }

    #[test]
    fn a_negation_is_found_whatever_its_operand_starts_with() {
        for (plain, negated, want) in [
            ("a and b", "a and not b", true),
            ("if name:", "if not name:", true),
            ("if note:", "if not note:", true),
            ("a && b", "!a && b", true),
            ("not a", "a", false),
            ("a", "not b", false),
            ("a", "a", false),
        ] {
            assert_eq!(super::adds_not(plain.as_bytes(), negated.as_bytes()), want, "{plain}, {negated}");
        }
    }

    #[test]
    fn only_a_comparison_that_takes_in_its_boundary_is_a_twin() {
        for (strict, inclusive, want) in [
            ("a > b", "a >= b", true),
            ("a<b", "a<=b", true),
            ("a >= b", "a > b", false),
            ("a > b", "a > b", false),
            ("a > b", "a >= c", false),
            ("a + b", "a += b", false),
        ] {
            assert_eq!(super::adds_equality(strict.as_bytes(), inclusive.as_bytes()), want, "{strict}, {inclusive}");
        }
    }
}
