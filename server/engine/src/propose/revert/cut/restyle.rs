//! Writes old code as it would be written today, so that a revert can leave renamed variables and new line ends alone.

use std::collections::{HashMap, HashSet};

use redgreen_core::{Edit, FileChange, Patch, RelPath, SourceText, apply_edits};
use redgreen_syntax::{Kind, Node, Source};

use crate::project::tree::parse;

/// This is a guess. It counts only once the tests have passed with it.
pub(super) fn restyled(revert: &Patch) -> Patch {
    let mut patch = Patch::default();
    for (file, change) in revert.files() {
        let after = restyled_file(file, change).map(Into::into).or(change.after.clone());
        patch.push(file.clone(), FileChange { after, ..change.clone() });
    }
    patch
}

pub(in crate::propose::revert) fn restyled_file(file: &RelPath, change: &FileChange) -> Option<Vec<u8>> {
    if change.before.as_ref()?.contains(&0) || change.after.as_ref()?.contains(&0) {
        return None;
    }
    let now = change.text_before();
    let then = change.text_after();
    let edits = match (parse(file, change.before.as_ref()), parse(file, change.after.as_ref())) {
        (Some(now), Some(then)) => rename_locals(&now, &then),
        _ => Vec::new(),
    };
    let mut text = apply_edits(then.as_str(), &edits)?;
    if let (Some(new), Some(old)) = (only_line_end(&now), only_line_end(&then)) {
        text = text.replace(old, new);
    }
    then.encode(&text)
}

/// The line end of a text that has just one kind.
fn only_line_end(text: &SourceText) -> Option<&'static str> {
    let is_uniform = text.line_count() > 1 && !text.as_str().replace(text.newline(), "").contains(['\r', '\n']);
    if is_uniform { Some(text.newline()) } else { None }
}

fn rename_locals(now: &Source, then: &Source) -> Vec<Edit> {
    let today: HashMap<&str, Node> =
        now.function_nodes().map(|(function, node)| (function.name.as_str(), node)).collect();
    let mut edits = Vec::new();
    let mut done = 0;
    for (function, old) in then.function_nodes() {
        // A nested function has been renamed along with the one around it.
        if old.start() < done {
            continue;
        }
        let Some(new) = today.get(function.name.as_str()) else { continue };
        done = old.end();
        if new.text() != old.text() {
            let renames = renames(*new, old);
            edits.extend(names(old).filter_map(|name| Some(Edit::new(name.range(), *renames.get(name.text())?))));
        }
    }
    edits
}

fn names(function: Node) -> impl Iterator<Item = Node> {
    function.walk().filter(|node| node.is(Kind::Name))
}

/// The variables of `function` that `other` does not mention.
fn own_variables<'a>(function: Node<'a>, other: Node) -> HashSet<&'a str> {
    let theirs: HashSet<&str> = names(other).map(Node::text).collect();
    let variables = names(function).filter(|name| name.is_written() && name.is_variable() && name.is_local());
    variables.map(Node::text).filter(|name| !theirs.contains(name)).collect()
}

/// The new name of each old variable that has one: some line is the same but for the two names.
fn renames<'a>(new: Node<'a>, old: Node<'a>) -> HashMap<&'a str, &'a str> {
    let mut old_lines: HashMap<Vec<&str>, Vec<Vec<&str>>> = HashMap::new();
    for (shape, names) in lines_with(old, &own_variables(old, new)).into_iter().rev() {
        old_lines.entry(shape).or_default().push(names);
    }
    let mut renames = HashMap::new();
    let mut taken = HashSet::new();
    for (shape, new_names) in lines_with(new, &own_variables(new, old)) {
        let old_names = old_lines.get_mut(&shape).and_then(Vec::pop).unwrap_or_default();
        for (old_name, new_name) in old_names.into_iter().zip(new_names) {
            if !renames.contains_key(old_name) && taken.insert(new_name) {
                renames.insert(old_name, new_name);
            }
        }
    }
    renames
}

/// The lines that mention any of `variables`: their tokens with a gap for each, and what stands in the gaps.
/// The longest come first, as they say most.
fn lines_with<'a>(function: Node<'a>, variables: &HashSet<&str>) -> Vec<(Vec<&'a str>, Vec<&'a str>)> {
    let leaves: Vec<Node> = function.walk().filter(|node| node.is_leaf() && !node.is(Kind::Comment)).collect();
    let is_gap = |leaf: &Node| leaf.is(Kind::Name) && variables.contains(leaf.text());
    let mut lines = Vec::new();
    for line in leaves.chunk_by(|a, b| a.line() == b.line()).filter(|line| line.iter().any(is_gap)) {
        let shape: Vec<&str> = line.iter().map(|leaf| if is_gap(leaf) { "" } else { leaf.text() }).collect();
        lines.push((shape, line.iter().copied().filter(is_gap).map(Node::text).collect()));
    }
    lines.sort_by_key(|(shape, _)| std::cmp::Reverse(shape.len()));
    lines
}
