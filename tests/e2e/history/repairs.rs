//! A change that was meant is mended, and not taken back.

use crate::support::{Project, node};

#[track_caller]
fn check(project: Project, edits: &[(&str, &str, &str)], title: &str, added: &[&str]) {
    project.commit();
    edits.iter().for_each(|(file, old, new)| project.write(file, project.read(file).replace(old, new)));
    let ran = project.run(&["fix"]).is("verified");
    assert!(ran.json["title"].as_str().unwrap().contains(title), "{:#}", ran.json);
    assert_eq!(ran.added(), added);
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
    check(shop(), &[("cart.py", "total", "amount")], "Finish renaming `total` to `amount`", &added);
}

#[test]
fn a_slip_inside_new_code_is_mended() {
    let new = "result = 0\n    for price in prices:\n        result -= price\n    return result";
    check(shop(), &[("cart.py", "return sum(prices)", new)], "+=", &["result += price"]);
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
    check(node::equip(project, "node"), &edits, "new signature", &["exports.bill = (net) => gross(1.25, 3, net);"]);
}
