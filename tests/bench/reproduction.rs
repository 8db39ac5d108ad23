//! What a reproduction costs, in plain runs of the one test that it writes.

use std::time::Instant;

use redgreen_harness::Project;

use crate::{ROUNDS, median, run_plain};

const REPORT: &str = "\
```python
cart = Cart(tax_percent=20)
cart.add('desk', 50)
print(cart.total())  # 40, expected 60
```
";

pub fn print() {
    let (reported, tested) = (Project::fixture("pytest/one_slip"), Project::fixture("pytest/one_slip"));
    let report = reported.outer.path().join("report.md");
    std::fs::write(&report, REPORT).unwrap();
    let args = ["repro", "--report", report.to_str().unwrap()];
    let written = tested.run(&[&args[..], &["--apply"]].concat()).is("reproduced").json;
    let (runner, test) = (&written["runners"][0]["command"], &written["reproduction"]["tests"][0]);
    let command = format!("{} {}", runner.as_str().unwrap(), test.as_str().unwrap());
    let reproduce = || {
        let started = Instant::now();
        assert!(reported.redgreen().args(args).output().unwrap().status.success());
        started.elapsed().as_secs_f64()
    };
    run_plain(&tested, &command);
    let first = reproduce();
    let rounds: Vec<(f64, f64)> = (0..ROUNDS).map(|_| (run_plain(&tested, &command), reproduce())).collect();
    let seconds = median(rounds.iter().map(|(plain, _)| *plain).collect());
    let runs = median(rounds.iter().map(|(plain, whole)| whole / plain).collect());
    println!("\n| Job | Plain run of one test | In plain runs | The same, first time |\n|---|---|---|---|");
    println!("| reproduction | {seconds:.2} s | {runs:.1} | {:.1} |", first / seconds);
}
