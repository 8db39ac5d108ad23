//! Landlock is weaker than bubblewrap, so it runs only by the user's choice, and owns up to what it denies.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use super::allowing_as_advised;
use crate::support::{Project, node};

#[test]
fn where_bubblewrap_is_blocked_nothing_runs_until_the_user_chooses() {
    let project = Project::new(&[("test_a.py", "def test_a():\n    pass\n")]);
    project.write("../bin/bwrap", "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n");
    let bin = project.root.with_file_name("bin");
    fs::set_permissions(bin.join("bwrap"), fs::Permissions::from_mode(0o755)).unwrap();
    let project = project.with("PATH", &bin);
    for command in ["test", "fix", "doctor"] {
        let ran = project.run(&[command]).is("setup_failure").says("apparmor_parser").says("--isolation landlock");
        assert_eq!(ran.counts(), [0, 0, 0]);
    }
    let ran = project.configured("isolation = \"landlock\"").run(&["test"]).is("passing");
    assert_eq!(ran.json["isolation"], "landlock");
    assert!(ran.json["warnings"].to_string().contains("listen on this machine's addresses"), "{:#}", ran.json);
}

const PYTHON: &str = r#"import socket

def test_own_server():
    with socket.create_server(("127.0.0.1", PORT)), socket.create_connection(("127.0.0.1", PORT)):
        pass
"#;

const NODE: &str = r#"const http = require('node:http');

require('node:test')('own server', async (t) => {
  const server = http.createServer((_, reply) => reply.end()).listen(PORT, '127.0.0.1');
  t.after(() => server.close());
  await require('node:events').once(server, 'listening');
  await CONNECT;
});
"#;

#[test]
fn a_denied_port_of_the_tests_own_is_the_sandboxs_doing() {
    let by_socket = "new Promise((done, fail) => http.get('http://127.0.0.1:PORT', done).on('error', fail))";
    for (file, test) in [
        ("test_own.py", PYTHON.to_owned()),
        ("own.test.js", NODE.replace("CONNECT", by_socket)),
        ("own.test.js", NODE.replace("CONNECT", "fetch('http://127.0.0.1:PORT')")),
    ] {
        let port = (22000..23000).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap().to_string();
        let project = Project::new(&[(file, &test.replace("PORT", &port))]);
        let project = node::equip(project, "node").in_sandbox("landlock");
        let ran = project.run(&["fix"]).is("no_fix").says("because of the sandbox");
        let mut warnings = ran.json["warnings"].as_array().unwrap().iter().map(|warning| warning.as_str().unwrap());
        let warning = warnings.find(|warning| warning.contains("Landlock denies a fixed port")).unwrap();
        allowing_as_advised(project, warning).run(&["test"]).is("passing");
    }
}
