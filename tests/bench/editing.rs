//! What the language server costs a user who is at work: answers during a search, a long session, and doing nothing.

use std::time::{Duration, Instant};

use redgreen_harness::Project;
use redgreen_harness::client::{Client, WARM};
use serde_json::json;

use crate::generated::PYTEST;
use crate::saves::SHAPE;

const EDITS: usize = 2000;
const IDLE: Duration = Duration::from_secs(20);

pub fn print() {
    println!("\n| While editing | Measured |\n|---|---|");
    answers();
    long_session();
}

fn answers() {
    let project = Project::fixture("pytest/one_slip");
    let tests = "def test_total():\n    cart = Cart(tax_percent=20)\n    cart.add('desk', 50)\n    assert cart.total() == 987654321\n";
    project.write("tests/test_cart.py", format!("from shop.cart import Cart\n\n\n{tests}"));
    let mut client = Client::start(&project, json!({ "run": "manual" }));
    client.open("tests/test_cart.py");
    let mut times = [Vec::new(), Vec::new()];
    while times[0].len() < 500 {
        let since = client.received.len();
        client.command("fix", json!([]));
        client.until("the search", |client| client.has_reported("searching", since));
        let mut seen = client.received.len();
        while !client.has_reported("no fix was found", std::mem::replace(&mut seen, client.received.len())) {
            let started = Instant::now();
            assert!(client.hover("tests/test_cart.py", 6).is_some());
            let hovered = Instant::now();
            assert!(!client.actions("tests/test_cart.py", 6).is_empty());
            times[1].push(hovered.elapsed());
            times[0].push(hovered - started);
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    for (name, mut times) in ["Hover", "Code actions"].into_iter().zip(times) {
        times.sort();
        let milliseconds = times[times.len() * 95 / 100].as_secs_f64() * 1000.0;
        println!("| {name} during a search, 95th percentile of {} | {milliseconds:.1} ms |", times.len());
    }
}

/// Breaks and mends functions. Every 20th edit is saved, and every 250th gets the time for all that follows a save.
fn long_session() {
    let project = PYTEST.generate(SHAPE);
    let mut client = Client::start(&project, json!({ "lowPriority": true }));
    let files: Vec<String> = (1..=10).map(|number| format!("shop/m{number}.py")).collect();
    files.iter().for_each(|file| client.open(file));
    client.hears(WARM);
    let before = client.descendants().len();
    for edit in 0..EDITS {
        let file = &files[edit / 2 % files.len()];
        client.edit(file, [1, 13, 1, 14], if edit % 2 == 0 { "+" } else { "*" });
        if edit % 20 == 0 || edit % 250 == 0 {
            client.save(file);
            client.hover(file, 1);
            std::thread::sleep(Duration::from_millis(100));
        }
        if edit % 250 == 0 {
            client.until("a fix", |client| client.marks().contains(&format!("{file}:1 verified-fix")));
        }
    }
    files.iter().for_each(|file| client.save(file));
    client.sees(&[]);
    (0..4).for_each(|_| client.idle());

    let status = std::fs::read_to_string(format!("/proc/{}/status", client.server.id())).unwrap();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    println!("| Peak memory over {EDITS} edits | {:.0} MB |", kilobytes.unwrap_or(f64::NAN) / 1024.0);
    println!("| Processes of its worker, before and after them | {before}, {} |", client.descendants().len());
    let before = milliseconds(&client);
    std::thread::sleep(IDLE);
    let busy = milliseconds(&client) - before;
    println!("| Processor time in {} idle seconds, with the worker | {busy} ms |", IDLE.as_secs());
}

/// How long the server and all its processes have run, with their threads that have ended.
fn milliseconds(client: &Client) -> i64 {
    let ticks = |pid: u32| {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        fields.skip(11).take(2).map(|ticks| ticks.parse::<i64>().unwrap()).sum::<i64>()
    };
    10 * client.descendants().into_iter().chain([client.server.id()]).map(ticks).sum::<i64>()
}
