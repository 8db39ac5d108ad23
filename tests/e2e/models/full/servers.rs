//! The whole loop against real Ollama and real llama.cpp, each on a port of its own.
//!
//! The model is far too small to fix the bug. The point is the real wire, and that its nonsense is never verified.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use redgreen_core::{Cancel, Mask, Prompt};
use redgreen_http::{Method, Request, send};
use redgreen_models::{Answer, Client, tokens};
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use crate::models::project;
use crate::support::tool;

const CHAT: &str =
    "<|im_start|>system\n{{ .System }}<|im_end|>\n<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n";

/// A server and whatever it has started.
struct Running(Child);

impl Running {
    fn start(command: &mut Command, health: &str) -> Running {
        let mut server = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn().unwrap());
        let (deadline, read_timeout) = (Instant::now() + Duration::from_secs(120), Duration::from_secs(10));
        let request = || Request {
            method: Method::GET,
            url: health.parse().unwrap(),
            headers: vec![],
            body: vec![],
            read_timeout,
        };
        while !send(request(), &Cancel::default()).is_ok_and(|reply| reply.status == 200) {
            assert!(server.0.try_wait().unwrap().is_none() && Instant::now() < deadline, "{command:?} does not start");
            std::thread::sleep(Duration::from_millis(100));
        }
        server
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        let _ = self.0.wait();
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

fn check(provider: &str, url: &str) {
    let project = project().configured("model_attempts = 3\nprompt_tokens = 1500\nreply_tokens = 60\ntemperature = 0");
    let named = ["fix", "--budget", "0.01", "--provider", provider, "--model", "smol", "--base-url", url];
    let prompt = project.run(&[&named[..], &["--show-prompt"]].concat()).json["model"]["prompt"].take();
    let ran = project.run(&named).is("no_fix");
    let used = &ran.json["model"];
    println!("{provider}: {used:#}\n{}", ran.json["warnings"]);
    // This model takes no tools, which Ollama says by an error.
    let attempts = used["attempts"].as_array().unwrap().iter().filter(|it| it["results"][0] != "it takes no tools");
    let replies: Vec<&str> = attempts.map(|it| it["reply"].as_str().unwrap()).collect();
    assert!(replies.len() >= 2 && replies.iter().all(|kind| ["complete", "truncated"].contains(kind)), "{replies:?}");
    assert_eq!((&used["estimated"], &ran.json["patch"]), (&false.into(), &json!(null)));

    let settings = json!({"provider": provider, "model": "smol", "base_url": url, "prompt_tokens": 1500, "reply_tokens": 60, "temperature": 0});
    let settings = serde_json::from_value(settings).unwrap();
    let ask = |prompt: &Prompt| {
        let mut client = Client::new(&settings, &Default::default(), Mask::default()).unwrap().unwrap();
        (crate::models::wire::ask_with(&mut client, prompt.clone()), client.record().0.input_tokens as usize)
    };
    let prompt: Prompt = serde_json::from_value(prompt).unwrap();
    let (counted, estimated) = (ask(&prompt).1, tokens(&prompt.to_string()));
    assert!((1..=estimated).contains(&counted), "{counted} tokens, estimated as {estimated}");
    let say = |user: String| ask(&Prompt { system: "Be brief.".to_owned(), user }).0;
    assert!(matches!(say("Say hello.".to_owned()), Ok(Answer::Complete(_))));
    assert_eq!(say(" word".repeat(3000)), Ok(Answer::StartOver));
}

/// Starts Ollama in `home`, imports the model, and gives its address.
fn ollama_in(home: &Path) -> (Running, String) {
    let address = format!("127.0.0.1:{}", free_port());
    let ollama = |args: &[&str]| {
        let mut command = Command::new(tool("ollama/bin/ollama"));
        command.env_clear().env("HOME", home).envs([("OLLAMA_HOST", &*address), ("OLLAMA_NO_CLOUD", "1")]);
        command.current_dir(home).args(args);
        command
    };
    let url = format!("http://{address}");
    let server = Running::start(&mut ollama(&["serve"]), &url);
    let recipe = format!(
        "FROM {}\nTEMPLATE \"\"\"{CHAT}\"\"\"\nPARAMETER stop <|im_end|>\nPARAMETER num_thread 1\n",
        tool("smollm2").display()
    );
    std::fs::write(home.join("Modelfile"), recipe).unwrap();
    let created = ollama(&["create", "smol"]).output().unwrap();
    assert!(created.status.success(), "{}", String::from_utf8_lossy(&created.stderr));
    (server, url)
}

#[test]
fn ollama() {
    let home = tempfile::tempdir().unwrap();
    let (_server, url) = ollama_in(home.path());
    check("ollama", &url);
}

#[test]
fn llama_cpp() {
    // Ollama converts the weights to GGUF, which llama.cpp reads too.
    let home = tempfile::tempdir().unwrap();
    drop(ollama_in(home.path()));
    let (mut llama, port) = (Command::new(tool("llama.cpp/bin/llama-server")), free_port().to_string());
    llama.env_clear().env("HOME", home.path()).arg("--model").arg(largest(&home.path().join(".ollama/models/blobs")));
    llama.args([
        "--host",
        "127.0.0.1",
        "--port",
        &port,
        "--ctx-size",
        "2048",
        "--parallel",
        "1",
        "--threads",
        "1",
        "--offline",
    ]);
    let _server = Running::start(&mut llama, &format!("http://127.0.0.1:{port}/health"));
    check("local", &format!("http://127.0.0.1:{port}/v1"));
}

/// Of the files that are GGUF.
fn largest(folder: &Path) -> PathBuf {
    let is_gguf = |path: &PathBuf| {
        let mut magic = [0; 4];
        std::io::Read::read_exact(&mut std::fs::File::open(path).unwrap(), &mut magic).is_ok() && magic == *b"GGUF"
    };
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    files.filter(is_gguf).max_by_key(|path| path.metadata().unwrap().len()).unwrap()
}
