//! Finds the imports that tie a crate's top-level modules into a cycle.

use std::collections::BTreeSet;

use crate::imports::Import;

/// The imports of another top-level module from which a chain of imports leads back.
pub fn cycles_among(imports: &[Import]) -> Vec<&Import> {
    let edges: BTreeSet<(&str, &str)> =
        imports.iter().map(|import| (import.from[0].as_str(), import.to[0].as_str())).collect();
    let mut on_a_cycle = Vec::new();
    for import in imports {
        if import.from[0] != import.to[0] && reaches(&edges, &import.to[0], &import.from[0]) {
            on_a_cycle.push(import);
        }
    }
    on_a_cycle
}

fn reaches(edges: &BTreeSet<(&str, &str)>, start: &str, goal: &str) -> bool {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(module) = pending.pop() {
        for &(from, to) in edges {
            if from == module && seen.insert(to) {
                pending.push(to);
            }
        }
    }
    seen.contains(goal)
}
