//! What redgreen costs on a workspace of 50,000 files and 10,000 tests, beside a tenth of it.

use crate::generated::{PYTEST, Shape};
use crate::{fix, measure, median, plain_command, run_plain};

const FILES_PER_MODULE: usize = 50;

pub fn print() {
    println!("\n| Files, tests | Plain run | First `test` | `test` | In plain runs | `fix` | Peak memory |");
    println!("|---|---|---|---|---|---|---|");
    for modules in [100, 1000] {
        let [plain, project] = [(); 2].map(|()| PYTEST.generate(Shape::of(modules)));
        let (file, slip) = PYTEST.slip(Shape::of(modules), 7);
        // With one input, another edit would pass too.
        let tests = project.read("tests/test_m7.py").replace("m7.f5(10) == 75", "(m7.f5(10), m7.f5(0)) == (75, 5)");
        for copy in [&plain, &project] {
            copy.write(&file, &slip);
            copy.write("tests/test_m7.py", &tests);
        }
        // Beside each module and its tests.
        for (module, number) in (0..modules).flat_map(|module| (2..FILES_PER_MODULE).map(move |it| (module, it))) {
            project.write(&format!("assets/{module}/{number}.txt"), "text\n".repeat(200));
        }
        let (command, test) = (plain_command(&plain), || measure(&project, &["test"], &["failing"]));
        let first = test();
        let rounds = [(); 3].map(|()| (run_plain(&plain, &command), test().seconds));
        let middle = |figure: fn((f64, f64)) -> f64| median(rounds.map(figure).to_vec());
        let fixed = fix(&project);
        println!(
            "| {}, {} | {:.1} s | {:.1} s | {:.1} s | {:.2} | {:.1} s | {:.0} MB |",
            modules * FILES_PER_MODULE,
            first.json["tests"]["passed"].as_u64().unwrap() + 1,
            middle(|it| it.0),
            first.seconds,
            middle(|it| it.1),
            middle(|it| it.1 / it.0),
            fixed.seconds,
            fixed.megabytes.max(first.megabytes),
        );
    }
}
