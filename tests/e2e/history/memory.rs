//! What is remembered between runs, and the risk of a patch.

use std::process::Stdio;

use serde_json::json;

use super::hypothesis;
use crate::support::Project;

pub const CODE: &str = "def total(price, tax):\n    return price - tax\n";

pub fn cart(name: &str) -> Project {
    let tests = format!("from {name} import total\n\n\ndef test_total():\n    assert total(100, 10) == 110\n");
    Project::new(&[(&format!("{name}.py"), CODE), ("test_cart.py", &tests)])
}

#[test]
fn a_damaged_database_is_set_aside_once_by_processes_that_share_it() {
    let project = cart("cart");
    let dir = project.outer.path().join("state/redgreen");
    std::fs::create_dir_all(&dir).unwrap();
    std::fs::write(dir.join("redgreen.sqlite"), "no database ".repeat(500)).unwrap();
    let start = |_| project.redgreen().args(["memory", "--clear"]).stdout(Stdio::piped()).spawn().unwrap();
    let ended: Vec<_> = [0; 6].map(start).map(|child| child.wait_with_output().unwrap()).into();
    let said: String = ended.iter().map(|output| String::from_utf8_lossy(&output.stdout)).collect();
    assert!(ended.iter().all(|output| output.status.success()), "{said}");
    assert_eq!(said.matches("database was damaged").count(), 1, "{said}");
    assert!(std::fs::read_to_string(dir.join("redgreen.sqlite.damaged")).unwrap().starts_with("no database"));
}

mod slow {
    use super::*;

    #[test]
    fn a_risky_patch_is_applied_only_with_consent() {
        let project = cart("payment");
        let refused = project.run(&["fix", "--apply"]).is("bad_input").says("payment code; add --yes");
        assert_eq!((&refused.json["impact"]["risk"], project.read("payment.py").as_str()), (&json!("high"), CODE));
        project.run(&["fix", "--apply", "--yes"]).is("verified");
        assert!(project.read("payment.py").contains("price + tax"));
    }

    #[test]
    fn a_fix_is_remembered_on_another_branch_and_an_undo_bans_nothing() {
        let project = cart("cart");
        let first = project.run(&["fix"]).is("verified");
        let reach = &first.json["impact"];
        assert_eq!((&reach["files"], &reach["functions"]), (&json!(["cart.py"]), &json!(["total"])));
        assert_eq!((&reach["tests"], &reach["risk"]), (&json!(["test_cart.py::test_total"]), &json!("medium")));

        project.write("cart.py", format!("'''Sums.'''\n\n\n{CODE}"));
        let again = project.run(&["fix", "--apply"]).is("verified").checked("passes-after", "satisfied");
        assert_eq!((&again.json["stats"]["trials"], again.added()), (&json!(1), first.added()));
        assert_eq!(hypothesis(&again, "memory")["status"], "confirmed");
        let state = || project.run(&["memory"]).is("listed").json["memory"][0]["state"].clone();
        assert_eq!(state(), "accepted");

        project.run(&["undo"]).is("undone");
        assert_eq!(state(), "undone");
        assert_eq!(project.run(&["fix"]).is("verified").added(), first.added());
        project.run(&["memory", "--clear"]).is("cleaned");
        assert!(state().is_null());
    }
}
