//! Asks the person at the terminal.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use console::Term;
use redgreen_core::Cancel;
use redgreen_report::terminal::plain;

use crate::output::with_clear_screen;

/// How soon Ctrl-C ends the wait for an answer.
const CANCEL_POLL: Duration = Duration::from_millis(50);

/// Whether a person reads the result, and can type.
pub fn can_ask(json: bool) -> bool {
    !json && io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// `None` if the question is skipped.
pub fn ask(question: &str, cancel: &Cancel) -> Option<String> {
    let line = with_clear_screen(|| {
        Term::stderr().write_str(question).ok()?;
        let line = read_line(cancel);
        Term::stderr().write_line("").ok()?;
        line
    });
    Some(line?.trim().to_owned()).filter(|answer| !answer.is_empty())
}

/// The place of the option that is chosen by its number.
pub fn pick(question: &str, options: &[String], cancel: &Cancel) -> Option<usize> {
    let lines = options.iter().enumerate().map(|(index, option)| format!("{:>4}  {}\n", index + 1, plain(option)));
    let mut text = format!("{question}\n{}", lines.collect::<String>());
    loop {
        let answer = ask(&format!("{text}Its number, or Enter for none: "), cancel)?;
        match answer.parse::<usize>() {
            Ok(number) if (1..=options.len()).contains(&number) => return Some(number - 1),
            _ => text = format!("There are {}. ", options.len()),
        }
    }
}

/// A signal does not interrupt a read, so that has a thread of its own.
fn read_line(cancel: &Cancel) -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next()));
    while !cancel.is_cancelled() {
        match receiver.recv_timeout(CANCEL_POLL) {
            Ok(line) => return line?.ok(),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    None
}
