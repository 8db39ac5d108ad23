//! Malformed replies. Each ends in exactly the edit that was meant, or in a clause that says what to do differently.

use std::collections::BTreeMap;
use std::path::Path;

use proptest::prelude::*;
use redgreen_core::{Mask, RelPath, SourceText};
use redgreen_models::{Ask, Reply, Workspace, place};

use super::block;

const CART: &str = r#"import math

PASSWORD = "hunter2"


class Cart:
    def subtotal(self):
        if not self.lines:
            return 0
        return sum(self.lines)

    @property
    def total(self):
        price = self.subtotal()
        if not self.lines:
            return 0
        tax = percent_of(price, 10)
        return price - tax

    def connect(self):
        link = open_link(password="hunter2", retries=1)
        return link
"#;
const PRICES: &str = "export function net(price, tax) {\r\n\tif (price) {\r\n\t\treturn price - tax;\r\n\t}\r\n}";
const FILES: [(&str, &str); 4] =
    [("shop/cart.py", CART), ("web/prices.js", PRICES), ("a/util.py", "x = 1\n"), ("b/util.py", "x = 1\n")];

/// The new texts of the reply's first fix, or why it cannot be used.
fn outcome(files: &[(&str, &str)], reply: &str) -> Result<BTreeMap<RelPath, String>, String> {
    let paths: Vec<RelPath> = files.iter().map(|(path, _)| RelPath::new(path).unwrap()).collect();
    let read =
        |path: &RelPath| files.iter().find(|(name, _)| *name == path.as_str()).map(|(_, it)| SourceText::from(*it));
    let (root, mask) = (Path::new("/home/me/project"), &Mask::default());
    let workspace = Workspace { root, files: &paths, shown: &paths, focus: None, read: &read, mask };
    place(Reply::read(reply)?.fixes.first().ok_or("it holds no edit")?, &workspace)
}

const OLD: &str = "        return price - tax";
const NEW: &str = "        return price + tax";

#[track_caller]
fn gives(kind: &str, reply: &str, file: &str, want: &str) {
    let want = BTreeMap::from([(RelPath::new(file).unwrap(), want.to_owned())]);
    assert_eq!(outcome(&FILES, reply), Ok(want), "{kind}");
}

#[test]
fn a_malformed_reply_that_is_clear_gives_the_edit_that_was_meant() {
    let (cart, plain) = (|old: &str, new: &str| block("shop/cart.py", old, new), block("shop/cart.py", OLD, NEW));
    let function = CART[CART.find("    def total").unwrap()..CART.find("\n    def connect").unwrap()].replace(OLD, NEW);
    let flush: String = function.lines().map(|line| format!("{}\n", &line[4..])).collect();
    for (kind, reply) in [
        ("chatter around it", format!("Sure! Here is the fix.\n\n{plain}\nLet me know if that helps.")),
        ("in a fence", format!("```python\n{plain}```")),
        ("file above the fence", format!("**File: `shop/cart.py`**\n```\n{}```", block("", OLD, NEW))),
        ("file in the fence's line", format!("```python:shop/cart.py{}```", block("", OLD, NEW))),
        ("file in the mark", plain.replace("shop/cart.py\n<<<<<<< SEARCH", "<<<<<<< SEARCH shop/cart.py")),
        ("fences inside the block", cart(&format!("```\n{OLD}\n```"), &format!("```python\n{NEW}\n```"))),
        ("short marks in lower case", format!("<<<< search\n{OLD}\n====\n{NEW}\n>>>> replace")),
        ("other words in the marks", plain.replace("SEARCH", "ORIGINAL").replace("REPLACE", "UPDATED")),
        ("fence instead of the last mark", format!("```\n{}```", plain.replace(">>>>>>> REPLACE\n", ""))),
        ("a fence that is never closed", format!("```\n{plain}")),
        ("CRLF and a byte order mark", format!("\u{feff}{}", plain.replace('\n', "\r\n"))),
        ("no file", block("", OLD, NEW)),
        ("bare file name", block("cart.py", OLD, NEW)),
        ("absolute path", block("/home/me/project/shop/cart.py", OLD, NEW)),
        ("backslashes and a line", block("shop\\cart.py:18", OLD, NEW)),
        ("no indentation", cart(OLD.trim(), NEW.trim())),
        ("only the quote unindented", cart(OLD.trim(), NEW)),
        ("indented as a list item", plain.lines().map(|line| format!("   {line}\n")).collect()),
        ("tabs for spaces", cart("\t\treturn price - tax", "\t\treturn price + tax")),
        ("other spacing", cart("        return price-tax  ", NEW)),
        ("stray empty lines", cart(&format!("\n{OLD}\n"), &format!("\n{NEW}\n"))),
        ("copied line numbers", cart(&format!("18|{OLD}"), &format!("18|{NEW}"))),
        ("part of a line", cart("price - tax", "price + tax")),
        ("the same block twice", plain.repeat(2)),
        ("an example beside it", format!("```python\ndef total(self):\n    return 1\n```\n{plain}")),
        ("whole function, no decorator", format!("```python\n{flush}```")),
        ("whole function, no fence", function.clone()),
        ("old function, then new", format!("Before:\n```\n{}```\nAfter:\n```\n{flush}```", flush.replace('+', "-"))),
        (
            "whole file with its masks",
            format!(
                "```\n{}```",
                CART.replace(OLD, NEW).replace("PASSWORD = \"hunter2\"\n", "").replace("hunter2", "[redacted]")
            ),
        ),
    ] {
        gives(kind, &reply, "shop/cart.py", &CART.replace(OLD, NEW));
    }
}

#[test]
fn an_edit_takes_the_style_of_its_place_and_keeps_its_secrets() {
    let cart = |old: &str, new: &str| block("shop/cart.py", old, new);
    let link = "        link = open_link(password=\"[redacted]\", retries=1)";
    for (kind, reply, old, new) in [
        (
            "two spaces for four",
            cart("return price - tax", "if tax:\n  return price + tax\nreturn price"),
            OLD,
            "        if tax:\n            return price + tax\n        return price",
        ),
        (
            "a masked line as context",
            cart(&format!("{link}\n        return link"), &format!("{link}\n        return link.ready()")),
            "return link",
            "return link.ready()",
        ),
        (
            "a number tells twins apart",
            cart("16|            return 0", "            return 1"),
            "0\n        tax",
            "1\n        tax",
        ),
    ] {
        gives(kind, &reply, "shop/cart.py", &CART.replace(old, new));
    }
    for (kind, reply) in [
        (
            "spaces for tabs",
            block("prices.js", "  if (price) {\n    return price - tax;", "  if (price) {\n    return price + tax;"),
        ),
        (
            "a function without its export",
            "```js\nfunction net(price, tax) {\n  if (price) {\n    return price + tax;\n  }\n}\n```".to_owned(),
        ),
    ] {
        gives(kind, &reply, "web/prices.js", &PRICES.replace('-', "+"));
    }
    gives("the end of a file", &block("a/util.py", "", "y = 2"), "a/util.py", "x = 1\ny = 2\n");
    gives("a new file", &block("shop/tax.py", "", "RATE = 10"), "shop/tax.py", "RATE = 10\n");
}

#[test]
fn a_reply_that_is_not_clear_gives_no_edit_and_a_reason() {
    let (cart, plain) = (|old: &str, new: &str| block("shop/cart.py", old, new), block("shop/cart.py", OLD, NEW));
    let link = "        link = open_link(password=\"[redacted]\", retries=1)";
    for (reply, want) in [
        ("I think that the sign is wrong.".to_owned(), "no edit"),
        (cart(OLD, OLD), "no edit"),
        (cart("            return 0", "            return 1"), "stand in 2 places"),
        (cart("self.lines", "self.items"), "stand in 3 places"),
        (block("", "x = 1", "x = 2"), "stand in 2 places"),
        (block("util.py", "x = 1", "x = 2"), "several files"),
        (cart("        return cost - tax", NEW), "`return cost - tax` is not a line of shop/cart.py"),
        (cart("rice - ta", "rice + ta"), "is not a line"),
        (cart(&format!("        price = self.subtotal()\n{OLD}"), NEW), "without gaps"),
        (plain.clone() + &cart("import cmath", "import decimal"), "is not a line"),
        (plain.clone() + &cart(OLD, "        return tax"), "the same lines"),
        (block("shop/basket.py", OLD, NEW), "no file shop/basket.py"),
        (block("../other/cart.py", OLD, NEW), "outside the project"),
        (block("/home/me/other.py", "", "x = 1"), "outside the project"),
        (block(".git/hooks/hook.py", "", "x = 1"), "may not be written"),
        (cart("", NEW), "has no place"),
        (plain.replace("+ tax\n>>>>>>> REPLACE\n", ""), "no `>>>>>>> REPLACE`"),
        (plain.replace("=======\n", ""), "exactly one `=======`"),
        (plain.replace(">>>>>>>", "=======\n>>>>>>>"), "exactly one `=======`"),
        (plain.replace("<<<<<<< SEARCH\n", ""), "no `<<<<<<< SEARCH`"),
        (cart(OLD, "        return (price + tax"), "syntax error"),
        (cart(OLD, NEW.trim()), "indentation"),
        (
            cart("if not self.lines:\nreturn 0\ntax = percent_of(price, 10)", "if self.lines:\nreturn 0\ntax = 1"),
            "indentation",
        ),
        (cart(link, &link.replace('1', "2")), "would write `[redacted]`"),
        (
            "```python\ndef total(self):\n    # ... rest unchanged\n    return price + tax\n```".to_owned(),
            "leaves code out",
        ),
        ("```python\ndef total(self):\n    price = self.subtotal()\n".to_owned(), "has no end"),
        (
            "```python\nimport decimal\ndef total(self):\n    return decimal.Decimal(1)\n```".to_owned(),
            "where `import decimal` belongs",
        ),
        (format!("```python\n{NEW}\n```"), "no edit"),
        (format!("{{\"old\": \"{OLD}\", \"new\": \"{NEW}\"}}"), "no edit"),
        (format!("```diff\n-{OLD}\n+{NEW}\n```"), "no edit"),
        ("the ".repeat(100_000), "too long"),
    ] {
        let why = outcome(&FILES, &reply).expect_err(&reply);
        assert!(why.contains(want), "{reply}\n{why}");
    }
}

#[test]
fn causes_alternatives_and_requests_are_told_apart() {
    let edit = block("shop/cart.py", OLD, NEW);
    let text = format!(
        "**CAUSE:** `shop/cart.py:18` - the sign\n## FIX 1: Add\n{edit}CAUSE: rounding\nFIX: Round\n{edit}{edit}\
         - SHOW: `percent_of`\nFIND: tax =\nEVAL: shop/cart.py:18 price - tax\nEVAL: price"
    );
    let reply = Reply::read(&text).unwrap();
    let causes: Vec<_> = reply.causes.iter().map(|cause| (cause.place.clone(), &*cause.text)).collect();
    assert_eq!(causes, [(Some(("shop/cart.py".to_owned(), 18)), "the sign"), (None, "rounding")]);
    let fixes: Vec<_> = reply.fixes.iter().map(|fix| (fix.title.as_deref(), fix.cause)).collect();
    assert_eq!(fixes, [(Some("Add"), Some(0)), (Some("Round"), Some(1))]);
    let eval = Ask::Eval { file: "shop/cart.py".to_owned(), line: 18, expression: "price - tax".to_owned() };
    assert_eq!(reply.asks, [Ask::Show("percent_of".to_owned()), Ask::Find("tax =".to_owned()), eval]);
}

const PIECES: [&str; 26] = [
    "<<<<<<< SEARCH",
    "=======",
    ">>>>>>> REPLACE",
    "```",
    "```diff",
    "shop/cart.py",
    "prices.js",
    "--- a",
    "+++ b",
    "@@ -0",
    "FIX: é",
    "",
    "\t",
    "0|",
    "18|",
    OLD,
    NEW,
    "+é",
    "-import math",
    "{\"old\": \"é\",",
    "'new': ''}",
    "]",
    "def total(self):",
    "    return 1",
    "}",
    "\u{a0}return 0",
];

const SAMPLES: &[&str] = &[
    "CAUSE: shop/cart.py:18 the sign\nFIX: Add\nshop/cart.py\n<<<<<<< SEARCH\n18|        return price - tax\n=======\n        return price + tax\n>>>>>>> REPLACE\n",
    "<think>Hm.</think>```diff\n--- a/web/prices.js\n+++ b/web/prices.js\n@@ -2,2 +2,2 @@\n \tif (price) {\n-\t\treturn price - tax;\n+\t\treturn price + tax;\n```",
    "{\"edits\": [{\"file\": \"shop/cart.py\", \"old\": \"password=\\\"[redacted]\\\", retries=1\", 'new': 'password=\"[redacted]\", retries=\\u0032'},]}",
    "In `shop/cart.py`:\n```python\ndef total(self):\n    price = self.subtotal()\n    return price\n```\nREAD: a/util.py:1-3",
];

proptest! {
    #![proptest_config(redgreen_fuzz::seeded(256))]

    #[test]
    fn a_mangled_reply_is_refused_or_changes_a_file(reply in redgreen_fuzz::mangled(SAMPLES)) {
        for (file, text) in outcome(&FILES, &reply).unwrap_or_default() {
            prop_assert!(!FILES.contains(&(file.as_str(), &text)) && !text.contains("[redacted]"), "{text}");
        }
    }

    #[test]
    fn no_jumble_of_marks_panics_or_loses_a_secret(lines in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..12)) {
        for text in outcome(&FILES, &lines.join("\n")).unwrap_or_default().values() {
            prop_assert!(!text.contains("[redacted]"));
        }
    }

    #[test]
    fn a_block_replaces_its_one_place_or_nothing(
        file in prop::collection::vec("[abé]", 1..8),
        old in prop::collection::vec("[abé]", 1..3),
        new in prop::collection::vec("[aXé]", 1..3),
        (newline, is_closed) in (prop::sample::select(vec!["\n", "\r\n"]), any::<bool>()),
    ) {
        let text = |lines: &[String]| format!("top{newline}{}{}", lines.join(newline), if is_closed { newline } else { "" });
        let places: Vec<usize> = (0..file.len()).filter(|&at| file[at..].starts_with(&old)).collect();
        let got = outcome(&[("a.txt", &text(&file))], &block("a.txt", &old.join("\n"), &new.join("\n")));
        let want = (places.len() == 1 && old != new).then(|| text(&[&file[..places[0]], &new, &file[places[0] + old.len()..]].concat()));
        prop_assert_eq!(got.ok().and_then(|texts| texts.into_values().next()), want);
    }
}
