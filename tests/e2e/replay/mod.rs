//! Workers record the calls that tests make of a function, and run versions of it on them.

mod java;
mod javascript;
mod python;

use redgreen_core::{Cancel, Patch, RelPath, Splice, TestId};
use redgreen_runners::{
    CallEnd, CallResult, Change, Level, Replay, Replayed, ReplayedCall, Trial, TrialOutcome, Worker,
};

use crate::support::Project;

const TEST_LIMIT_MS: u64 = 5000;

/// A worker on a project.
struct Bench<'a> {
    project: &'a Project,
    worker: Worker,
    /// Of its replays.
    level: Level,
}

impl<'a> Bench<'a> {
    fn start(project: &'a Project, tests: &[&str]) -> Bench<'a> {
        let worker = project.suite().worker(&Patch::default(), &ids(tests), &Cancel::default());
        Bench { project, worker: worker.unwrap_or_else(|error| panic!("{error:#?}")), level: Level::Fresh }
    }

    /// The first line of `file` that holds `text`, and its number.
    #[track_caller]
    fn line_with(&self, file: &str, text: &str) -> (u32, String) {
        let content = self.project.read(file);
        let found = (1..).zip(content.split_inclusive('\n')).find(|(_, line)| line.contains(text));
        let (number, line) = found.unwrap_or_else(|| panic!("no `{text}` in {file}"));
        (number, line.to_owned())
    }

    /// Puts `new` in place of the first `old` in `file`.
    #[track_caller]
    fn change(&self, file: &str, old: &str, new: &str) -> Change {
        let (number, line) = self.line_with(file, old);
        let splice = Splice { first: number, last: number, text: line.replacen(old, new, 1) };
        Change { file: RelPath::new(file).unwrap(), splice }
    }

    /// A request for the function whose first line holds `declaration`. The first version is the code as it is, and
    /// each of `edits`, an old and a new text in the same file, makes another.
    #[track_caller]
    fn request(&self, file: &str, declaration: &str, name: &str, edits: &[(&str, &str)]) -> Replay {
        let mut versions = vec![Vec::new()];
        for (old, new) in edits {
            versions.push(vec![self.change(file, old, new)]);
        }
        Replay {
            file: RelPath::new(file).unwrap(),
            line: self.line_with(file, declaration).0,
            name: name.to_owned(),
            versions,
            numbers: Vec::new(),
            strings: Vec::new(),
            inputs: 200,
            time_ms: 10_000,
            call_ms: 100,
            as_caller: false,
        }
    }

    #[track_caller]
    fn replay(&mut self, tests: &[&str], replay: &Replay) -> Replayed {
        let tests = ids(tests);
        let trial = Trial { changes: &[], tests: &tests, level: self.level, timeout_ms: TEST_LIMIT_MS, watch: &[] };
        let replayed = self.worker.replay(&trial, replay, &Cancel::default());
        replayed.unwrap_or_else(|error| panic!("{error:#?}")).expect("the worker can replay")
    }

    /// An ordinary trial of the code as it is.
    #[track_caller]
    fn trial(&mut self, tests: &[&str]) -> TrialOutcome {
        let tests = ids(tests);
        let trial = Trial { changes: &[], tests: &tests, level: Level::Swap, timeout_ms: TEST_LIMIT_MS, watch: &[] };
        self.worker.trial(&trial, &Cancel::default()).unwrap_or_else(|error| panic!("{error:#?}")).outcome
    }
}

fn ids(tests: &[&str]) -> Vec<TestId> {
    tests.iter().map(|test| TestId::new(test)).collect()
}

/// The calls that tests really made.
fn recorded(replayed: &Replayed) -> Vec<&str> {
    replayed.inputs.iter().filter(|input| !input.varied).map(|input| input.call.as_str()).collect()
}

#[track_caller]
fn input<'a>(replayed: &'a Replayed, call: &str) -> &'a ReplayedCall {
    let calls: Vec<&str> = replayed.inputs.iter().map(|input| input.call.as_str()).collect();
    let found = replayed.inputs.iter().find(|input| input.call == call);
    found.unwrap_or_else(|| panic!("no `{call}` in {calls:#?}"))
}

/// `3`, `raised ValueError`, `error TypeError` or `hang`, and then what the call has altered: `3; items = [1]`.
fn describe(result: &CallResult) -> String {
    let end = match result.kind {
        CallEnd::Value => result.text.clone(),
        CallEnd::Error if result.raised => format!("raised {}", result.text),
        CallEnd::Error => format!("error {}", result.text),
        CallEnd::Hang => "hang".to_owned(),
    };
    match &result.changed {
        Some(changed) => format!("{end}; {changed}"),
        None => end,
    }
}

/// Asserts what each version makes of a call, in the words of [`describe`]. `-` is a version that did not run.
#[track_caller]
fn check(replayed: &Replayed, call: &str, want: &[&str]) {
    let results = &input(replayed, call).results;
    let got: Vec<String> = results.iter().map(|result| result.as_ref().map_or("-".to_owned(), describe)).collect();
    assert_eq!(got, want, "{call}");
}

/// For each version, whether it behaves on a call as the first does.
#[track_caller]
fn agreement(replayed: &Replayed, call: &str) -> Vec<bool> {
    let results = &input(replayed, call).results;
    let digests: Vec<Option<&String>> = results.iter().map(|result| result.as_ref().map(|it| &it.digest)).collect();
    digests.iter().map(|digest| *digest == digests[0]).collect()
}
