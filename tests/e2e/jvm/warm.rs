//! Trials on a worker.

use redgreen_core::{Cancel, Patch, RelPath, Splice, Status, TestId};
use redgreen_runners::{Change, Level, Run, Suite, Trial, TrialOutcome, TrialReply, Watch, Worker};

use super::{edit, first_run, id, project};
use crate::support::Project;

const LEDGER: &str = "src/main/java/bank/Ledger.java";
const LIMITS: &str = "src/main/java/bank/Limits.java";

fn start(suite: &Suite, patch: &Patch, tests: &[TestId]) -> Worker {
    suite.worker(patch, tests, &Cancel::default()).unwrap_or_else(|error| panic!("{error:#?}"))
}

#[track_caller]
fn ask(worker: &mut Worker, changes: &[Change], tests: &[TestId], level: Level, watch: &[Watch]) -> TrialReply {
    let trial = Trial { changes, tests, level, timeout_ms: 500, watch };
    worker.trial(&trial, &Cancel::default()).unwrap_or_else(|error| panic!("{error:#?}"))
}

fn change(project: &Project, file: &str, from: &str, to: &str) -> Change {
    let text = project.read(file);
    let (line, old) = (1..).zip(text.split_inclusive('\n')).find(|(_, line)| line.contains(from)).unwrap();
    Change {
        file: RelPath::new(file).unwrap(),
        splice: Splice { first: line, last: line, text: old.replace(from, to) },
    }
}

fn verdict(reply: &TrialReply) -> String {
    match (&reply.test, &reply.kind) {
        (Some(test), Some(kind)) => format!("{} {kind}", test.short()),
        _ => format!("{:?}", reply.outcome),
    }
}

pub fn check_every_test_ends_as_it_did_cold(suite: &Suite, run: &Run) {
    let all: Vec<TestId> = run.results.keys().cloned().collect();
    let mut worker = start(suite, &Patch::default(), &all);
    // A class that fails to tear down takes its tests with it.
    let spoilt = |test: &TestId| run.failures().any(|failure| failure.id != *test && failure.id.includes(test));
    for result in run.results.values().filter(|result| !spoilt(&result.id)) {
        let reply = ask(&mut worker, &[], std::slice::from_ref(&result.id), Level::Swap, &[]);
        let want = match result.status {
            Status::Passed => "Passed".to_owned(),
            Status::Skipped => format!("{} Skipped", result.id.short()),
            Status::Failed => format!("{} {}", result.id.short(), result.kind()),
        };
        assert_eq!(verdict(&reply), want, "{}: {reply:?}", result.id);
    }
    let passing: Vec<TestId> = run.passes().map(|result| result.id.clone()).filter(|test| !spoilt(test)).collect();
    assert_eq!(verdict(&ask(&mut worker, &[], &passing, Level::Swap, &[])), "Passed");
}

mod slow {
    use super::*;

    #[test]
    fn a_worker_on_a_patched_tree_gives_the_values_at_a_line() {
        let project = project("maven_one_slip");
        let (cart, tests) = ("src/main/java/shop/Cart.java", [id("shop", "CartTest::total")]);
        let patch = project.patch(&[(cart, Some(&edit(&project, cart, "- tax", "+ tax")))]);
        let mut worker = start(&project.suite(), &patch, &tests);
        let watch = |line: u32, names: &[&str]| Watch {
            file: RelPath::new(cart).unwrap(),
            line,
            names: names.iter().map(|name| name.to_string()).collect(),
        };
        let watches =
            [watch(20, &["i"]), watch(22, &["sum", "item.name", "nothing"]), watch(37, &["tax", "this.items"])];
        let reply = ask(&mut worker, &[], &tests, Level::Swap, &watches);
        assert_eq!(reply.outcome, TrialOutcome::Passed, "{reply:?}");
        let told = reply.visits.iter().map(|visit| {
            let values =
                visit.values.iter().map(|value| format!(" {} {}={:.6}", value.type_name, value.name, value.text));
            format!("{}{}", visit.line, values.collect::<String>())
        });
        let want = [
            "20",
            "20 int i=0",
            "22 int sum=0 String item.name=\"lamp\"",
            "20 int i=1",
            "22 int sum=80 String item.name=\"bulb\"",
            "37 int tax=11 ArrayList this.items=[Item[",
        ];
        assert_eq!(told.collect::<Vec<_>>(), want);
        assert!(reply.visits[5].values[1].methods.contains(&"isEmpty".to_owned()));
    }

    #[test]
    fn a_worker_keeps_no_state_and_outlives_its_candidates() {
        let project = project("maven_stateful").in_layout("elsewhere");
        project.write(LEDGER, project.read(LEDGER).replace('\n', "\r\n"));
        let suite = project.suite();
        first_run(&suite);
        let tests = ["numbersStartAtOne", "feesGrow", "fewEntriesAreFree", "feesAreTakenFromTheBalance"];
        let tests = tests.map(|name| id("bank", &format!("LedgerTest::{name}")));
        let mut worker = start(&suite, &Patch::default(), &tests);
        let unfixed = "feesAreTakenFromTheBalance AssertionError";
        for (file, from, to, want) in [
            (LEDGER, "sum + fee", "sum - fee", "Passed"),
            (LEDGER, "SQUARES[key] + key", "key", "feesGrow AssertionError"),
            (LEDGER, "sum + fee", "sum - fee", "Passed"),
            (LEDGER, "at * at", "at + at", "feesGrow AssertionError"),
            (LEDGER, "opened += 1", "opened += 2", "numbersStartAtOne AssertionError"),
            (LIMITS, "= 2", "= 0", "feesGrow AssertionError"),
            (LEDGER, "public int number()", "public long number()", unfixed),
            (LEDGER, "public int number()", "private int number()", "Invalid"),
            (LEDGER, "sum + fee", "sum + \"\" + fee", "Invalid"),
            (LEDGER, "at = at + 1", "at = at * 1", "numbersStartAtOne Timeout"),
            (LEDGER, "int charged =", "while (entries > 0) {} int charged =", "feesGrow Timeout"),
            (
                LEDGER,
                "int charged =",
                "new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); int charged =",
                "feesGrow Timeout",
            ),
            (LEDGER, "int charged =", "int charged = fee(entries) +", "feesGrow StackOverflowError"),
            (LEDGER, "opened += 1", "System.exit(0)", "numbersStartAtOne Crash"),
            (
                LEDGER,
                "opened += 1",
                "opened += System.setProperty(\"seen\", \"\") == null ? 1 : 2",
                "feesAreTakenFromTheBalance AssertionError",
            ),
            (
                LEDGER,
                "sum + fee",
                "sum - Integer.getInteger(\"none\", System.getProperty(\"seen\") == null ? 0 : 9) - fee",
                "Passed",
            ),
            ("pom.xml", "17", "21", "Unsupported"),
        ] {
            let reply = ask(&mut worker, &[change(&project, file, from, to)], &tests, Level::Swap, &[]);
            assert_eq!(verdict(&reply), want, "{to}: {reply:?}");
        }
        for level in [Level::Swap, Level::Reload, Level::Fresh] {
            assert_eq!(verdict(&ask(&mut worker, &[], &tests, level, &[])), unfixed);
        }
        let gone = [tests[0].clone(), id("bank", "LedgerTest::gone")];
        assert_eq!(verdict(&ask(&mut worker, &[], &gone, Level::Swap, &[])), "gone NotFound");
    }
}
