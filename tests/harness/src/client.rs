//! A scripted editor that speaks the protocol to the real binary.
//!
//! It keeps its own buffers and does its own position arithmetic, so it shares no mistake with the server.

use std::collections::{BTreeMap, VecDeque};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use redgreen_core::SourceText;
use serde_json::{Value, json};

use crate::Project;

/// Only a test that has failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// What the server logs once all that follows a save is done.
pub const WARM: &str = "A worker is warm";

pub struct Client {
    pub server: Child,
    root: PathBuf,
    incoming: Receiver<Value>,
    /// The lines of the server's standard error, where its log goes.
    incoming_log: Receiver<String>,
    /// Those that [`Client::logs`] has read.
    pub log: Vec<String>,
    last_id: u64,
    /// The answer to `workspace/configuration`.
    pub settings: Value,
    /// Answer `applied: true` without editing, as Neovim does with a stale edit.
    pub skips_edits: bool,
    /// Refuse an edit from this file on, and leave the files before it edited, as Helix does.
    pub refuses: Option<&'static str>,
    /// For each coming dialog, how the option starts that the user picks.
    pub choices: VecDeque<&'static str>,
    /// Whether columns count bytes, and not UTF-16 units.
    utf8: bool,
    /// The version and text of each open file.
    pub buffers: BTreeMap<String, (i64, String)>,
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    /// The latest `redgreen/status` and `redgreen/tests`, for a client that has asked for them.
    pub status: Value,
    pub tests: Vec<Value>,
    /// Shown or logged, and not yet waited for.
    messages: VecDeque<String>,
    /// Everything that the server has sent.
    pub received: Vec<Value>,
}

impl Client {
    pub fn start(project: &Project, settings: Value) -> Client {
        Client::connect(project, &project.root, settings, &[], json!({}))
    }

    /// As an editor with a status item and a tree of tests.
    pub fn with_status(project: &Project, settings: Value) -> Client {
        let capabilities = json!({ "experimental": { "redgreenStatus": true, "redgreenTests": true } });
        Client::connect(project, &project.root, settings, &[], capabilities)
    }

    /// `root` is how the editor names the project's folder, and `folders` lie below it and take its place. Each part of
    /// `own` takes the place of that part of the usual capabilities.
    pub fn connect(project: &Project, root: &Path, settings: Value, folders: &[&str], own: Value) -> Client {
        Client::spawn(project.redgreen().arg("lsp"), root, settings, folders, own)
    }

    /// With every detail in the server's log.
    pub fn verbose(project: &Project, settings: Value) -> Client {
        Client::spawn(project.redgreen().args(["lsp", "--verbose"]), &project.root, settings, &[], json!({}))
    }

    fn spawn(command: &mut Command, root: &Path, settings: Value, folders: &[&str], own: Value) -> Client {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let incoming_log = read_log(server.stderr.take().unwrap());
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).all(|message| sender.send(message).is_ok())
        });
        let (buffers, diagnostics, messages, received) = Default::default();
        let (root, skips_edits) = (root.to_owned(), false);
        let mut client = Client {
            server,
            root,
            incoming,
            incoming_log,
            log: Vec::new(),
            last_id: 0,
            settings,
            skips_edits,
            refuses: None,
            choices: VecDeque::new(),
            utf8: false,
            buffers,
            diagnostics,
            status: Value::Null,
            tests: Vec::new(),
            messages,
            received,
        };
        let edits = json!({ "documentChanges": true, "resourceOperations": ["create", "delete"] });
        let workspace = json!({ "configuration": true, "workspaceEdit": edits });
        let mut capabilities = json!({ "window": { "workDoneProgress": true }, "workspace": workspace });
        capabilities.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        // At the lowest priority, tests beside this one could starve its runs.
        let options = json!({ "lowPriority": false });
        let params = json!({ "initializationOptions": options, "rootUri": client.uri(""), "workspaceFolders": client.folders(folders), "capabilities": capabilities });
        client.utf8 = client.request("initialize", params)["capabilities"]["positionEncoding"] == "utf-8";
        client.notify("initialized", json!({}));
        client.until("the request for settings", |client| !client.sent("workspace/configuration").is_empty());
        client
    }

    fn folders(&self, names: &[&str]) -> Value {
        names.iter().map(|name| json!({ "uri": self.uri(name), "name": name })).collect()
    }

    pub fn change_folders(&mut self, added: &[&str], removed: &[&str]) {
        let event = json!({ "added": self.folders(added), "removed": self.folders(removed) });
        self.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    }

    /// The ids of all processes below the server.
    pub fn descendants(&self) -> Vec<u32> {
        let (mut found, mut next) = (vec![self.server.id()], 0);
        while let Some(pid) = found.get(next) {
            for thread in std::fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
                let children = std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
                found.extend(children.split_whitespace().map(|child| child.parse::<u32>().unwrap()));
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// In Helix's spelling, with raw brackets.
    pub fn uri(&self, file: &str) -> String {
        format!("file://{}", self.root.join(file).display()).replace(' ', "%20").replace('é', "%c3%a9")
    }

    fn file(&self, uri: &Value) -> String {
        let path = path_of(uri);
        path.strip_prefix(&self.root).unwrap_or_else(|_| panic!("{uri} is not below the root")).display().to_string()
    }

    pub fn send_raw(&mut self, body: &str) {
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_raw(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The whole response.
    #[track_caller]
    pub fn try_request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send_raw(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
        let answers = |message: &Value| message["id"] == id && message["method"].is_null();
        self.until(method, |client| client.received.last().is_some_and(answers));
        self.received.last().unwrap().clone()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let response = self.try_request(method, params);
        response.get("result").unwrap_or_else(|| panic!("{method}: {response}")).clone()
    }

    #[track_caller]
    pub fn command(&mut self, name: &str, arguments: Value) {
        self.request(
            "workspace/executeCommand",
            json!({ "command": format!("redgreen.{name}"), "arguments": arguments }),
        );
    }

    pub fn open(&mut self, file: &str) {
        let text = SourceText::decode(&std::fs::read(self.root.join(file)).unwrap_or_default());
        self.open_as(file, text.as_str());
    }

    pub fn open_as(&mut self, file: &str, text: &str) {
        self.buffers.insert(file.to_owned(), (1, text.to_owned()));
        let document = json!({ "uri": self.uri(file), "languageId": "python", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// Replaces from a line and column to another, counted from 0.
    pub fn edit(&mut self, file: &str, [line, character, end_line, end]: [u32; 4], text: &str) {
        let range =
            json!({ "start": { "line": line, "character": character }, "end": { "line": end_line, "character": end } });
        self.change(file, &range, text);
    }

    /// Replaces a whole text that ends with a line end.
    pub fn retype(&mut self, file: &str, text: &str) {
        self.edit(file, [0, 0, self.text(file).lines().count() as u32, 0], text);
    }

    fn change(&mut self, file: &str, range: &Value, new: &str) {
        let uri = self.uri(file);
        let (version, text) = self.buffers.get_mut(file).unwrap();
        text.replace_range(offset(text, &range["start"], self.utf8)..offset(text, &range["end"], self.utf8), new);
        *version += 1;
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": [{ "range": range, "text": new }] });
        self.notify("textDocument/didChange", params);
    }

    pub fn save(&mut self, file: &str) {
        std::fs::write(self.root.join(file), self.text(file)).unwrap();
        self.notify("textDocument/didSave", json!({ "textDocument": { "uri": self.uri(file) } }));
    }

    pub fn close(&mut self, file: &str) {
        self.buffers.remove(file);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(file) } }));
    }

    pub fn text(&self, file: &str) -> &str {
        self.buffers.get(file).map_or("", |(_, text)| text)
    }

    /// Makes a workspace edit. A file that is not open is loaded into a buffer, as editors do.
    fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().into_iter().flatten() {
            self.apply_text_edits(&self.file(&json!(uri)), edits);
        }
        for change in edit["documentChanges"].as_array().into_iter().flatten() {
            match change["kind"].as_str() {
                Some("create") => {
                    assert_eq!(change["options"]["ignoreIfExists"], true);
                    std::fs::create_dir_all(path_of(&change["uri"]).parent().unwrap()).unwrap();
                    std::fs::write(path_of(&change["uri"]), "").unwrap();
                }
                Some(_) => std::fs::remove_file(path_of(&change["uri"])).unwrap(),
                None => {
                    let file = self.file(&change["textDocument"]["uri"]);
                    if self.refuses == Some(&file) {
                        return;
                    }
                    let version = self.buffers.get(&file).map(|(version, _)| *version);
                    assert_eq!(change["textDocument"]["version"].as_i64(), version, "the version of {file}");
                    self.apply_text_edits(&file, &change["edits"]);
                }
            }
        }
    }

    fn apply_text_edits(&mut self, file: &str, edits: &Value) {
        if !self.buffers.contains_key(file) {
            assert!(self.root.join(file).is_file(), "there is no {file} to edit");
            self.open(file);
        }
        for edit in edits.as_array().unwrap().iter().rev() {
            self.change(file, &edit["range"], edit["newText"].as_str().unwrap());
        }
    }

    /// `line` counts from 0, here and below.
    pub fn hover(&mut self, file: &str, line: u32) -> Option<String> {
        let params = json!({ "textDocument": { "uri": self.uri(file) }, "position": { "line": line, "character": 4 } });
        self.request("textDocument/hover", params)["contents"]["value"].as_str().map(str::to_owned)
    }

    pub fn actions(&mut self, file: &str, line: u32) -> Vec<Value> {
        let at = json!({ "line": line, "character": 0 });
        let (document, range) = (json!({ "uri": self.uri(file) }), json!({ "start": at, "end": at }));
        let params = json!({ "textDocument": document, "range": range, "context": { "diagnostics": [] } });
        self.request("textDocument/codeAction", params).as_array().unwrap().clone()
    }

    /// Each as `line: label`.
    pub fn hints(&mut self, file: &str) -> Vec<String> {
        let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 9999, "character": 0 } });
        let params = json!({ "textDocument": { "uri": self.uri(file) }, "range": range });
        listed(&self.request("textDocument/inlayHint", params), "/position/line", "/label")
    }

    /// Each as `line: title`.
    pub fn lenses(&mut self, file: &str) -> Vec<String> {
        let params = json!({ "textDocument": { "uri": self.uri(file) } });
        listed(&self.request("textDocument/codeLens", params), "/range/start/line", "/command/title")
    }

    /// Waits until the server has opened a document, and returns the text of the last one.
    pub fn shown_text(&mut self) -> String {
        self.until("a document", |client| !client.sent("window/showDocument").is_empty());
        std::fs::read_to_string(path_of(&self.sent("window/showDocument").pop().unwrap()["uri"])).unwrap()
    }

    pub fn quick_fix(&mut self, file: &str, line: u32) -> Option<Value> {
        self.actions(file, line)
            .into_iter()
            .find(|action| action["title"].as_str().unwrap().starts_with("Apply verified"))
    }

    /// Picks an action that was listed earlier.
    #[track_caller]
    pub fn pick(&mut self, action: &Value) {
        self.request("workspace/executeCommand", action["command"].clone());
    }

    /// Picks the action whose title starts so.
    #[track_caller]
    pub fn act(&mut self, file: &str, line: u32, title: &str) {
        let actions = self.actions(file, line);
        let action = actions.iter().find(|action| action["title"].as_str().unwrap().starts_with(title));
        self.pick(action.unwrap_or_else(|| panic!("no {title}: {actions:#?}")));
    }

    /// Every diagnostic as `file:line code`.
    pub fn marks(&self) -> Vec<String> {
        let all = self.diagnostics.iter().flat_map(|(file, all)| all.iter().map(move |one| (file, one)));
        all.map(|(file, one)| format!("{file}:{} {}", one["range"]["start"]["line"], one["code"].as_str().unwrap()))
            .collect()
    }

    #[track_caller]
    pub fn sees(&mut self, marks: &[&str]) {
        self.until(&format!("{marks:?}"), |client| client.marks() == marks);
    }

    /// Waits for a message with these words, and passes over those before it.
    #[track_caller]
    pub fn hears(&mut self, words: &str) {
        self.until(words, |client| client.messages.iter().any(|message| message.contains(words)));
        while !self.messages.pop_front().unwrap().contains(words) {}
    }

    /// Waits for the next line with these words in the server's log. It answers none of the server's requests meanwhile.
    #[track_caller]
    pub fn logs(&mut self, words: &str) {
        loop {
            let line = self.incoming_log.recv_timeout(PATIENCE).unwrap_or_else(|error| panic!("{error}: {words}"));
            let is_found = line.contains(words);
            self.log.push(line);
            if is_found {
                return;
            }
        }
    }

    /// The parameters of every request or notification with this method.
    pub fn sent(&self, method: &str) -> Vec<&Value> {
        self.received.iter().filter(|message| message["method"] == method).map(|message| &message["params"]).collect()
    }

    pub fn jobs(&self) -> usize {
        self.sent("window/workDoneProgress/create").len()
    }

    /// Whether any message from number `since` on holds these words, in lower case.
    pub fn has_reported(&self, words: &str, since: usize) -> bool {
        self.received[since..].iter().any(|message| message["params"].to_string().to_lowercase().contains(words))
    }

    /// Returns once the server has taken in all that was sent to it.
    pub fn catch_up(&mut self) {
        self.hover("", 0);
    }

    /// The ids of the tests that have this status.
    pub fn tests_with(&self, status: &str) -> Vec<&str> {
        self.tests.iter().filter(|test| test["status"] == status).map(|test| test["id"].as_str().unwrap()).collect()
    }

    /// Waits until the server is idle in this state.
    #[track_caller]
    pub fn rests(&mut self, state: &str) {
        self.until(state, |client| client.status["idle"] == true && client.status["state"] == state);
    }

    /// Waits until the server is idle, and just these tests fail.
    #[track_caller]
    pub fn rests_failing(&mut self, tests: &[&str]) {
        let is_done = |client: &Client| client.status["idle"] == true && client.tests_with("failed") == tests;
        self.until(&format!("{tests:?}"), is_done);
    }

    /// Listens for longer than any of the server's pauses, to show that nothing starts.
    pub fn idle(&mut self) {
        while let Ok(message) = self.incoming.recv_timeout(Duration::from_millis(1500)) {
            self.receive(message);
        }
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, done: impl Fn(&Client) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !done(self) {
            match self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(message) => self.receive(message),
                Err(error) => panic!(
                    "{error}: {what}\nmarks: {:?}\nstatus: {}\nmessages: {:#?}",
                    self.marks(),
                    self.status,
                    self.messages
                ),
            }
        }
    }

    fn receive(&mut self, message: Value) {
        let params = &message["params"];
        let mut result = Value::Null;
        match message["method"].as_str().unwrap_or_default() {
            "textDocument/publishDiagnostics" => {
                self.diagnostics.insert(self.file(&params["uri"]), params["diagnostics"].as_array().unwrap().clone());
            }
            "window/showMessage" | "window/logMessage" => {
                let text = params["message"].as_str().unwrap();
                assert!(!text.contains("bug of its own"), "{text}");
                assert!(message["method"] == "window/logMessage" || !text.contains('\n'), "{text}");
                self.messages.push_back(text.to_owned());
            }
            "workspace/configuration" => {
                let items = params["items"].as_array().unwrap();
                assert!(items.iter().all(|item| item["section"] == "redgreen"));
                result = items.iter().map(|_| self.settings.clone()).collect();
            }
            "workspace/applyEdit" => {
                let is_refused = self.refuses.is_some_and(|file| params["edit"].to_string().contains(file));
                result = json!({ "applied": !is_refused });
            }
            "redgreen/status" => self.status = params.clone(),
            "redgreen/tests" => self.tests = params["tests"].as_array().unwrap().clone(),
            "window/showMessageRequest" => {
                let choice = self.choices.pop_front().unwrap_or_else(|| panic!("an unexpected dialog: {params}"));
                let mut options = params["actions"].as_array().unwrap().iter();
                result = options.find(|it| it["title"].as_str().unwrap().starts_with(choice)).unwrap().clone();
            }
            "window/showDocument" => result = json!({ "success": true }),
            _ => {}
        }
        if message["method"].is_string() && !message["id"].is_null() {
            self.send_raw(&json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }).to_string());
        }
        if message["method"] == "workspace/applyEdit" && !self.skips_edits {
            self.apply(&params["edit"]);
        }
        self.received.push(message);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        // Waiting closes the server's input, which ends it.
        let _ = self.server.wait();
    }
}

pub fn path_of(uri: &Value) -> PathBuf {
    let mut pieces = uri.as_str().unwrap().strip_prefix("file://").unwrap().split('%');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    String::from_utf8(bytes).unwrap().into()
}

fn listed(items: &Value, line: &str, text: &str) -> Vec<String> {
    let entry = |item: &Value| Some(format!("{}: {}", item.pointer(line)?, item.pointer(text)?.as_str()?));
    items.as_array().unwrap().iter().map(|item| entry(item).unwrap()).collect()
}

fn offset(text: &str, position: &Value, utf8: bool) -> usize {
    let [line, column] = ["line", "character"].map(|name| position[name].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    if utf8 {
        return start + column;
    }
    start + String::from_utf16(&text[start..].encode_utf16().take(column).collect::<Vec<_>>()).unwrap().len()
}

/// Each line is also printed, so that a test which fails shows the log.
pub(crate) fn read_log(stderr: ChildStderr) -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(stderr).lines().map_while(Result::ok) {
            eprintln!("{line}");
            if sender.send(line).is_err() {
                break;
            }
        }
    });
    lines
}

fn read(output: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        output.read_line(&mut header).ok().filter(|&read| read > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").expect("only messages on standard output");
    serde_json::from_reader(output.take(length.parse().unwrap())).ok()
}
