//! A job's events on standard error: a live line with the ranking of hypotheses below it, or a line for each stage
//! where that is no terminal. It also asks before a revert or a risky patch is applied.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use console::Term;
use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use redgreen_core::{Event, Events, Report};
use redgreen_engine::Confirm;
use redgreen_report::terminal::{self, plain};

use crate::output;

const TEMPLATE: &str = "{spinner:.cyan} {prefix:.bold} {elapsed:.dim} {msg}";
const TICK: Duration = Duration::from_millis(80);

/// Dropping it clears the display.
pub struct Progress {
    /// `None` where standard error is no terminal.
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn start() -> Progress {
        if !Term::stderr().is_term() {
            return Progress { bar: None };
        }
        let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style);
        bar.enable_steady_tick(TICK);
        output::set_progress_bar(Some(bar.clone()));
        Progress { bar: Some(bar) }
    }

    pub fn events(&self) -> Events {
        let Some(bar) = self.bar.clone() else { return stage_lines() };
        let display = Mutex::new(Display { bar, status: String::new(), ranking: Vec::new() });
        Events::to(move |event| display.lock().show(event))
    }

    /// Shows the patch and asks. `None` if nobody is there to answer.
    pub fn confirm(&self) -> Option<Confirm> {
        let bar = self.bar.clone()?;
        if !io::stdin().is_terminal() {
            return None;
        }
        Some(Arc::new(move |report: &Report| {
            let question = apply_question(report);
            let answer = bar.suspend(|| ask(&question)).unwrap_or_default();
            matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
        }))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
            output::set_progress_bar(None);
        }
    }
}

/// Prints a line whenever the stage changes, and the first suspect.
fn stage_lines() -> Events {
    let last = Mutex::new(None);
    let has_shown_cause = AtomicBool::new(false);
    Events::to(move |event| {
        if let Event::Located { suspects, .. } = &event
            && let Some(first) = suspects.first()
            && !has_shown_cause.swap(true, Ordering::Relaxed)
        {
            output::note(&plain(&format!("Likeliest cause so far: {}", first.location())));
        }
        let Event::Stage { stage } = event else { return };
        let mut last = last.lock();
        if last.replace(stage) != Some(stage) {
            output::note(&format!("{}...", stage.title()));
        }
    })
}

/// What a terminal shows of a running job.
struct Display {
    bar: ProgressBar,
    status: String,
    ranking: Vec<String>,
}

impl Display {
    fn show(&mut self, event: Event) {
        match event {
            Event::Stage { stage } => {
                self.bar.set_prefix(stage.title());
                self.status.clear();
            }
            Event::Progress { tests } | Event::Observed { tests, .. } => {
                self.status = format!("{} passed, {} failed", tests.passed, tests.failed);
            }
            Event::Ranked { hypotheses } => self.ranking = hypotheses.iter().map(terminal::hypothesis).collect(),
            Event::Trials { trials } if trials > 0 => self.status = format!("{trials} trials"),
            Event::Checked { check } => self.status = check.name.as_str().to_owned(),
            _ => return,
        }
        let (_, columns) = Term::stderr().size();
        let width = usize::from(columns).saturating_sub(1);
        let mut lines = vec![console::truncate_str(&self.status, width, "…")];
        for line in &self.ranking {
            lines.push(console::truncate_str(line, width, "…"));
        }
        self.bar.set_message(lines.join("\n"));
    }
}

fn apply_question(report: &Report) -> String {
    let mut lines = Vec::new();
    if let Some(patch) = &report.patch {
        lines.extend(terminal::diff(&patch.to_readable_diff()));
    }
    lines.extend(terminal::revert(report));
    if let Some(impact) = &report.impact {
        lines.push(format!("Reach: {}.", plain(&impact.summary())));
    }
    format!("{}\nApply it? [y/N] ", lines.join("\n"))
}

fn ask(question: &str) -> io::Result<String> {
    Term::stderr().write_str(question)?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer)
}
