//! A change that was meant is mended, and not taken back.

use crate::support::{Project, node};

#[track_caller]
fn check(project: Project, edits: &[(&str, &str, &str)], (kind, title): (&str, &str), added: &[&str]) {
    project.commit();
    edits.iter().for_each(|(file, old, new)| project.write(file, project.read(file).replace(old, new)));
    let ran = project.run(&["fix"]).is("verified");
    assert!(ran.json["title"].as_str().unwrap().contains(title), "{:#}", ran.json);
    assert_eq!((ran.added(), &ran.json["kind"]), (added.to_vec(), &kind.into()));
}

fn shop() -> Project {
    Project::new(&[
        ("cart.py", "def total(prices):\n    return sum(prices)\n"),
        ("bill.py", "from cart import total\n\n\ndef bill(prices):\n    return f'{total(prices)} due'\n"),
        ("test_bill.py", "from bill import bill\n\n\ndef test_bill():\n    assert bill([20, 3, 50]) == '73 due'\n"),
    ])
}

#[test]
fn a_rename_is_finished() {
    let added = ["from cart import amount", "return f'{amount(prices)} due'"];
    check(shop(), &[("cart.py", "total", "amount")], ("completion", "Finish renaming `total` to `amount`"), &added);
}

#[test]
fn a_call_follows_a_new_signature() {
    let project = Project::new(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("tax.js", "exports.gross = function gross(net, fee) {\n  return net * 1.25 + fee;\n};\n"),
        ("bill.js", "const { gross } = require('./tax');\nexports.bill = (net) => gross(net, 3);\n"),
        (
            "bill.test.js",
            "require('node:test')('bill', () => require('node:assert').equal(require('./bill').bill(8), 13));\n",
        ),
    ]);
    let edits = [("tax.js", "net, fee", "rate, fee, net"), ("tax.js", "1.25", "rate")];
    check(
        node::equip(project, "node"),
        &edits,
        ("completion", "new signature"),
        &["exports.bill = (net) => gross(1.25, 3, net);"],
    );
}

#[test]
fn an_import_follows_a_renamed_module() {
    let project = shop();
    project.commit();
    project.git(&["mv", "cart.py", "carts.py"]);
    let ran = project.run(&["fix"]).is("verified");
    assert_eq!((ran.added(), &ran.json["kind"]), (vec!["from carts import total"], &"completion".into()));
}

mod slow {
    use super::*;

    #[test]
    fn a_slip_inside_new_code_is_mended() {
        let new = "result = 0\n    for price in prices:\n        result -= price\n    return result";
        check(shop(), &[("cart.py", "return sum(prices)", new)], ("repair", "+="), &["result += price"]);
    }

    #[test]
    fn a_rewrite_is_taken_back_and_the_lines_beside_it_stay() {
        let head = "def runs(text):\n    found = []\n";
        let old = "    start = 0\n    while start < len(text):\n        end = start\n        \
        while text[end : end + 1] == text[start]:\n            end += 1\n        if end - start > 1:\n            \
        found.append(text[start:end])\n        start = end\n    return found\n";
        let new = "    size = len(text)\n    for letter in sorted(set(text)):\n        if letter:\n            found += [letter]\n    print(size)\n    return found\n";
        let test = "from m import runs\n\n\ndef test_runs():\n    assert runs('bbacccb') == ['bb', 'ccc']\n";
        let project = Project::new(&[("m.py", &format!("{head}{old}")), ("test_m.py", test)]);
        project.commit();
        project.write("m.py", format!("{head}{new}"));
        project.run(&["fix", "--apply", "--yes"]).is("verified");
        assert_eq!(project.read("m.py"), format!("{head}    size = len(text)\n    print(size)\n{old}"));
    }
}
