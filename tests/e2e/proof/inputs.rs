//! What `verify` takes as the change, and what becomes of its input and of its patch.

use std::fs;

use super::{BUGGY, FIXED, TESTS, cart};
use crate::support::Project;

fn changed_files(diff: &serde_json::Value) -> Vec<&str> {
    diff.as_str().unwrap().lines().filter_map(|line| line.strip_prefix("+++ b/")).collect()
}

#[test]
fn an_input_is_never_removed_or_replaced() {
    let project = cart();
    let out = project.outer.path().join("out");
    let [patch, report] = ["candidate.patch", "report.md"].map(|name| out.join(name));
    fs::create_dir(&out).unwrap();
    let diff = project.patch(&[("cart.py", Some(&BUGGY.replace("- tax", "* tax")))]).to_diff();
    fs::write(&patch, &diff).unwrap();
    project.run(&["verify", "--patch", patch.to_str().unwrap(), "--out", out.to_str().unwrap()]).is("changed");
    assert_eq!(fs::read_to_string(&patch).unwrap(), diff);

    fs::write(&report, "`total(1, 2)` returns -1, should be 3\n").unwrap();
    let ran = project.run(&["repro", "--report", report.to_str().unwrap(), "--out", out.to_str().unwrap()]);
    ran.is("bad_input").says("another folder");
    assert!(fs::read_to_string(&report).unwrap().starts_with("`total"));
}

mod slow {
    use super::*;
    #[test]
    fn since_takes_the_untracked_files_that_belong_to_the_change_and_no_others() {
        let project = cart();
        project.write("locales/en.json", "{}\n");
        project.commit();
        project.write("cart.py", format!("{FIXED}\nRATES = open('rates.json').read() or open('credentials.json')\n"));
        for file in ["rates.json", "locales/de.json", "staged.txt", "credentials.json", "notes.txt", "export/rows.csv"]
        {
            project.write(file, "{}\n");
        }
        project.git(&["add", "staged.txt"]);
        project.write(".env.local", "ADDRESS=Zq81LmNo77PpRs0t\n");
        project.write("export/huge.bin", vec![0xff; 2 << 20]);
        for file in ["report.md", "report.json", "report.html", "candidate.patch"] {
            project.write(&format!("out/{file}"), "old\n");
        }
        let ran = project.run(&["verify", "--since", "HEAD"]).is("verified");
        assert_eq!(changed_files(&ran.json["patch"]), ["cart.py", "locales/de.json", "rates.json", "staged.txt"]);
        let warnings = ran.json["warnings"].to_string();
        assert!(warnings.contains("credentials.json, export/huge.bin, export/rows.csv and notes.txt"), "{warnings}");

        project.write("generated.py", "#".repeat(17 << 20));
        project.write("generated_too.py", "#".repeat(17 << 20));
        project.run(&["verify", "--since", "HEAD"]).is("bad_input").says("32 MB");
    }

    #[test]
    fn below_the_repository_root_a_patch_applies_in_the_project_folder() {
        let project = Project::new(&[("back end/cart.py", BUGGY), ("back end/test_cart.py", TESTS)]);
        project.commit();
        let apply = |diff: &serde_json::Value| {
            let file = project.outer.path().join("result.patch");
            fs::write(&file, diff.as_str().unwrap()).unwrap();
            project.git(&["-C", "back end", "apply", file.to_str().unwrap()]);
        };
        let found = project.run(&["fix", "back end"]).is("verified").json;
        assert_eq!(project.run(&["show", "last", "back end"]).json["patch"], found["patch"]);
        apply(&found["patch"]);
        assert_eq!(project.read("back end/cart.py"), FIXED);

        // Git's own diff names files from the root, and only its form can hold an empty file.
        project.write("back end/py.typed", "");
        project.git(&["add", "-A"]);
        let file = project.outer.path().join("git.patch");
        fs::write(&file, project.git(&["diff", "--cached"])).unwrap();
        project.git(&["reset", "-q", "--hard"]);
        apply(&project.run(&["verify", "back end", "--patch", file.to_str().unwrap()]).is("verified").json["patch"]);
        assert_eq!([project.read("back end/cart.py"), project.read("back end/py.typed")], [FIXED, ""]);
    }
}
