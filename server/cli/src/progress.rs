//! A job's events as one live line on standard error, or as a line for each stage where that is no terminal.

use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use redgreen_core::{Event, Events};
use redgreen_report::terminal::plain;

pub struct Progress {
    line: Option<ProgressBar>,
}

impl Progress {
    pub fn start() -> Progress {
        let live = console::Term::stderr().is_term();
        let style = ProgressStyle::with_template("{spinner:.cyan} {prefix:.bold} {elapsed:.dim} {wide_msg}")
            .ok()
            .filter(|_| live);
        let line = style.map(|style| ProgressBar::new_spinner().with_style(style));
        line.iter().for_each(|line| line.enable_steady_tick(Duration::from_millis(80)));
        Progress { line }
    }

    pub fn events(&self) -> Events {
        let Some(line) = self.line.clone() else {
            return Events::to(|event| {
                if let Event::Stage { stage } = event {
                    // A closed standard error must not end the job.
                    let _ = console::Term::stderr().write_line(&format!("{}...", stage.title()));
                }
            });
        };
        let suspect = Mutex::new(String::new());
        Events::to(move |event| {
            let Ok(mut suspect) = suspect.lock() else { return };
            match event {
                Event::Stage { stage } => {
                    line.set_prefix(stage.title());
                    line.set_message("");
                }
                Event::Progress { tests } | Event::Observed { tests, .. } => {
                    line.set_message(format!("{} passed, {} failed", tests.passed, tests.failed));
                }
                Event::Located { suspects, .. } => {
                    *suspect = suspects
                        .first()
                        .map_or(String::new(), |best| plain(&format!(" · suspect: {}", best.location())));
                }
                Event::Ranked { .. } => {}
                Event::Trials { trials } => line.set_message(format!("{trials} trials{suspect}")),
                Event::Checked { check } => line.set_message(check.name.as_str()),
                Event::Output { .. } | Event::Sources { .. } => {}
            }
        })
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.iter().for_each(ProgressBar::finish_and_clear);
    }
}
