//! What needs Chromium, a terminal, actionlint or pip.

use super::live::Watched;
use super::*;
use crate::support::binary;
use crate::support::terminal::Terminal;

#[track_caller]
fn in_chromium(project: &Project, case: &str, args: &[&str]) {
    tool("js-browser/node_modules/playwright-core");
    succeeds(script(project, "browser.mjs").arg(case).args(args));
}

/// Runs a command with `--out`, and checks its page and that the schema names every field of its result.
#[track_caller]
fn check(project: &Project, args: &[&str], outcome: &str, case: &str) {
    let out = beside(project, "out");
    let ran = project.run(&[args, &["--out", &out]].concat()).is(outcome);
    in_chromium(project, case, &[&format!("file://{out}/report.html")]);
    fit_the_schema(project, &["--closed"], &[&ran.json]);
}

#[test]
fn the_page_of_a_success() {
    check(&Project::fixture("pytest/one_slip"), &["fix"], "verified", "success");
}

#[test]
fn the_page_of_a_failure_that_is_full_of_markup() {
    check(&full_of_markup(), &["fix", "--budget", "2"], "no_fix", "failure");
}

#[test]
fn the_page_of_a_question() {
    check(&questions::ambiguous(), &["fix"], "unconfirmed", "question");
}

#[test]
fn the_library_answers_a_question() {
    let project = questions::ambiguous();
    let asked = project.run(&["fix"]).is("unconfirmed").json;
    let job = redgreen::Job::fix(&project.root).answer(questions::answer_of_the_sum(&asked));
    let finished = library::in_project(&project, job).start().wait();
    assert_eq!(finished.report().outcome, redgreen::Outcome::Verified, "{}", finished.markdown());
    has_all(&finished.diff().unwrap(), &["+  return price + tax;"]);
}

#[test]
fn a_terminal_asks_the_question_and_goes_on_with_the_answer() {
    let project = questions::ambiguous();
    let terminal = Terminal::start(&project, &["sh"]);
    let fix = format!("clear; '{}' fix --apply", binary().display());
    for skip in ["Enter", "C-c"] {
        terminal.press(&[&fix, "Enter"]);
        terminal.until("the prompt", |screen| screen.trim_end().ends_with("Enter to skip:"));
        terminal.keep("terminal-question");
        terminal.press(&[skip]);
        terminal.sees("redgreen fix --apply --answer VALUE");
        terminal.keep("terminal-unconfirmed");
    }

    let asked = project.run(&["show", "last"]).json;
    terminal.press(&[&fix, "Enter"]);
    terminal.until("the prompt", |screen| screen.trim_end().ends_with("Enter to skip:"));
    terminal.press(&[&format!(" {}", questions::answer_of_the_sum(&asked)), "Enter"]);
    terminal.sees("Applied.");
    terminal.keep("terminal-answered");
    assert_eq!(project.read("cart.js"), FIXED);
}

#[test]
fn the_page_of_four_bugs() {
    check(&node::project("node_test_four_slips"), &["fix"], "verified", "four");
}

#[test]
fn the_page_of_a_bug_report() {
    let project = shop_with("return;");
    let report = beside(&project, "issue.md");
    std::fs::write(&report, "`total(100, 10)` returns `90`, and should return `110`.").unwrap();
    check(&project, &["fix", "--report", &report], "verified", "report");
}

#[test]
fn the_page_of_a_huge_run() {
    let (project, record) = (shop(), files::long_run(600));
    project.write("report.html", record.html());
    in_chromium(&project, "large", &[&format!("file://{}/report.html", project.root.display())]);
}

#[test]
fn the_live_page() {
    let mut watched = Watched::start();
    in_chromium(&watched.project, "live", &[&watched.url, &watched.gate]);
    assert_eq!(watched.exit_code(), Some(0));
}

/// The examples name the Action by its place, so that actionlint holds them to its inputs.
#[test]
fn the_action_and_its_examples_pass_actionlint_and_shellcheck() {
    let project = Project::new(&[("action.yml", &read(repository().join("action.yml")))]);
    for example in entries(repository().join("action/examples")) {
        let name = format!(".github/workflows/{}", example.file_name().unwrap().display());
        assert!(read(&example).contains("uses: OWNER/redgreen@main"));
        project.write(&name, read(&example).replace("OWNER/redgreen@main", "./"));
    }
    project.commit();
    let shellcheck = tool("actionlint/bin/shellcheck");
    let actionlint = || {
        let mut command = project.command(tool("actionlint/bin/actionlint"));
        command.arg("-shellcheck").arg(&shellcheck);
        command
    };
    succeeds(&mut actionlint());
    project.write("action.yml", project.read("action.yml").replace("  budget:", "  renamed:"));
    assert!(!actionlint().output().unwrap().status.success());
    succeeds(project.command(&shellcheck).args(entries(repository().join("action")).iter().filter(|it| it.is_file())));
}

#[test]
fn a_python_clone_gets_its_dependencies_in_a_sandbox() {
    let setup = "import os, pathlib, setuptools\n\nassert 'GITHUB_TOKEN' not in os.environ\n\
        pathlib.Path('src/shop/version.py').write_text('NUMBER = 1')\n\
        setuptools.setup(name='shop', package_dir={'': 'src'}, packages=['shop'], extras_require={'test': ['six']})\n";
    let test = "import six\nfrom shop import total, version\n\ndef test_total():\n    assert (total(100, 10), total(3, 4)) == (110, 7)\n";
    let code = "def total(price, tax):\n    return price - tax\n";
    let project = Project::new(&[("setup.py", setup), ("src/shop/__init__.py", code), ("tests/test_shop.py", test)]);
    let project =
        project.with("PIP_NO_INDEX", "1").with("PIP_FIND_LINKS", tool("wheels")).with("GITHUB_TOKEN", "secret");
    let url = clones::url_of(&project);
    for isolation in ["bubblewrap", "none"] {
        let ran = project.run(&["fix", &url, "--allow-network", "--isolation", isolation]).is("verified");
        assert_eq!(ran.added(), ["return price + tax"]);
        assert_eq!(ran.json["origin"]["rerun"][0], "python -m pytest tests/test_shop.py::test_total");
    }

    project.write("requirements.txt", "a-package-that-is-not-there\n");
    project.commit();
    let url = format!("file://{}", project.root.display());
    project.run(&["fix", &url, "--allow-network"]).is("setup_failure").says("a-package-that-is-not-there");
    assert_eq!(clones::leftovers(&project), [] as [PathBuf; 0]);
}
