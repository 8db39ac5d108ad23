//! One suite of denials for every back end. It needs only a shell, so any user can run it.

use std::fs;
use std::os::unix::net::UnixListener;

use redgreen_sandbox::Access;

use super::{host_server, sandboxes, shell};
use crate::support::Project;

#[test]
fn the_hosts_loopback_is_out_of_reach_unless_the_network_is_allowed() {
    let (_server, port) = host_server();
    for sandbox in sandboxes() {
        let (project, connect) = (Project::new(&[]).in_sandbox(&sandbox), format!("exec 3<>/dev/tcp/127.0.0.1/{port}"));
        assert_eq!(shell(&project, &Access::default(), &connect), None, "{sandbox}");
        assert!(shell(&project, &Access { network: true, ..Access::default() }, &connect).is_some(), "{sandbox}");
    }
}

#[test]
fn the_home_folder_is_hidden_but_for_toolchains() {
    for sandbox in sandboxes() {
        let project = Project::new(&[]).in_sandbox(&sandbox);
        let home = project.outer.path().canonicalize().unwrap().join("my, \"home\"");
        for file in ["notes", ".ssh/key", ".toolchain/tool"] {
            fs::create_dir_all(home.join(file).parent().unwrap()).unwrap();
            fs::write(home.join(file), "text").unwrap();
        }
        let project = project.with("OPENAI_API_KEY", "secret").with("GIT_DIR", "/elsewhere").with("HOME", &home);
        // An adapter takes paths from the project's files, so it can be talked into asking for too much.
        let access = Access { read: vec![home.join(".toolchain"), home.join(".ssh"), home.clone()], network: false };
        let read = |file: &str| shell(&project, &access, &format!("cat '{}'", home.join(file).display()));
        let want = [Some("text".to_owned()), None, None];
        assert_eq!([".toolchain/tool", "notes", ".ssh/key"].map(read), want, "{sandbox}");
        let env = shell(&project, &access, "touch ~/scratch && env").unwrap();
        assert!(env.contains("PATH=") && !env.contains("secret") && !env.contains("GIT_DIR"), "{sandbox}: {env}");
    }
}

/// An older kernel's Landlock cannot deny these two, and then every result has to say so.
#[test]
fn the_hosts_processes_and_sockets_are_out_of_reach_or_that_is_said() {
    for sandbox in sandboxes() {
        let (project, access) = (Project::new(&[]).in_sandbox(&sandbox), Access::default());
        let admitted = project.sandbox().0.unenforced().unwrap_or_default().to_owned();
        let signals = |pid: &str| shell(&project, &access, &format!("sleep 9 & kill -0 {pid}")).is_some();
        assert!(signals("$!"), "{sandbox}");
        // In a namespace, a low number could be that of the run's own process.
        let own = std::process::id();
        assert!(own < 20 || signals(&own.to_string()) == admitted.contains("signal"), "{sandbox}");

        let path = project.outer.path().canonicalize().unwrap().join("socket");
        let _server = UnixListener::bind(&path).unwrap();
        let connects = |peer: &str| {
            let code =
                r#"$own = IO::Socket::UNIX->new(Local => "own", Listen => 1); IO::Socket::UNIX->new(shift) or die"#;
            shell(&project, &access, &format!("perl -MIO::Socket::UNIX -e '{code}' '{peer}'")).is_some()
        };
        assert!(connects("own"), "{sandbox}: this test needs perl");
        assert_eq!(connects(path.to_str().unwrap()), admitted.contains("Unix sockets"), "{sandbox}");
    }
}

#[test]
fn a_run_has_no_capabilities() {
    for sandbox in sandboxes() {
        let status =
            shell(&Project::new(&[]).in_sandbox(&sandbox), &Access::default(), "cat /proc/self/status").unwrap();
        assert!(
            status.contains("CapEff:\t0000000000000000") && status.contains("NoNewPrivs:\t1"),
            "{sandbox}: {status}"
        );
    }
}

#[test]
fn writes_stay_in_the_layer() {
    for sandbox in sandboxes() {
        let project = Project::new(&[("a.txt", "old"), (".venv/pyvenv.cfg", ""), ("node_modules/dep/index.js", "dep")])
            .in_sandbox(&sandbox);
        project.commit();
        let (before, access) = (project.tree(), Access::default());
        let script = "echo new > a.txt && mkdir node_modules/.vite made && cat a.txt node_modules/dep/index.js && test -f .git/HEAD";
        assert_eq!(shell(&project, &access, script).as_deref(), Some("new\ndep"), "{sandbox}");
        assert_eq!(shell(&project, &access, "cat a.txt; ls made").as_deref(), None, "{sandbox}");
        for denied in [".git/hook", ".venv/module", "/usr/program"] {
            assert_eq!(shell(&project, &access, &format!("touch {denied}")), None, "{sandbox}: {denied}");
        }
        shell(
            &project,
            &access,
            &format!("echo new > '{}/a.txt'; echo new > node_modules/dep/index.js", project.root.display()),
        );
        assert!(project.tree() == before && project.read("node_modules/dep/index.js") == "dep", "{sandbox}");
    }
}
