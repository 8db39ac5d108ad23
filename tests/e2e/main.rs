//! End-to-end tests: the real binary, sandbox, runners and editors.
//!
//! `scripts/setup` installs what they need. A test whose tool is missing fails; none is skipped.

mod agents;
mod agreement;
mod challenge;
mod cli;
mod faults;
mod history;
mod http;
mod jvm;
mod log;
mod lsp;
mod manual;
mod models;
mod node;
mod ordinary;
mod proof;
mod pytest;
mod replay;
mod repro;
mod review;
mod sandbox;
mod sharing;

use redgreen_harness as support;
