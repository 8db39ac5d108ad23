//! The time per trial on one project, and on the same code and failures with ten times the tests.

use crate::generated::{RUNNERS, Shape};
use crate::{Measured, Picked, median, search};

const ROUNDS: usize = 3;
const BASE: Shape = Shape { hopeless: 2, ..Shape::of(6) };
/// Every added test runs the same code, so the search cannot simply leave it out.
const SHAPES: [Shape; 3] = [BASE, Shape { copies: 10, ..BASE }, Shape { cases: 10, ..BASE }];

pub fn print(picked: &Picked) {
    // Gradle's workers are Maven's.
    let runners = RUNNERS.iter().filter(|runner| runner.name != "Gradle" && picked.has_row("growth", runner.name));
    for (index, runner) in runners.enumerate() {
        if index == 0 {
            let [few, many, _] = SHAPES.map(Shape::tests);
            println!("\n| Time per trial | {few} tests | {many}, in more files | {many}, in longer files |");
            println!("|---|---|---|---|");
        }
        let projects = SHAPES.map(|shape| runner.generate(shape));
        // The shapes take turns, so that a slow spell of the machine falls on all of them.
        let rounds = [(); ROUNDS].map(|()| projects.each_ref().map(|project| search(project, "20")));
        let cell = |shape: usize| {
            let of = |figure: fn(&Measured) -> f64| median(rounds.iter().map(|round| figure(&round[shape])).collect());
            format!("{:.2} ms, over {:.0}", 1000.0 / of(Measured::trials_per_second), of(|run| run.stat("trials")))
        };
        println!("| {} | {} |", runner.name, [0, 1, 2].map(cell).join(" | "));
    }
}
