//! How soon the first hypotheses come, and what a remembered fix costs.

use redgreen_core::Event;
use redgreen_engine::Store;
use redgreen_harness::Project;

use crate::{ROUNDS, fix, measure, median, plain_command, run_plain};

pub fn print() {
    let (plain, fixable) = (Project::fixture("pytest/one_slip"), Project::fixture("pytest/one_slip"));
    let command = plain_command(&plain);
    // A history that has nothing to add must cost nothing.
    fixable.commit();
    fix(&fixable);
    let mut rounds: [Vec<f64>; 4] = Default::default();
    for _ in 0..ROUNDS {
        let (seconds, searched) = (run_plain(&plain, &command), fix(&fixable).seconds);
        let store = Store::open(&fixable.host()).unwrap();
        let events = store.run(store.runs(None).unwrap()[0].id).unwrap().unwrap().events;
        let when = |is_it: fn(&Event) -> bool| events.iter().find(|timed| is_it(&timed.event)).unwrap().seconds;
        let wait = when(|it| matches!(it, Event::Ranked { .. })) - when(|it| matches!(it, Event::Observed { .. }));
        let again = measure(&fixable, &["fix"], &["verified"]);
        let trials = again.json["stats"]["trials"].as_f64().unwrap();
        let figures = [wait / seconds, searched / seconds, again.seconds / seconds, trials];
        rounds.iter_mut().zip(figures).for_each(|(column, figure)| column.push(figure));
    }
    let [wait, searched, again, trials] = rounds.map(median);
    println!(
        "\n| Job | First hypotheses, in plain runs | Fixed and proven | From memory | Its trials |\n|---|---|---|---|---|"
    );
    println!("| proposers | {wait:.2} | {searched:.1} | {again:.1} | {trials} |");
}
