//! The tests' GitHub: `github.mjs` and a bare repository, `acme/shop`, that holds a project's commit.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{beside, script};
use crate::support::Project;

pub const TOKEN: &str = "token-of-the-test";

/// Dropping it asserts that every request and reply fitted GitHub's description.
pub struct Hub {
    pub url: String,
    folder: String,
    server: Child,
}

impl Hub {
    /// Commits the project on `main`, and makes this its `origin`.
    pub fn hosting(project: &mut Project) -> Hub {
        let folder = beside(project, "github");
        project.git(&["init", "-q", "--initial-branch=main"]);
        project.commit();
        project.git(&["clone", "-q", "--bare", ".", &format!("{folder}/acme/shop.git")]);
        let mut server =
            script(project, "github.mjs").arg(&folder).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(server.stdout.take().unwrap()).lines().next();
        let hub = Hub { url: url.expect("the server did not start").unwrap(), folder, server };
        hub.set(json!({}));
        project.git(&["remote", "add", "origin", &format!("{}/acme/shop.git", hub.url)]);
        project.env.insert("GITHUB_API_URL".to_owned(), format!("{}/api/v3", hub.url));
        project.env.insert("GITHUB_TOKEN".to_owned(), TOKEN.to_owned());
        project.env.insert("no_proxy".to_owned(), "127.0.0.1".to_owned());
        hub
    }

    pub fn set(&self, mut scene: Value) {
        scene["token"] = TOKEN.into();
        fs::write(format!("{}/scene.json", self.folder), scene.to_string()).unwrap();
    }

    pub fn issue(&self, number: u32) -> String {
        format!("{}/acme/shop/issues/{number}", self.url)
    }

    pub fn bare(&self) -> String {
        format!("{}/acme/shop.git", self.folder)
    }

    pub fn git(&self, project: &Project, args: &[&str]) -> String {
        project.git(&[&["-C", &self.bare()], args].concat())
    }

    pub fn log(&self) -> Vec<Value> {
        let text = fs::read_to_string(format!("{}/log.jsonl", self.folder)).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn calls(&self, operation: &str) -> Vec<Value> {
        self.log().into_iter().filter(|call| call["operation"] == operation).collect()
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
        let violations: Vec<Value> = self.log().into_iter().filter(|call| !call["violation"].is_null()).collect();
        if std::thread::panicking() {
            return eprintln!("violations: {violations:#?}");
        }
        assert!(violations.is_empty(), "{violations:#?}");
    }
}
