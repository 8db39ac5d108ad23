//! The conversation with native tool calls.

use serde_json::{Value, json};

use super::{FAILING, NEW, OLD, SLUG, TESTS, calling, edit, holds, playing, posts, project, results, run, submit};
use crate::support::web::{Act, Server};
use crate::support::{Project, node};

#[test]
fn the_tractable_cause_comes_first_and_the_environment_is_an_answer() {
    let broken: String = (0..15).map(|number| format!("def test_{number}(database):\n    pass\n\n\n")).collect();
    let project = project();
    project.write("test_a_database.py", broken);
    let verdict = json!({"reason": "environment", "explanation": "Install the plugin that gives `database`."});
    let server = playing(vec![submit(&[edit("slugs.py", OLD, NEW)], &[]), calling(&[("no_fix", verdict)])]);
    let ran = run(&project, &server, &["fix"]).is("partial");
    assert_eq!(posts(&server).len(), 2);
    holds(&posts(&server)[1].body, &["fixture 'database' not found", "Other failures"]);
    holds(&ran.json["model"]["remarks"].to_string(), &["The cause is in the environment. Install the plugin"]);
}

#[test]
fn a_cause_that_is_never_solved_starves_no_other() {
    let tests = format!("{TESTS}{FAILING}")
        .replace("slugs", "more")
        .replace("slug(", "other(")
        .replace("import slug", "import other");
    let project = project().configured("model_attempts = 4");
    project.write("more.py", SLUG.replace("slug(", "other("));
    project.write("test_more.py", tests);
    let server = playing(vec![calling(&[("read", json!({"what": "unused"}))])]);
    let ran = run(&project, &server, &["fix"]).is("no_fix");
    let about_more =
        |body: &Value| body["messages"][1]["content"].as_str().unwrap().contains("test_more.py::test_marks");
    assert_eq!(posts(&server).iter().filter(|seen| about_more(&seen.json())).count(), 2);
    holds(&ran.json["warnings"].to_string(), &["4 attempts; `model_attempts` raises it"]);
}

#[test]
fn a_model_without_tools_gets_the_text_form_and_one_that_is_cut_off_names_the_setting() {
    let no_tools = Act::json(400, &json!({"error": "tiny does not support tools"}));
    let cut = Act::json(200, &super::wire::success("local", "", "truncated"));
    let server = playing(vec![no_tools, cut]);
    let ran = run(&project(), &server, &["fix"]).is("no_fix");
    let sent: Vec<Value> = posts(&server).iter().map(|seen| seen.json()).collect();
    assert!(sent.iter().map(|body| body["tools"].is_array()).eq([true, false, false]));
    holds(&sent[1].to_string(), &["<<<<<<< SEARCH"]);
    holds(&ran.json["warnings"].to_string(), &["raise `reply_tokens`, or lower `reasoning_effort`"]);
}

mod slow {
    use super::*;

    #[test]
    fn each_tool_answers_and_each_request_starts_with_the_last() {
        let project = project();
        let filler: String = (0..900).map(|number| format!("word_{number} = 'filler'\n")).collect();
        project.write("words.py", filler);
        let scratch = "from slugs import slug\n\n\ndef test_it():\n    assert False, slug('A  b!')\n";
        let both =
            [edit("slugs.py", OLD, "    return join(text)"), edit("slugs.py", "import re", "from words import join")];
        let join =
            edit("words.py", "", "def join(text):\n    return '-'.join(__import__('re').findall('[a-z]+', text))");
        let looking = calling(&[
            ("read", json!({"what": "unused"})),
            ("read", json!({"what": "words.py"})),
            ("search", json!({"text": "filler", "skip": 10})),
            ("callers", json!({"function": "slug"})),
            ("evaluate", json!({"file": "slugs.py", "line": 8, "expression": "text.split()[1:]"})),
            ("trace", json!({"function": "slug", "test": "test_digits"})),
            ("try_edits", json!({"edits": [both[0], both[1], join]})),
            (
                "run_scratch_test",
                json!({"file": "test_scratch.py", "code": scratch, "edits": [edit("slugs.py", OLD, NEW)]}),
            ),
            ("read", json!({"what": "slug"})),
        ]);
        let wrong = calling(&[
            ("oracle", json!({})),
            ("evaluate", json!({"file": "slugs.py"})),
            ("trace", json!({"function": "unused"})),
            ("run_scratch_test", json!({"file": "slugs.py", "code": ""})),
            ("try_edits", json!({"edits": [edit("slugs.py", "no such line", "")]})),
        ]);
        let server = playing(vec![looking, wrong, submit(&[edit("slugs.py", OLD, NEW)], &[])]);
        let before = project.tree();
        assert_eq!(run(&project, &server, &["fix"]).is("verified").added(), [NEW.trim()]);
        assert_eq!(project.tree(), before);

        let wanted: [&[&str]; 14] = [
            &["11|def unused(word):"],
            &["1|word_0 = 'filler'", "There was no room for words.py:", "-900"],
            &["Found 900 lines. These end with", "give `skip`: ", "11|word_10 ="],
            &["Found 3 calls", "12|def test_marks():"],
            &["['yes,', 'really!']"],
            &["slug('Top 10') gives 'top-10'"],
            &["Now passing: `test_marks`", "it breaks `test_digits` (", "Still passing: 1 test"],
            &["0 passed and 1 failed", "a-b"],
            &["Not done: a reply gets 8 answers"],
            &["There is no tool `oracle`"],
            &["missing field `line`"],
            &["test_marks does not run slugs.py:unused"],
            &["`file` must be new", "like test_slugs.py"],
            &["`no such line` is not a line of slugs.py"],
        ];
        let answers = results(&server);
        assert_eq!(answers.len(), wanted.len());
        answers.iter().zip(wanted).for_each(|(answer, parts)| holds(answer, parts));
        for pair in posts(&server).windows(2) {
            let [earlier, later] = [0, 1].map(|at| pair[at].json());
            assert_eq!(earlier["tools"], later["tools"]);
            assert!(later["messages"].as_array().unwrap().starts_with(earlier["messages"].as_array().unwrap()));
        }
    }

    #[test]
    fn a_doubt_is_fed_back_and_answered_by_a_test_that_keeps_the_rest_of_the_fix() {
        let code = "def half(n):\n    return n // 2\n\n\ndef third(n):\n    return n // 3\n\n\n\
        def is_small(n):\n    return half(n) < 10\n";
        let tests = "from parts import half, is_small, third\n\n\ndef test_small():\n    assert is_small(7)\n\n\n\
        def test_half():\n    assert half(5) == 2.5\n";
        let project = Project::new(&[("parts.py", code), ("test_parts.py", tests)]);
        let fix = [
            edit("parts.py", "n // 2", "float(n) / 2"),
            edit("parts.py", "rd(n):\n    return n //", "rd(n):\n    return float(n) /"),
        ];
        let test = |body: &str| [edit("test_parts.py", "", &format!("def test_more():\n    assert {body}"))];
        let server = playing(vec![
            submit(&fix, &test("half(1) == 0.5")),
            submit(&fix, &test("is_small(3)")),
            submit(&fix, &test("half(7) == 4")),
            submit(&fix, &[edit("test_parts.py", "is_small(7)", "is_small(8)")]),
            submit(&fix, &test("(half(7), third(4)) == (3.5, 4 / 3)")),
        ]);
        let ran = run(&project, &server, &["fix", "--apply"]).is("verified").checked("tests-intact", "satisfied");
        let answers = results(&server);
        holds(&answers[0], &["is not confirmed", "`half(7)` gave `3`, and now gives `3.5`", "with a new test"]);
        holds(&answers[1], &["is not confirmed"]);
        holds(&ran.json["warnings"].to_string(), &["`half(7)` gave `3`", "was told so, and holds that to be right"]);
        holds(&answers[2], &["`test_more` fails with it"]);
        holds(&answers[3], &["only add new tests"]);
        assert_eq!(project.read("parts.py").matches("float(n)").count(), 2, "{}", ran.json["patch"]);
        holds(&project.read("test_parts.py"), &["== 2.5\n\n\ndef test_more():\n"]);

        // It is remembered with its test, and needs no model a second time.
        project.run(&["undo"]);
        assert_eq!(project.run(&["fix", "--budget", "0.01"]).is("verified").json["patch"], ran.json["patch"]);
    }

    #[test]
    fn a_second_fix_builds_on_the_first_and_may_change_its_lines() {
        let project = project();
        project.write("names.py", "from slugs import slug\n\n\ndef name(title):\n    return slug(title) + '.md'\n");
        project.write(
            "test_names.py",
            "from names import name\n\n\ndef test_empty():\n    assert name('') == 'index.md'\n",
        );
        let (first, second) = ([edit("slugs.py", OLD, NEW)], [edit("slugs.py", NEW, &format!("{NEW} or \"index\""))]);
        let server = Server::start(move |seen, _| match seen.body.contains("re.findall") {
            _ if seen.method == "GET" => Act::json(404, &Value::Null),
            true if seen.json()["messages"].as_array().unwrap().len() == 2 => submit(&second, &[]),
            _ => submit(&first, &[]),
        });
        assert_eq!(run(&project, &server, &["fix"]).is("verified").added(), [format!("{} or \"index\"", NEW.trim())]);
    }

    #[test]
    fn javascript_is_traced_and_tried_across_files() {
        let project = node::project("node_test_one_slip");
        std::fs::remove_dir_all(project.root.join("test")).unwrap();
        project.write("src/a.cjs", "exports.a = function a(n) {\n  return require('./b.cjs').b(n) + 'x';\n};\n");
        project.write("src/b.cjs", "exports.b = function b(n) {\n  return String(n);\n};\n");
        let test = "require('node:test')('both', () => {\n  \
            require('node:assert').equal(require('../src/a.cjs').a(7), '007!');\n});\n";
        project.write("test/a.test.cjs", test);
        let edits = [edit("src/a.cjs", "'x'", "'!'"), edit("src/b.cjs", "String(n)", "String(n).padStart(3, '0')")];
        let looking = calling(&[("trace", json!({"function": "src/b.cjs:b"})), ("try_edits", json!({"edits": edits}))]);
        let server = playing(vec![looking, submit(&edits, &[])]);
        assert_eq!(run(&project, &server, &["fix"]).is("verified").added().len(), 2);
        holds(&results(&server).concat(), &["b(7) gives \"7\"", "Now passing: `both`"]);
    }
}
