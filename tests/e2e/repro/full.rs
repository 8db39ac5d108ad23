//! Reports on a Java library. A build costs seconds, so one report holds several shapes.

use super::{Library, has_lines};

const PRICES: &str = "\
package shop;

import java.util.List;

public class Prices {
    public static String label(int cents) {
        return cents / 100 + \".\" + [[cents % 100|String.format(\"%02d\", cents % 100)]];
    }

    public static String code(String name) {
        return name.toUpperCase([[|java.util.Locale.ROOT]]);
    }

    public static int first(List<Integer> prices) {
        return [[prices.get(0)|prices.isEmpty() ? 0 : prices.get(0)]];
    }
}
";

#[test]
fn either_tool_gets_a_junit_test_from_a_main_method() {
    let library = Library::new(crate::jvm::either("one_slip"), "src/main/java/shop/Prices.java", PRICES);
    let report = r#"```java
public class Main {
    public static void main(String[] args) {
        List<Integer> none = new ArrayList<>();
        none.clear();
        System.out.println("label: " + Prices.label(105)); // 1.5, expected 1.05
        System.out.println(Prices.label(150)); // 1.50, correct
        System.out.println(Prices.first(none));
    }
}
```
The last call should return 0, but throws:
```
Exception in thread "main" java.lang.IndexOutOfBoundsException: Index 0 out of bounds for length 0
	at java.base/java.util.ArrayList.get(ArrayList.java:427)
	at shop.Prices.first(Prices.java:31)
```"#;
    let lines = [
        "package shop;",
        "import java.util.ArrayList;",
        "class PricesTest {",
        "assertEquals(\"1.05\", Prices.label(105));",
        "assertEquals(\"1.50\", Prices.label(150));",
    ];
    let ran = library.reproduces(report, &lines);
    has_lines(&ran, &["void firstGives0() throws Exception {", "!Main"]);
}

#[test]
fn a_stated_locale_is_pinned() {
    let library = Library::new(crate::jvm::either("one_slip"), "src/main/java/shop/Prices.java", PRICES);
    let report = "With the default locale tr_TR and the time zone Europe/Istanbul:\n\n\
        `Prices.code(\"tin\")` returns `\"T\u{130}N\"`, should be `\"TIN\"`.";
    has_lines(
        &library.run("repro", report, &[]).is("reproduced"),
        &["Locale.setDefault(Locale.forLanguageTag(\"tr-TR\"));", "Locale.setDefault(hostLocale);"],
    );
}
