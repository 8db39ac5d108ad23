//! Fixes the project in the current folder, and gives up after two minutes. The project's files stay as they are.

use std::process::ExitCode;
use std::time::Duration;

use redgreen::{Event, Job};

pub fn main() -> ExitCode {
    let running = Job::fix(".").budget(Duration::from_secs(30)).start();

    let canceller = running.canceller();
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(120));
        canceller.cancel();
    });

    for event in running.events() {
        match event {
            Event::Stage { stage } => println!("{}...", stage.title()),
            Event::Checked { check } => println!("  {}: {}", check.name.as_str(), check.detail),
            _ => {}
        }
    }

    let finished = running.wait();
    println!("{}\n{}", finished.report().reason, finished.diff().unwrap_or_default());
    ExitCode::from(finished.report().outcome.exit_code())
}
