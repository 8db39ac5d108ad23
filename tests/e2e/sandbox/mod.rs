//! Real commands in the real sandbox. Each denial has a control that is allowed.

mod denials;
mod exceptions;
mod landlock;
mod links;
mod mounts;
mod services;
mod variables;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::{Duration, Instant};

use redgreen_core::Patch;
use redgreen_sandbox::{Access, Command, Exit, Layer, Limits};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, tool};

const LAYOUTS: [&str; 3] = ["overlay", "copy", "elsewhere"];

/// The back ends that every Linux machine has, or those that REDGREEN_TEST_SANDBOXES lists.
fn sandboxes() -> Vec<String> {
    let names = std::env::var("REDGREEN_TEST_SANDBOXES").unwrap_or_else(|_| "bubblewrap landlock".to_owned());
    names.split(' ').map(str::to_owned).collect()
}

/// A server of the host's, on a fixed port as a database has one.
fn host_server() -> (TcpListener, u16) {
    (21000..22000).find_map(|port| Some((TcpListener::bind(("127.0.0.1", port)).ok()?, port))).unwrap()
}

/// Gives the user the one exception that `advice` spells out, and keeps their back end.
fn allowing_as_advised(project: Project, advice: &str) -> Project {
    let [.., setting, _, table, _] = advice.split('`').collect::<Vec<_>>()[..] else { panic!("{advice}") };
    let isolation = project.env.get("REDGREEN_TEST_ISOLATION").map_or("auto", String::as_str);
    let settings = format!("isolation = {isolation:?}\n{table}\n{setting}");
    project.configured(&settings)
}

fn shell_with(project: &Project, patch: &Patch, access: &Access, limits: Limits, script: &str) -> (Exit, String) {
    let (sandbox, mirror) = project.sandbox();
    let layer = Layer::new(&sandbox, &mirror, patch, false, true).unwrap();
    let command = Command::new("/bin/bash", &layer.paths().root).args(["-c", script]);
    let mut process = layer.spawn(&command, access, limits).unwrap();
    let exit = eventually("the script ends", || process.wait(Duration::from_millis(20)));
    (exit, process.output())
}

/// The output, if the script succeeds.
fn shell(project: &Project, access: &Access, script: &str) -> Option<String> {
    let (exit, output) = shell_with(project, &Patch::default(), access, Limits::default(), script);
    (exit == Exit::Code(0)).then_some(output)
}

#[track_caller]
pub fn eventually<T>(what: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn pids_with(mark: &str) -> impl Iterator<Item = Pid> {
    let marked = move |item: fs::DirEntry| {
        let line = fs::read(item.path().join("cmdline")).ok()?;
        Pid::from_raw(item.file_name().to_str()?.parse().ok()?)
            .filter(|_| String::from_utf8_lossy(&line).contains(mark))
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(marked)
}

pub fn processes_with(mark: &str) -> usize {
    pids_with(mark).count()
}

#[test]
fn a_rename_out_of_the_project_is_put_down_to_the_sandbox() {
    let tests = "import os, shutil\ndef test_renames(tmp_path):\n    os.rename('a.txt', tmp_path / 'a')\n\
        def test_moves(tmp_path):\n    shutil.move('b.txt', tmp_path / 'b')\n";
    let ran = Project::new(&[("test_a.py", tests), ("a.txt", ""), ("b.txt", "")]).run(&["test"]);
    assert_eq!(ran.failures(), ["test_a.py::test_renames"]);
    assert!(ran.json["warnings"].to_string().contains("separate file systems"), "{:#}", ran.json);
}

#[test]
fn tests_can_use_their_own_loopback_and_shared_memory() {
    let test = "import multiprocessing, socket\n\
        def test_own():\n    \
            with socket.create_server(('127.0.0.1', 0)) as server, socket.create_connection(server.getsockname()):\n        \
                assert multiprocessing.Lock().acquire()\n";
    for sandbox in sandboxes() {
        Project::new(&[("test_own.py", test)]).in_sandbox(&sandbox).run(&["test"]).is("passing");
    }
}

#[test]
fn a_layer_shows_its_patch_and_keeps_modes_and_links() {
    for layout in LAYOUTS {
        let project =
            Project::new(&[("pkg/a b[1].txt", "old"), ("gone.txt", ""), ("run.sh", "echo ran")]).in_layout(layout);
        assert!(project.command("chmod").args(["+x", "run.sh"]).status().unwrap().success());
        fs::create_dir(project.root.join("node_modules")).unwrap();
        symlink("../pkg", project.root.join("node_modules/pkg")).unwrap();
        symlink(project.root.join("pkg"), project.root.join("absolute")).unwrap();
        let script = "cat 'node_modules/pkg/a b[1].txt' 'absolute/a b[1].txt' new/file && ./run.sh && ls gone.txt";
        let mut files = vec![("pkg/a b[1].txt", Some("new ")), ("new/file", Some("added "))];
        let run =
            |files: &[_]| shell_with(&project, &project.patch(files), &Access::default(), Limits::default(), script);
        assert_eq!(run(&files), (Exit::Code(0), "new new added ran\ngone.txt\n".to_owned()), "{layout}");
        files.push(("gone.txt", None));
        assert_ne!(run(&files).0, Exit::Code(0), "{layout}");
    }
}

#[test]
fn the_mirror_follows_an_edit_that_keeps_size_and_time() {
    let project = Project::new(&[("a.txt", "one"), ("was/folder", ""), ("__pycache__/a.pyc", "")]);
    let look = || shell(&project, &Access::default(), "cat a.txt; stat -c ' %Y' a.txt; ls -F").unwrap();
    let (first, path) = (look(), project.root.join("a.txt"));
    let modified = path.metadata().unwrap().modified().unwrap();
    project.write("a.txt", "two");
    fs::File::open(&path).unwrap().set_modified(modified).unwrap();
    fs::remove_dir_all(project.root.join("was")).unwrap();
    project.write("was", "");
    let second = look();
    assert!(first.starts_with("one ") && first.ends_with("\na.txt\nwas/\n"), "{first}");
    assert!(second.starts_with("two ") && second.ends_with("\na.txt\nwas\n"), "{second}");
    assert_ne!(first[4..14], second[4..14], "bytecode made from the first would pass for the second");
}

#[test]
fn jobs_in_quick_succession_give_their_patches_different_times() {
    let project = Project::new(&[("a.txt", "old")]);
    let time = |text| {
        shell_with(
            &project,
            &project.patch(&[("a.txt", Some(text))]),
            &Access::default(),
            Limits::default(),
            "stat -c %Y a.txt",
        )
        .1
    };
    let times = std::collections::BTreeSet::from(["one", "two", "six"].map(time));
    assert_eq!(times.len(), 3, "{times:?}");
}

#[test]
fn a_linked_worktree_and_a_linked_root_work() {
    let test = "import subprocess\ndef test_git():\n    subprocess.run(['git', 'log', '-1'], check=True)\n";
    let mut project = Project::new(&[("test_git.py", test)]);
    project.commit();
    project.git(&["worktree", "add", "-q", "../linked"]);
    symlink("linked", project.root.with_file_name("alias")).unwrap();
    project.root.set_file_name("alias");
    project.run(&["test", project.root.to_str().unwrap()]).is("passing");
}

#[test]
fn a_run_is_stopped_at_its_limits() {
    let (project, python) = (Project::new(&[]), tool("python/bin/python").canonicalize().unwrap());
    let access = Access { read: vec![python.ancestors().nth(2).unwrap().to_owned()], network: false };
    let limits = Limits { memory_bytes: 100 << 20, processes: 20, disk_bytes: 5 << 20, background: false };
    let hog = |size: u32, wait: u32| {
        format!("'{}' -c 'import time; x = b\"x\" * ({size} << 20); time.sleep({wait})'", python.display())
    };
    for (script, want) in [
        (hog(200, 100), Exit::Limit("100 MB of memory".to_owned())),
        ("for i in $(seq 40); do sleep 100 & done; wait".to_owned(), Exit::Limit("20 processes".to_owned())),
        ("head -c 9M /dev/zero > /tmp/big; sleep 100".to_owned(), Exit::Limit("5 MB on disk".to_owned())),
        (format!("head -c 1M /dev/zero > /tmp/small; sleep 2.5 & {}; wait", hog(20, 1)), Exit::Code(0)),
    ] {
        assert_eq!(shell_with(&project, &Patch::default(), &access, limits, &script).0, want, "{script}");
    }
    let (exit, output) = shell_with(&project, &Patch::default(), &access, limits, "yes | head -c 50M; echo last");
    assert!(exit == Exit::Code(0) && output.ends_with("y\nlast\n") && output.len() <= 64 << 10);
}

#[test]
fn nothing_outlives_a_cancelled_or_killed_job() {
    for (sandbox, signal) in sandboxes().iter().flat_map(|name| [(name, Signal::INT), (name, Signal::KILL)]) {
        let project = Project::new(&[]).in_sandbox(sandbox);
        let mark = format!("600.{}{}", std::process::id(), signal.as_raw());
        let daemon = format!("subprocess.Popen(['sleep', '{mark}'], start_new_session=True)");
        project.write(
            "test_wait.py",
            format!("import subprocess, time\ndef test_wait():\n    {daemon}\n    time.sleep(600)\n"),
        );
        let (before, layers) = (project.tree(), project.outer.path().join("cache/redgreen/layers"));
        let quiet = std::process::Stdio::piped;
        let job = project
            .redgreen()
            .args(["fix", "--json", "--test-timeout", "600"])
            .stdout(quiet())
            .stderr(quiet())
            .spawn()
            .unwrap();
        eventually("the test starts its daemon", || (processes_with(&mark) > 0).then_some(()));
        kill_process(Pid::from_child(&job), signal).unwrap();
        let output = job.wait_with_output().unwrap();
        eventually("the daemon is gone", || (processes_with(&mark) == 0).then_some(()));
        let outer = project.outer.path().to_string_lossy();
        eventually("the sandbox is gone", || (processes_with(&outer) == 0).then_some(()));
        assert!(project.tree() == before);
        let count = |dir: &Path| fs::read_dir(dir).unwrap().count();
        if signal == Signal::INT {
            assert!(
                String::from_utf8_lossy(&output.stdout).contains("\"cancelled\"") && output.status.code() == Some(130)
            );
        } else {
            assert_eq!(count(&layers), 1);
            project.run(&["clean"]).is("cleaned");
        }
        assert_eq!(count(&layers), 0);
    }
}

#[test]
fn a_test_that_renames_a_folder_passes_in_spite_of_the_overlay() {
    let test = "import os\ndef test_rename():\n    os.rename('data', 'moved')\n";
    Project::new(&[("test_rename.py", test), ("data/file", "")]).in_layout("overlay").run(&["test"]).is("passing");
}

mod full {
    use redgreen_core::{Cancel, Splice};
    use redgreen_runners::{Change, Level, RunRequest, Trial, TrialOutcome};

    use super::*;

    #[test]
    fn the_other_runners_work_without_mounts() {
        let scripts =
            ["jest_one_slip", "vitest_one_slip"].map(|name| (crate::node::project(name), "cart.js", "- shipping"));
        let builds =
            ["maven_one_slip", "gradle_one_slip"].map(|name| (crate::jvm::project(name), "Cart.java", "- tax"));
        for (project, name, slip) in scripts.into_iter().chain(builds) {
            let (project, cancel) = (project.in_sandbox("landlock"), Cancel::default());
            let suite = project.suite();
            let run = suite.run(&RunRequest { first: true, ..RunRequest::default() }, &cancel).unwrap();
            let tests: Vec<_> = run.failures().map(|test| test.id.clone()).collect();
            let file = run.loaded.iter().find(|file| file.name() == name).unwrap();
            let text = project.read(file.as_str());
            let (line, old) = (1..).zip(text.split_inclusive('\n')).find(|(_, line)| line.contains(slip)).unwrap();
            let splice = Splice { first: line, last: line, text: old.replace(slip, &slip.replace('-', "+")) };
            let mut worker = suite.worker(&Patch::default(), &tests, &cancel).unwrap();
            let fix = [Change { file: file.clone(), splice }];
            for (changes, want) in [(&[][..], TrialOutcome::Failed), (&fix, TrialOutcome::Passed)] {
                let trial = Trial { changes, tests: &tests, level: Level::Swap, timeout_ms: 10_000, watch: &[] };
                assert_eq!(worker.trial(&trial, &cancel).unwrap().outcome, want, "{file}");
            }
        }
    }
}

mod slow {
    use super::*;

    #[test]
    fn every_back_end_finds_and_proves_a_fix() {
        for sandbox in sandboxes().into_iter().filter(|name| name != "bubblewrap") {
            for project in [Project::fixture("pytest/one_slip"), crate::node::project("node_test_one_slip")] {
                let ran = project.in_sandbox(&sandbox).run(&["fix"]).is("verified");
                assert!(sandbox.starts_with(ran.json["isolation"].as_str().unwrap()));
                assert!(!ran.json["warnings"].to_string().contains("no warm worker"), "{:#}", ran.json);
            }
        }
    }
}
