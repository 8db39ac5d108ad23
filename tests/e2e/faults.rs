//! Things that go wrong around a job. Each ends in a true outcome, with the tree as it was and nothing left behind.

mod busy;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use redgreen_engine::Journal;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::sandbox::{eventually, pids_with, processes_with};
use crate::support::{Project, Ran, node};

const CODE: &str = "def total(price, tax):\n    return price - tax\n";
const TEST: &str =
    "import cart\n\n\ndef test_total():\n    assert (cart.total(100, 10), cart.total(3, 4)) == (110, 7)\n";

fn cart() -> Project {
    Project::new(&[("cart.py", CODE), ("test_cart.py", TEST)])
}

/// In a process group of its own, as a shell starts it.
fn start(project: &Project, args: &[&str]) -> Child {
    let mut command = project.redgreen();
    command.args(args).arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0).spawn().unwrap()
}

fn finish(job: Child) -> Ran {
    let output = job.wait_with_output().unwrap();
    Ran { code: output.status.code().unwrap(), json: serde_json::from_slice::<Value>(&output.stdout).unwrap() }
}

/// Returns once all that it started has ended.
fn kill(project: &Project, mut job: Child) {
    let _ = kill_process_group(Pid::from_child(&job), Signal::KILL);
    job.wait().unwrap();
    eventually("no process is left", || (processes_with(&outer(project)) == 0).then_some(()));
}

fn outer(project: &Project) -> String {
    project.outer.path().display().to_string()
}

fn layers(project: &Project) -> usize {
    fs::read_dir(project.outer.path().join("cache/redgreen/layers")).map_or(0, Iterator::count)
}

/// Starts to apply a patch of many files, and returns once the first is being written.
fn begin_to_apply(project: &Project) -> Child {
    let fixed = CODE.replace('-', "+");
    let names: Vec<String> = (100..500).map(|number| format!("notes/{number}.txt")).collect();
    let files: Vec<_> = names.iter().map(|name| (&**name, Some("new"))).chain([("cart.py", Some(&*fixed))]).collect();
    let patch = project.outer.path().join("change.patch");
    fs::write(&patch, project.patch(&files).to_diff()).unwrap();
    let mut job = start(project, &["verify", "--apply", "--yes", "--patch", patch.to_str().unwrap()]);
    while notes(project).is_empty() && job.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
    job
}

fn notes(project: &Project) -> Vec<String> {
    let items = fs::read_dir(project.root.join("notes")).into_iter().flatten().flatten();
    items.map(|item| item.file_name().to_string_lossy().into_owned()).collect()
}

#[test]
fn a_kill_while_a_patch_is_written_does_not_stop_it_halfway() {
    let project = cart();
    let before = project.tree();
    kill(&project, begin_to_apply(&project));
    assert!(notes(&project).iter().all(|name| project.read(&format!("notes/{name}")) == "new"));
    assert_eq!((notes(&project).len(), project.read("cart.py")), (400, CODE.replace('-', "+")));
    project.run(&["undo"]).is("undone");
    assert!(project.tree() == before);
}

#[test]
fn undo_restores_the_tree_after_the_writer_itself_was_killed() {
    let project = cart();
    let (before, writer) = (project.tree(), format!("--write-patch\0{}\0", project.root.display()));
    // The writer may be done before the signal comes, so it is tried until one is caught.
    eventually("a writer is killed at its work", || {
        let job = begin_to_apply(&project);
        let _ = pids_with(&writer).try_for_each(|pid| kill_process(pid, Signal::KILL));
        let ran = finish(job);
        let was_caught = ran.json["applied"] == false;
        project.run(&["undo"]);
        assert!(project.tree() == before);
        was_caught.then(|| ran.is("tool_failure").says("`redgreen undo` takes back"))
    });
}

#[test]
fn a_renamed_program_stays_one_and_a_patch_that_is_gone_is_not_undone() {
    let project = cart();
    project.write("run.sh", "#!/bin/sh\n");
    fs::set_permissions(project.root.join("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    let (before, patch) = (project.tree(), project.outer.path().join("change.patch"));
    let rename = "diff --git a/run.sh b/bin/start\nsimilarity index 100%\nrename from run.sh\nrename to bin/start\n";
    fs::write(&patch, project.patch(&[("cart.py", Some(&CODE.replace('-', "+")))]).to_diff() + rename).unwrap();
    project.run(&["verify", "--apply", "--patch", patch.to_str().unwrap()]).is("verified");
    assert!(project.command(project.root.join("bin/start")).status().unwrap().success());
    project.run(&["undo"]).is("undone");
    assert!(project.tree() == before);

    // As after a kill between the record and the first write.
    Journal::open(&project.host()).unwrap().record(&project.root, &project.patch(&[("cart.py", None)])).unwrap();
    project.run(&["undo"]).is("nothing_to_undo").says("not in cart.py");
}

#[test]
fn input_past_a_limit_is_refused_with_its_remedy() {
    let project = cart();
    let (big, deep) = (project.outer.path().join("big"), "d/".repeat(300));
    fs::File::create(&big).unwrap().set_len(1 << 30).unwrap();
    for (args, want) in [(["verify", "--patch"], "32 MB"), (["fix", "--log"], "16 MB"), (["repro", "--report"], "1 MB")]
    {
        project.run(&[args[0], args[1], big.to_str().unwrap()]).is("bad_input").says(want);
    }
    project.write("redgreen.toml", "#".repeat(2 << 20));
    project.run(&["test"]).is("bad_input").says("up to 1 MB");
    project.write("redgreen.toml", "");
    project.write(&format!("{deep}file"), "");
    project.run(&["test"]).is("setup_failure").says("256 levels of folders");
}

#[test]
fn a_pipe_in_the_place_of_a_small_file_is_not_waited_for() {
    let project = Project::new(&[("package.json", "{}"), ("a.test.js", "require('node:test')('passes', () => {});\n")]);
    let project = node::equip(project, "node");
    assert!(project.command("mkfifo").args([".gitignore", ".nvmrc", ".git"]).status().unwrap().success());
    let mut job = start(&project, &["doctor"]);
    eventually("the job ends", || job.try_wait().unwrap());
    finish(job).is("ready");
}

mod full {
    use std::time::{Duration, Instant};

    use super::*;
    use crate::support::binary;

    /// The same bug, in a project whose tests all wait until the caller has seen them start.
    fn fix_while(project: &Project, meanwhile: impl FnOnce()) -> Ran {
        let mark = format!("1.0{}", std::process::id());
        project.write("conftest.py", format!("import subprocess\n\nsubprocess.run(['sleep', '{mark}'])\n"));
        let job = start(project, &["fix", "--apply"]);
        eventually("the tests start", || (processes_with(&mark) > 0).then_some(()));
        meanwhile();
        finish(job)
    }

    #[test]
    fn two_hundred_kills_leave_no_changed_tree_no_orphan_and_a_database_that_opens() {
        let kill_often = |seed: u64, project: Project| {
            project.run(&["test"]).is("failing");
            let (before, started, mut random) = (project.tree(), Instant::now(), fastrand::Rng::with_seed(seed));
            project.run(&["fix", "--apply"]).is("verified");
            let (after, mut seconds) = (project.tree(), started.elapsed().as_secs_f64());
            let (mut applied, mut finished) = (true, 0);
            for _ in 0..50 {
                if applied {
                    project.run(&["undo"]).is("undone");
                }
                let opened = project.run(&["memory", "--clear"]).is("cleaned");
                assert!(opened.json["warnings"].as_array().unwrap().is_empty(), "{:#}", opened.json);
                assert!(project.tree() == before);
                let mut job = start(&project, &["fix", "--apply"]);
                std::thread::sleep(Duration::from_secs_f64(seconds * random.f64()));
                // The machine may have been busier during the run that was timed.
                let is_late = job.try_wait().unwrap().is_some();
                (finished, seconds) = (finished + usize::from(is_late), seconds * if is_late { 0.9 } else { 1.0 });
                kill(&project, job);
                applied = project.tree() != before;
                assert!(!applied || project.tree() == after);
            }
            assert!(finished < 25, "{finished} of 50 had ended before their kill");
            eventually("the layers are freed", || {
                project.run(&["clean"]).is("cleaned");
                (layers(&project) == 0).then_some(())
            });
        };
        let script = "const total = (price, tax) => price - tax;\nrequire('node:test')('total', () => \
            require('node:assert').deepEqual([total(100, 10), total(3, 4)], [110, 7]));\n";
        for (seed, sandbox) in [(1, "bubblewrap:overlay"), (3, "landlock")] {
            let script = node::equip(Project::new(&[("package.json", "{}"), ("cart.test.js", script)]), "node");
            std::thread::scope(|scope| {
                scope.spawn(|| kill_often(seed, cart().in_sandbox(sandbox)));
                kill_often(seed + 1, script.in_sandbox(sandbox));
            });
        }
    }

    /// Runs a script, in which `rg` is redgreen, with a disk of 16 MB of its own at `folder`. Returns each result.
    fn on_a_small_disk(project: &Project, folder: &str, script: &str) -> Vec<Value> {
        fs::create_dir_all(folder).unwrap();
        let mut command = project.command(project.host().which("bwrap").unwrap());
        command.args(["--dev-bind", "/", "/", "--size", "16777216", "--tmpfs", folder, "sh", "-c"]);
        let functions = r#"rg() { "$0" "$@" --json; }; disk=$1
            leave() { rm -f "$disk/.filler"; cat /dev/zero >"$disk/.filler"; truncate -s "-$1" "$disk/.filler"; }"#;
        let output = command.arg(format!("{functions}\n{script}")).arg(binary()).arg(folder).output().unwrap();
        let results = serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        results.collect()
    }

    #[track_caller]
    fn blames_the_disk(result: &Value) {
        let reason = result["reason"].as_str().unwrap();
        assert!(result["outcome"] == "tool_failure" && reason.contains("free space"), "{result:#}");
    }

    #[test]
    fn a_full_disk_is_named_and_the_next_job_works() {
        let project = cart();
        let script = "for size in 0 40K 600K 2M; do leave $size; rg fix; done; rm $disk/.filler; rg fix";
        let results = on_a_small_disk(&project, &project.env["XDG_CACHE_HOME"], script);
        results[..4].iter().for_each(blames_the_disk);
        assert_eq!(results[4]["outcome"], "verified");

        let script = "leave 0; rg fix; rg fix --apply; rm $disk/.filler; rg memory";
        let results = on_a_small_disk(&project, &project.env["XDG_STATE_HOME"], script);
        assert!(results[0]["outcome"] == "verified" && results[0]["warnings"].to_string().contains("not on record"));
        blames_the_disk(&results[1]);
        assert_eq!((&results[2]["outcome"], project.read("cart.py").as_str()), (&"listed".into(), CODE));

        let script = "cp ./* $disk; leave 0; rg fix --apply $disk; diff -r -x .filler . $disk >&2";
        let results = on_a_small_disk(&project, &format!("{}/small", outer(&project)), script);
        blames_the_disk(&results[0]);
        assert!(results[0]["patch"].is_string());

        project.write("test_big.py", "def test_big():\n    open('big', 'w').write('x' * 20_000_000)\n");
        blames_the_disk(&on_a_small_disk(&project, &project.env["XDG_CACHE_HOME"], "rg test || true")[0]);
    }

    #[test]
    fn a_runaway_test_fails_alone_and_leaves_nothing() {
        // The bomb stops at 1,024 processes, in case nothing else stops it.
        let tests = "import os, sys, time\n\
            def test_bomb():\n    for _ in range(10):\n        os.fork()\n    time.sleep(600)\n\
            def test_hog():\n    held = [b'x' * (50 << 20) for _ in range(40)]\n    time.sleep(600)\n\
            def test_loud(capfd):\n    with capfd.disabled():\n        os.system('yes | head -c 3G')\n\
            def test_quiet():\n    pass\n";
        for (sandbox, memory, bomb) in
            [("bubblewrap", 300, false), ("bubblewrap", 65536, true), ("landlock", 65536, true)]
        {
            let project = Project::new(&[("test_wild.py", tests)]);
            let project = project.configured(&format!("isolation = '{sandbox}'\nmemory_mb = {memory}"));
            project.write("pytest.ini", format!("[pytest]\naddopts = -k 'not {}'", if bomb { "hog" } else { "bomb" }));
            let ran = project.run(&["test", "--test-timeout", "300"]).is("failing");
            assert_eq!(ran.says(if bomb { "512 processes" } else { "300 MB of memory" }).counts(), [2, 1, 0]);
            assert_eq!((processes_with(&outer(&project)), layers(&project)), (0, 0));
        }
    }

    #[test]
    fn a_candidate_that_kills_its_worker_does_not_end_the_search() {
        let code = "const total = (price, tax) => {\n  const sum = price - tax;\n  \
            if (![90, -1, 110, 7].includes(sum)) process.kill(process.pid, 'SIGKILL');\n  return sum;\n};\n\
            module.exports = total;\n";
        let test = "require('node:test')('total', () => require('node:assert').deepEqual(\
            [require('./cart')(100, 10), require('./cart')(3, 4)], [110, 7]));\n";
        let project = Project::new(&[("package.json", "{}"), ("cart.js", code), ("cart.test.js", test)]);
        assert_eq!(node::equip(project, "node").run(&["fix"]).is("verified").added(), ["const sum = price + tax;"]);
    }

    #[test]
    fn a_save_or_a_checkout_in_mid_run_is_never_overwritten() {
        let (project, other) = (cart(), format!("# Sums.\n{CODE}"));
        project.write("cart.py", &other);
        project.commit();
        let save = || project.write("cart.py", &other);
        let checkout = || drop(project.git(&["checkout", "--", "."]));
        for change in [&save as &dyn Fn(), &checkout] {
            project.write("cart.py", CODE);
            let ran = fix_while(&project, change).is("bad_input").says("cart.py changed since the proof");
            assert!(ran.json["warnings"].to_string().contains("Files changed while this ran"), "{:#}", ran.json);
            assert_eq!(project.read("cart.py"), other);
        }
        fix_while(&project, || ()).is("verified");
    }

    #[test]
    fn of_two_jobs_at_once_one_applies_its_patch() {
        let project = cart();
        let mut second = None;
        let first = fix_while(&project, || second = Some(start(&project, &["fix", "--apply"])));
        let both = [first, finish(second.unwrap())];
        assert!(both.iter().all(|ran| ran.added() == ["return price + tax"]));
        assert_eq!(both.iter().filter(|ran| ran.json["applied"] == true).count(), 1);
        project.run(&["undo"]).is("undone");
        project.run(&["undo"]).is("nothing_to_undo");
        assert_eq!((project.read("cart.py").as_str(), layers(&project)), (CODE, 0));
    }

    #[test]
    fn a_huge_file_and_a_huge_suite_are_named() {
        let project = cart();
        project.write("cart.py", format!("{CODE}#{}\n", "x".repeat(3 << 20)));
        let ran = project.run(&["fix"]).is("no_fix");
        assert!(ran.json["warnings"].to_string().contains("over 2 MB: cart.py"), "{:#}", ran.json);
        project
            .write("test_all.py", "import pytest\n@pytest.mark.parametrize('n', range(200_000))\ndef test(n): pass\n");
        project.run(&["test", "--test-timeout", "300"]).is("bad_input").says("more than 200000 tests");
    }
}
