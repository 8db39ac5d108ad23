//! A job's events on standard error: a live line with the ranking of hypotheses below it, or a line for each stage
//! where that is no terminal. It also asks before a revert or a risky patch is applied.

use std::io::IsTerminal;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressStyle};
use redgreen_core::{Event, Events, Report};
use redgreen_engine::Confirm;
use redgreen_report::terminal::{self, plain};

pub struct Progress {
    line: Option<ProgressBar>,
}

impl Progress {
    pub fn start() -> Progress {
        let live = Term::stderr().is_term();
        let style =
            ProgressStyle::with_template("{spinner:.cyan} {prefix:.bold} {elapsed:.dim} {msg}").ok().filter(|_| live);
        let line = style.map(|style| ProgressBar::new_spinner().with_style(style));
        line.iter().for_each(|line| line.enable_steady_tick(Duration::from_millis(80)));
        Progress { line }
    }

    pub fn events(&self) -> Events {
        let Some(line) = self.line.clone() else {
            let last = Mutex::new(None);
            return Events::to(move |event| {
                if let (Event::Stage { stage }, Ok(mut last)) = (event, last.lock())
                    && last.replace(stage) != Some(stage)
                {
                    // A closed standard error must not end the job.
                    let _ = Term::stderr().write_line(&format!("{}...", stage.title()));
                }
            });
        };
        let shown = Mutex::new((String::new(), Vec::new()));
        Events::to(move |event| {
            let Ok(mut shown) = shown.lock() else { return };
            let (status, ranking) = &mut *shown;
            match event {
                Event::Stage { stage } => {
                    line.set_prefix(stage.title());
                    status.clear();
                }
                Event::Progress { tests } | Event::Observed { tests, .. } => {
                    *status = format!("{} passed, {} failed", tests.passed, tests.failed);
                }
                Event::Ranked { hypotheses } => *ranking = hypotheses.iter().map(terminal::hypothesis).collect(),
                Event::Trials { trials } if trials > 0 => *status = format!("{trials} trials"),
                Event::Checked { check } => *status = check.name.as_str().to_owned(),
                _ => return,
            }
            let width = usize::from(Term::stderr().size().1).saturating_sub(1);
            let lines = [&*status].into_iter().chain(&*ranking).map(|text| console::truncate_str(text, width, "…"));
            line.set_message(lines.collect::<Vec<_>>().join("\n"));
        })
    }

    /// Shows the patch and asks. `None` if nobody is there to answer.
    pub fn confirm(&self) -> Option<Confirm> {
        let line = self.line.clone().filter(|_| std::io::stdin().is_terminal())?;
        Some(Arc::new(move |report: &Report| {
            let diff = report.patch.iter().flat_map(|patch| terminal::diff(&patch.to_readable_diff()));
            let reach = report.impact.iter().map(|impact| format!("Reach: {}.", plain(&impact.summary())));
            let lines: Vec<String> = diff.chain(terminal::revert(report)).chain(reach).collect();
            let question = format!("{}\nApply it? [y/N] ", lines.join("\n"));
            let mut answer = String::new();
            let _ = line
                .suspend(|| Term::stderr().write_str(&question).and_then(|()| std::io::stdin().read_line(&mut answer)));
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
        }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.line.iter().for_each(ProgressBar::finish_and_clear);
    }
}
