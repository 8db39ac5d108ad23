//! Replay on a Java worker.

use redgreen_runners::VersionStatus::{Invalid, Ok as Ran, Unsupported};
use redgreen_runners::{Level, TrialOutcome};

use super::{Bench, agreement, check, ids, input, recorded};
use crate::jvm::project;
use crate::support::Project;

const SHOP: &str = r#"package shop;

import java.nio.file.*;
import java.time.LocalDate;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.*;

public class Shop {
    enum Kind { BOOK, TOY }
    record Item(Kind kind, int price) {
        Item {
            if (price < 0) throw new IllegalArgumentException();
        }
    }
    static final class Rate {
        static final Rate FREE = new Rate(0);
        final int percent;
        Rate(int percent) { this.percent = percent; }
    }
    private static int tickets;
    private final List<Item> items = new ArrayList<>();

    Shop(Item... first) {
        items.addAll(List.of(first));
    }
    @SuppressWarnings("all")
    static int pages(int total, int size) {
        if (total < 0) throw new ArithmeticException();
        return total / size;
    }
    static long pages(long total) {
        return total;
    }
    boolean add(Item item) {
        return items.add(item);
    }
    long count(Predicate<Item> wanted) {
        return items.stream().filter(wanted).count();
    }
    static int shipping(int total) {
        return total > Limits.FREE ? 0 : Limits.fee();
    }
    static String label(Map<Kind, Set<Item>> stock, LocalDate day, Rate rate) {
        return stock.get(Kind.TOY).contains(new Item(Kind.TOY, 2)) + " " + day.getYear() + " " + (rate == Rate.FREE);
    }
    static String echo(String text, char letter, double part, byte[] bytes) {
        System.out.println(text);
        return text;
    }
    static int steps(int n) {
        return n < 2 ? 1 : n * steps(n - 1);
    }
    static Stream<Integer> upTo(int n) {
        return IntStream.range(0, n).boxed();
    }
    static CompletableFuture<Integer> later(int n) {
        return CompletableFuture.supplyAsync(() -> n + 3);
    }
    static int ticket(boolean isNew) {
        return isNew ? ++tickets : 0;
    }
    static boolean remove(String path) throws Exception {
        return Files.deleteIfExists(Path.of(path));
    }
}
"#;

const LIMITS: &str = "package shop;

class Limits {
    static final int FREE = 100;
    static int fee() { return 5; }
}
";

const TESTS: &str = r#"package shop;

import java.time.LocalDate;
import java.util.*;
import org.junit.jupiter.api.Test;
import shop.Shop.*;

class ShopTest {
    @Test void pages() { assert Shop.pages(11, 5) == 3; }
    @Test void morePages() { assert Shop.pages(11, 5) + Shop.pages(4, 2) + Shop.pages(1L) == 5; }
    @Test void rest() throws Exception {
        Shop shop = new Shop(new Item(Kind.BOOK, 3)) {
            @Override boolean add(Item item) { return !super.add(item); }
        };
        shop.add(new Item(Kind.TOY, 4));
        assert new Shop(new Item(Kind.BOOK, 3)).count(item -> item.price() > 2) == 1;
        var stock = new HashMap<>(Map.of(Kind.TOY, Set.of(new Item(Kind.TOY, 2))));
        assert Shop.label(stock, LocalDate.of(2020, 1, 2), Rate.FREE).equals("true 2020 true");
        Shop.echo("a\"\n\\\0\ud800", '\'', -0.5, new byte[] {1});
        assert Shop.shipping(70) + Shop.steps(3) + Shop.upTo(2).count() + Shop.later(1).get() == 17;
        assert Shop.ticket(true) + Shop.ticket(false) == 1 && !Shop.remove("nothing");
    }
}
"#;

const FILE: &str = "src/main/java/shop/Shop.java";
const LIMITS_FILE: &str = "src/main/java/shop/Limits.java";
const PAGES: [&str; 2] = ["src/test/java/shop/ShopTest.java::pages", "src/test/java/shop/ShopTest.java::morePages"];
const REST: [&str; 1] = ["src/test/java/shop/ShopTest.java::rest"];

fn shop(build_tool: &str) -> Project {
    let project = project(&format!("{build_tool}_one_slip"));
    project.write(FILE, SHOP);
    project.write(LIMITS_FILE, LIMITS);
    project.write("src/test/java/shop/ShopTest.java", TESTS);
    project
}

/// At the level `fresh`, each replay would start a JVM.
fn start<'a>(project: &'a Project, tests: &[&str]) -> Bench<'a> {
    Bench { level: Level::Swap, ..Bench::start(project, tests) }
}

fn check_inputs(bench: &mut Bench) {
    let edits = [
        ("total / size", "(total + size - 1) / size"),
        ("total / size", "total /"),
        ("int total, int size", "int size, int total"),
    ];
    let mut request = bench.request(FILE, "@SuppressWarnings", "pages", &edits);
    request.numbers = vec![100.0, 1e20];
    let replayed = bench.replay(&PAGES, &request);
    assert_eq!(replayed.versions, [Ran, Ran, Invalid, Ran]);
    assert_eq!(recorded(&replayed), ["Shop.pages(11, 5)", "Shop.pages(4, 2)"]);
    let mut tests = input(&replayed, "Shop.pages(11, 5)").tests.clone();
    tests.sort();
    assert_eq!(tests, ids(&[PAGES[1], PAGES[0]]));
    check(&replayed, "Shop.pages(101, 5)", &["20", "21", "-", "0"]);
    let thrown = "raised ArithmeticException";
    let accident = "error ArithmeticException";
    check(&replayed, "Shop.pages(11, 0)", &[accident, accident, "-", "0"]);
    check(&replayed, "Shop.pages(-11, 5)", &[thrown, thrown, "-", "0"]);
    assert_eq!(agreement(&replayed, "Shop.pages(10, 5)"), [true, true, false, false]);
    assert!(replayed.inputs.iter().all(|input| input.is_source && input.steady));

    let replayed = bench.replay(&REST, &bench.request(FILE, "int ticket(", "ticket", &[]));
    assert!(!input(&replayed, "Shop.ticket(true)").steady && input(&replayed, "Shop.ticket(false)").steady);
    assert!(bench.replay(&REST, &bench.request(FILE, "boolean remove", "remove", &[])).inputs.is_empty());
}

fn check_kinds_of_method(bench: &mut Bench) {
    let shop = "new Shop([new Item(Kind.BOOK, 3)])";
    let add = format!("{shop}.add(new Item(Kind.TOY, 4))");
    let added = "true; this = new Shop([new Item(Kind.BOOK, 3), new Item(Kind.TOY, 4)])";
    let count = format!("{shop}.count(<lambda>)");
    let label = "Shop.label({Kind.TOY=[new Item(Kind.TOY, 2)]}, 2020-01-02, Rate.FREE)";
    let text = r#""a\"\n\\\u0000\ud800""#;
    let echo = format!(r"Shop.echo({text}, '\'', -0.5, new byte[] {{(byte) 1}})");
    let altered = format!("{text}; bytes = new byte[] {{(byte) 2}}");
    let item = "new Item(Kind.BOOK, 3)";
    let constructed = "new Shop(new Item[] {new Item(Kind.BOOK, 3)})";
    for (declaration, name, edit, call, want) in [
        ("Shop(Item...", "Shop", ("List.of(first)", "List.of()"), constructed, [shop, "new Shop([])"]),
        ("Item {", "Item", ("price < 0", "price < 4"), item, [item, "raised IllegalArgumentException"]),
        ("boolean add", "add", ("items.add(item)", "true"), &add, [added, "true"]),
        ("long count", "count", ("filter(wanted)", "filter(wanted.negate())"), &count, ["1L", "0L"]),
        ("String label", "label", ("getYear", "getDayOfYear"), label, [r#""true 2020 true""#, r#""true 2 true""#]),
        ("String echo", "echo", ("return text", "bytes[0]++; return text"), &echo, [text, &altered]),
        ("int steps", "steps", ("? 1 :", "? 2 :"), "Shop.steps(3)", ["6", "12"]),
        (" upTo", "upTo", ("range(", "rangeClosed("), "Shop.upTo(2)", ["[0, 1]", "[0, 1, 2]"]),
        (" later", "later", ("n + 3", "n / 0"), "Shop.later(1)", ["4", "error ArithmeticException"]),
    ] {
        let replayed = bench.replay(&REST, &bench.request(FILE, declaration, name, &[edit]));
        check(&replayed, call, &want);
        assert_eq!(agreement(&replayed, call), [true, false], "{call}");
        assert_eq!(input(&replayed, call).is_source, ["echo", "steps"].contains(&name), "{call}");
    }
}

fn check_changes_elsewhere(bench: &mut Bench) {
    let mut request = bench.request(FILE, "int shipping", "shipping", &[]);
    request.versions.push(vec![bench.change(LIMITS_FILE, "= 100", "= 10")]);
    request.versions.push(vec![bench.change(LIMITS_FILE, "return 5", "return 6")]);
    check(&bench.replay(&REST, &request), "Shop.shipping(70)", &["5", "0", "6"]);

    let request = bench.request(FILE, "boolean add", "add", &[("private static int", "int more = 1; static int")]);
    assert_eq!(bench.replay(&REST, &request).versions, [Ran, Unsupported]);
}

fn check_hangs(bench: &mut Bench) {
    let sleeps = "try { Thread.sleep(60_000); } catch (Exception error) {} return 1;";
    let bodies = ["while (true) {}", sleeps, "return 7;"];
    let edits = bodies.map(|body| ("return total / size;", body));
    let mut request = bench.request(FILE, "@SuppressWarnings", "pages", &edits);
    request.inputs = 1;
    check(&bench.replay(&PAGES[..1], &request), "Shop.pages(11, 5)", &["2", "hang", "hang", "7"]);
}

fn check_all(project: &Project) {
    let mut bench = start(project, &REST);
    check_inputs(&mut bench);
    check_kinds_of_method(&mut bench);
    check_changes_elsewhere(&mut bench);
    check_hangs(&mut bench);
    assert_eq!(bench.trial(&REST), TrialOutcome::Passed);
}

mod slow {
    use super::*;

    #[test]
    fn versions_run_on_recorded_calls_and_leave_no_trace() {
        check_all(&shop("maven"));
    }

    #[test]
    fn a_gradle_worker_replays_alike() {
        check_all(&shop("gradle"));
    }

    #[test]
    fn junit_4_tests_are_recorded_past_one_that_hangs_and_without_their_mocks() {
        let source = "package shop;\npublic class Till {\n    int due(int price) { return price; }\n    static int twice(Till till) { return 2 * till.due(1); }\n}\n";
        let tests = r#"package shop;
            public class TillTest {
                private final int first = Till.twice(new Till() {});
                @org.junit.Test public void hangs() { while (first == 2) {} }
                @org.junit.Test public void mocks() { Till.twice(org.mockito.Mockito.mock(Till.class)); }
            }"#;
        let file = "src/main/java/shop/Till.java";
        let project = project("maven_shapes");
        project.write(file, source);
        project.write("src/test/java/shop/TillTest.java", tests);
        let tests = ["src/test/java/shop/TillTest.java::hangs", "src/test/java/shop/TillTest.java::mocks"];
        let mut bench = start(&project, &tests[1..]);
        let replayed = bench.replay(&tests, &bench.request(file, "int twice", "twice", &[("2 *", "3 *")]));
        assert_eq!(recorded(&replayed), ["Till.twice(new Till())"]);
        assert_eq!(replayed.inputs[0].tests.len(), 2);
        check(&replayed, "Till.twice(new Till())", &["2", "3"]);
    }
}
