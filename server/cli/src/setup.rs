//! `redgreen setup`: lists the models and agents at hand, and writes the user's choice to their own settings.

use std::path::PathBuf;

use clap::Args;
use redgreen_core::words::{sentence, shell_line};
use redgreen_engine::{
    Assistant, Consents, EngineError, Job, ModelSettings, find_assistants, named_assistant, write_choice,
};
use redgreen_report::terminal::plain;

use crate::assistants::with_model;
use crate::model_flags::ModelChoice;
use crate::output;
use crate::prompt::{can_ask, pick};
use crate::register::{HINT, Register};

#[derive(Args)]
pub struct Setup {
    /// The project's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    #[command(flatten)]
    choice: ModelChoice,
    /// Forget your answers, for this project, on who may have its code
    #[arg(long, conflicts_with_all = ["provider", "model", "base_url", "agent"])]
    forget: bool,
    #[command(flatten)]
    registration: Register,
}

impl Setup {
    pub fn run(self) -> Result<(), EngineError> {
        let mut job = Job::new(&self.path);
        if self.registration.run(&job)? {
            return Ok(());
        }
        if self.forget {
            Consents::forget(&job)?;
            say("Your answers are forgotten, so you are asked again before any code of this project is sent.");
            return Ok(());
        }
        job.overrides.models = self.choice.settings();
        job.settings()?;
        if job.overrides.models == ModelSettings::default() {
            if let Some(assistant) = choose(&job) {
                keep(&job, &assistant)?;
            }
            say(HINT);
            return Ok(());
        }
        match named_assistant(&job).map_err(EngineError::BadInput)? {
            Some(assistant) => keep(&job, &assistant),
            None if job.overrides.models.provider.is_none() => {
                Err(EngineError::BadInput("a model is named without its service; add --provider".to_owned()))
            }
            None => {
                say(&format!("`fix` asks no model. {}", write_choice(&job, None)?));
                Ok(())
            }
        }
    }
}

/// Without a terminal they are only listed.
fn choose(job: &Job) -> Option<Assistant> {
    let mut all = find_assistants(job, &[], &Consents::load(job));
    if all.is_empty() {
        say(&sentence(Assistant::NONE_FOUND));
        return None;
    }
    let labels: Vec<String> = all.iter().map(Assistant::label).collect();
    if can_ask(false) {
        return pick("Which model or agent is to fix bugs?", &labels, &job.cancel).map(|index| all.swap_remove(index));
    }
    for (assistant, label) in all.iter().zip(labels) {
        say(&label);
        say(&format!("    redgreen setup {}", shell_line(assistant.flags())));
    }
    None
}

fn keep(job: &Job, assistant: &Assistant) -> Result<(), EngineError> {
    if assistant.lacks_model() && !can_ask(false) {
        let models = assistant.models(&job.host).map_err(EngineError::BadInput)?.join(", ");
        return Err(EngineError::BadInput(format!("no model is named; add --model with one of {models}")));
    }
    let Some(assistant) = with_model(job, assistant).map_err(EngineError::BadInput)? else { return Ok(()) };
    say(&format!("`fix` now asks {}. {}", assistant.name, write_choice(job, Some(&assistant))?));
    say(&assistant.disclosure());
    if assistant.recipient.is_some()
        && named_assistant(&Job::new(&job.root)).is_ok_and(|it| it.is_some_and(|it| !it.is_approved))
    {
        say("Each project asks you first. Where nobody can be asked, that takes --allow-external.");
    }
    Ok(())
}

fn say(line: &str) {
    output::write(&(plain(line) + "\n"));
}
