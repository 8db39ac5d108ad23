//! The lab's binary, driving the real redgreen.

use std::path::Path;

use redgreen_harness::{Project, repository};
use serde_json::{Value, json};

const PLANTED: &str = "[[targets]]\nid = 'shop'\nfixed = { folder = 'fixed' }\n\
    plant = { defects = ['slip', 'dependency', 'flaky'], seeds = [1, 2, 3] }\n";

/// The exit code, and all that it has said.
fn lab(project: &Project, args: &[&str]) -> (i32, String) {
    let output = project.command(env!("CARGO_BIN_EXE_redgreen-lab")).args(args).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn with_manifest(entries: &str) -> Project {
    Project::new(&[("fixtures/lab.toml", &format!("\u{feff}version = 1\r\n{entries}")), ("fixtures/fixed/empty", "")])
}

#[test]
fn targets_are_chosen_by_id_tag_and_shard() {
    let (project, own) = (with_manifest(PLANTED), repository().join("fixtures/lab.toml"));
    let listed = |args: &[&str]| {
        let (code, text) = lab(&project, &[&["list"], args].concat());
        assert_eq!(code, 0, "{text}");
        text.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(listed(&["--target", "shop"]).len(), 9);
    assert_eq!(listed(&["--shard", "2/4"]), ["shop.slip.2", "shop.dependency.3"]);
    let manifest = own.to_str().unwrap();
    assert_eq!(listed(&["--manifest", manifest, "--tag", "corpus"]).len(), 34);
    assert_eq!(listed(&["--manifest", manifest, "--tag", "vitest", "--tag", "one-line"]), ["css-what-1"]);
}

#[test]
fn a_bad_manifest_names_its_fault() {
    let real = |affected: &str| format!("[[targets]]\nid = 'a'\nfixed = {{ folder = 'fixed' }}\n{affected}\n");
    for (entries, want) in [
        (real(""), "either `affected`"),
        (real("affected = { git = 'x', commit = 'main' }"), "not pinned by `main`"),
        (real("affected = { folder = 'gone' }"), "no folder"),
        (real("affected = { command = ['true'] }"), "without `{tree}`"),
        (real("afected = 1"), "correct line 5"),
        (real("affected = { folder = '.' }").replace("'a'", "'../a'"), "is no id"),
        (PLANTED.repeat(2), "two targets are called `shop`"),
        (PLANTED.replace(", 3]", ", 2]"), "3 different seeds"),
    ] {
        let (code, text) = lab(&with_manifest(&entries), &["list"]);
        assert!(code == 2 && text.contains(want), "{entries}: {text}");
    }
}

mod full {
    use super::*;

    const CODE: &str = "import math\n\n\ndef fee(weight, rate):\n    return math.ceil(weight) * rate + 2\n";
    const TEST: &str =
        "from shop import fee\n\n\ndef test_fee():\n    assert fee(2.5, 4) == 14\n    assert fee(7, 3) == 23\n";

    fn project(entries: &str) -> Project {
        let project = with_manifest(entries);
        project.write("fixtures/fixed/shop.py", CODE);
        project.write("fixtures/fixed/test_shop.py", TEST);
        project
    }

    fn latest(project: &Project) -> Value {
        serde_json::from_str(&project.read("target/lab/latest.json")).unwrap()
    }

    #[test]
    fn a_campaign_scores_each_patch_names_each_blocker_and_resumes() {
        let (slip, with_test) = (CODE.replace("+ 2", "- 2"), |code: &str| (code.to_owned(), TEST.to_owned()));
        let rewritten = CODE.replace("math.ceil(weight) * rate + 2", "2 + rate * math.ceil(weight)");
        let cases = [
            ("same", with_test(&slip), format!("# Fees.\n{CODE}"), json!(["guarded", "same", null])),
            ("alike", with_test(&slip), rewritten, json!(["guarded", "alike", null])),
            (
                "wrong",
                with_test(&slip),
                CODE.replace("+ 2", "+ min(rate, 2)"),
                json!(["minimized", "review", "incomplete_coverage"]),
            ),
            ("green", with_test(CODE), CODE.to_owned(), json!([null, null, "target_failure"])),
            ("bare", (slip.clone(), String::new()), CODE.to_owned(), json!([null, null, "setup_failure"])),
        ];
        let entry = |id: &str| {
            format!(
                "[[targets]]\nid = '{id}'\naffected = {{ folder = '{id}/a' }}\nfault = [{{ file = 'shop.py', function = 'fee' }}]\n\
                 fixed = {{ command = ['cp', '-R', '{id}/b/.', '{{tree}}'] }}\n"
            )
        };
        let project = project(&cases.iter().map(|case| entry(case.0)).collect::<String>());
        for (id, (code, test), fixed, _) in &cases {
            for (file, text) in
                [("a/shop.py", &**code), ("a/test_shop.py", test), ("b/shop.py", fixed), ("b/test_shop.py", TEST)]
            {
                project.write(&format!("fixtures/{id}/{file}"), text);
            }
        }
        assert_eq!(lab(&project, &["run", "--target", "same", "--phase", "replay"]).0, 0);
        assert_eq!(latest(&project)["targets"][0]["reached"], "exact");
        project.write("first.json", project.read("target/lab/latest.json"));

        let (code, text) = lab(&project, &["run"]);
        let result = latest(&project);
        for (row, (id, .., want)) in result["targets"].as_array().unwrap().iter().zip(&cases) {
            assert_eq!(
                json!([row["reached"], row["score"]["verdict"], row["blocker"]["cause"]]),
                *want,
                "{id}: {text}"
            );
        }
        let totals = &result["totals"]["real"];
        assert_eq!(
            [&totals["funnel"]["exact"], &totals["offered"], &totals["correct"], &totals["first"]],
            [3, 3, 2, 3]
        );
        assert!(code == 1 && text.contains("'fee(7, 0)' gives 2, and with the upstream fix 0"), "{text}");
        assert_eq!(lab(&project, &["clean"]).0, 0);
        assert_eq!(lab(&project, &["run", "--target", "same"]).0, 0);
        assert!(!project.root.join("target/lab/trees/same").exists(), "a target that is done is not prepared again");

        let files = ["first.json", "target/lab/latest.json"];
        for ([before, after], code, word) in [(files, 0, "better"), ([files[1], files[0]], 1, "worse")] {
            let compared = lab(&project, &["compare", before, after]);
            assert!(compared.0 == code && compared.1.contains(word), "{compared:?}");
        }
    }

    #[test]
    fn a_quick_campaign_answers_from_the_fixed_revision() {
        // No candidate is the second fix, so its call has to be made.
        let fixes = [("known", "price + tax"), ("called", "sum([price, tax])")];
        let entry =
            |id| format!("[[targets]]\nid = '{id}'\naffected = {{ folder = 'bug' }}\nfixed = {{ folder = '{id}' }}\n");
        let project = with_manifest(&fixes.map(|(id, _)| entry(id)).concat());
        for (folder, body) in fixes.into_iter().chain([("bug", "price - tax")]) {
            project
                .write(&format!("fixtures/{folder}/shop.py"), format!("def total(price, tax):\n    return {body}\n"));
            let test = "from shop import total\n\n\ndef test_total():\n    assert total(2, 2) == 4\n";
            project.write(&format!("fixtures/{folder}/test_shop.py"), test);
        }
        let (code, text) = lab(&project, &["run", "--quick"]);
        assert_eq!(code, 0, "{text}");
        for want in [
            "| With no question | 0 | 0 | 0 | 2 | 0 |",
            "| known | unconfirmed, then verified (same) |",
            "| called | unconfirmed, then verified (",
            "| has-rival |",
        ] {
            assert!(text.contains(want), "no `{want}` in {text}");
        }
        assert!(latest(&project)["targets"][0]["replay"].is_null());

        assert!(!project.read("target/lab/survivors.jsonl").contains("price"), "saved survivors hold no code");
        let (code, scored) = lab(&project, &["signals", "target/lab/survivors.jsonl"]);
        let row = text.lines().find(|line| line.contains("random choice")).unwrap();
        assert!(code == 0 && scored.contains(row), "no `{row}` in {scored}");
    }

    #[test]
    fn a_campaign_keeps_planted_defects_apart_and_takes_them_out_again() {
        let project = project(PLANTED);
        let (code, text) = lab(&project, &["run", "--shard", "1/3"]);
        let totals = latest(&project)["totals"].take();
        let figures = ["slip", "dependency", "flaky"].map(|class| &totals[format!("planted {class}")]);
        assert_eq!(figures.map(|it| [&it["funnel"]["eligible"], &it["correct"]]), [[1, 1], [1, 1], [1, 0]], "{text}");
        assert!(code == 0 && totals["real"].is_null() && figures[2]["offered"] == 0, "{text}");
        let tree = Path::new("target/lab/trees/shop/fixed");
        assert_eq!(
            ["shop.py", "test_shop.py"].map(|file| project.read(tree.join(file).to_str().unwrap())),
            [CODE, TEST]
        );
    }

    #[test]
    fn a_campaign_checks_out_the_pinned_commits() {
        let mut project = project("");
        let (top, mut commits) = (project.root.clone(), Vec::new());
        project.root.push("fixtures/fixed");
        for code in [&*CODE.replace("+ 2", "- 2"), CODE, "later"] {
            project.write("shop.py", code);
            project.commit();
            commits.push(format!("{{ git = 'fixed', commit = '{}' }}", project.git(&["rev-parse", "HEAD"]).trim()));
        }
        project.root = top;
        let entry = format!("id = 'a'\naffected = {}\nfixed = {}\nsetup = [['touch', 'made']]", commits[0], commits[1]);
        project.write("fixtures/lab.toml", format!("version = 1\n[[targets]]\n{entry}"));
        assert_eq!(lab(&project, &["prepare"]), (0, "a: ready\n".to_owned()));
        assert_eq!(
            ["shop.py", "made"].map(|file| project.read(&format!("target/lab/trees/a/fixed/{file}"))),
            [CODE, ""]
        );
    }
}
