//! Judges an offered patch against the upstream fix, whatever redgreen's own proof has said of it.
//!
//! Invariant: a patch counts as correct only on evidence. Where there is too little, it is left for review.

use std::collections::{BTreeMap, BTreeSet};

use redgreen_core::words::{brief, count};
use redgreen_core::{Failure, Patch, RelPath, TestId};
use redgreen_repair::variations::test_named;
use redgreen_syntax::{Kind, Node};

use crate::driver::Driver;
use crate::inputs::{Input, vary};
use crate::manifest::Target;
use crate::record::{Blocker, Replay, Score, Verdict, name};
use crate::trees::{Revision, Trees};

/// Many inputs change nothing or are refused at once, so only different results count. Fewer than this say too little.
const MIN_RESULTS: usize = 5;
const MAX_TEST_FILES: usize = 3;

pub fn score(
    driver: &Driver,
    target: &Target,
    trees: &Trees,
    (replay, claimed): (&Replay, &[TestId]),
    diff: &str,
) -> Result<Score, Blocker> {
    let patch = Patch::from_diff(diff.as_bytes(), &|file| trees.affected.read(file));
    let patched = trees.affected.with(&patch.map_err(|error| Blocker::tool(error.to_string()))?);
    let failures = driver.test(&patched, [])?.failures.into_iter().map(|failure| failure.id);
    let broken = failures.filter(|id| claimed.contains(id) || !replay.failing.contains(id)).collect();
    let files: BTreeSet<RelPath> = patched.sources().into_iter().chain(trees.fixed.sources()).collect();
    let is_same = |file: &RelPath| {
        patched.read(file) == trees.fixed.read(file) || code(&patched, file) == code(&trees.fixed, file)
    };
    let (verdict, detail) = match files.iter().all(is_same) {
        true => (Verdict::Same, "it is the upstream fix".to_owned()),
        false => behaviour(driver, target, [&patched, &trees.fixed], replay)?,
    };
    Ok(Score { verdict, detail, broken })
}

/// The tokens of a file, each with its depth, which in Python is all that shows a block.
fn code(revision: &Revision, file: &RelPath) -> Option<Vec<(usize, String)>> {
    let source = revision.source(file)?;
    let is_prose = |node: Node| node.is(Kind::Comment) || node.is_docstring();
    let depth = |node: Node| node.ancestors().filter(|up| up.is(Kind::Block)).count();
    // A string's leaves need not hold all of its text.
    let nodes =
        source.root().walk_except(is_prose).filter(|it| (it.is_leaf() || it.is(Kind::String)) && !is_prose(*it));
    Some(nodes.map(|node| (depth(node), node.text().to_owned())).collect())
}

fn behaviour(
    driver: &Driver,
    target: &Target,
    sides: [&Revision; 2],
    replay: &Replay,
) -> Result<(Verdict, String), Blocker> {
    let review = |detail: String| Ok((Verdict::Review, detail));
    if let Some(report) = &target.report {
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, report)?;
        let [ours, theirs] = sides.map(|side| driver.run(side, &["repro", "--report", &file.path().to_string_lossy()]));
        let (ours, theirs) = (name(ours?.outcome), name(theirs?.outcome));
        if ours != theirs {
            return review(format!("the report is {ours} with the patch, and {theirs} with the upstream fix"));
        }
    }
    let files: BTreeSet<RelPath> = replay.findings.iter().map(|finding| finding.test.file()).collect();
    let mut agreed = BTreeSet::new();
    for source in files.iter().take(MAX_TEST_FILES).filter_map(|file| sides[0].source(file)) {
        let own = replay.findings.iter().filter(|finding| finding.test.file() == *source.path());
        let mut tests: Vec<Node> = own.filter_map(|finding| test_named(&source, finding.test.family(), None)).collect();
        tests.sort_by_key(|test| test.id());
        tests.dedup();
        let (text, inputs) = vary(&source, &tests);
        let observe = |side: &Revision| {
            let varied = side.with(&side.rewrite(&source, &text).unwrap_or_default());
            let run = driver.test_briefly(&varied, [&TestId::new(source.path().as_str())])?;
            Ok::<_, Blocker>(results(&run.failures, &inputs, &side.dir.to_string_lossy()))
        };
        // What the upstream fix itself does not repeat, such as the time of day, is no difference.
        let (ours, theirs, again) = (observe(sides[0])?, observe(sides[1])?, observe(sides[1])?);
        let (Some(ours), Some(theirs), Some(again)) = (ours, theirs, again) else { continue };
        for (number, input) in inputs.iter().enumerate().filter(|(number, _)| theirs[*number] == again[*number]) {
            let (ours, theirs) = (&ours[number], &theirs[number]);
            if let Some(test) = ours.keys().chain(theirs.keys()).find(|test| ours.get(*test) != theirs.get(*test)) {
                let [ours, theirs] =
                    [ours, theirs].map(|it| it.get(test).map_or("a pass".to_owned(), |(result, _)| brief(result, 100)));
                return review(format!("`{}` gives {ours}, and with the upstream fix {theirs}", input.text));
            }
            agreed.extend(theirs.values().map(|(result, _)| result.clone()));
        }
    }
    let results = count(agreed.len(), "different result");
    match agreed.len() >= MIN_RESULTS {
        true => {
            Ok((Verdict::Alike, format!("it agrees with the upstream fix on generated inputs that give {results}")))
        }
        false => review(format!("it is not the upstream fix, and the generated inputs give only {results}")),
    }
}

/// What each test gave, and at which line.
type Results = BTreeMap<TestId, (String, u32)>;

/// For each input, how its tests have failed. `None` if the file has not loaded.
fn results(failures: &[Failure], inputs: &[Input], dir: &str) -> Option<Vec<Results>> {
    let of = |input: &Input| {
        let own = failures.iter().filter(|failure| input.lines.contains(&failure.line));
        own.map(|failure| (failure.id.clone(), (outcome(failure).replace(dir, ""), failure.line))).collect()
    };
    failures.iter().all(|failure| failure.id.name().is_some()).then(|| inputs.iter().map(of).collect())
}

/// The wording of an error is no behaviour that a search could have matched, but its kind is.
fn outcome(failure: &Failure) -> String {
    let is_value = failure.kind.contains("Assertion") || failure.actual.is_some();
    let value = failure.actual.as_ref().map_or_else(|| brief(&failure.message, 300), String::clone);
    if is_value { value } else { failure.kind.clone() }
}
