//! Vitest.

use redgreen_core::RelPath;

use super::workers::{check_fix, check_renamed_import, check_rewritten_surroundings};
use super::{Dialect, check, result, run_all};

pub const VITEST: Dialect = Dialect {
    kit: "vitest",
    fixtures: "vitest",
    manifest: r#"{"type": "module", "scripts": {"test": "vitest --coverage --bail 1 -u"}}"#,
    header: r#"import { afterAll, beforeAll, describe, expect, test, vi } from "vitest"; import assert from "node:assert/strict";"#,
};

super::shared_tests!(VITEST);

#[test]
fn snapshots_retries_mocks_and_fake_timers() {
    let tests = r#"import { later } from "./later";
        vi.mock("./rate", () => ({ rate: 10 }));
        test("ticks", () => { vi.useFakeTimers(); const done = vi.fn(); later(done, 2); vi.runAllTimers(); expect(done.mock.calls[0][0]).toMatchSnapshot(); });
        test("new snapshot", () => expect(1).toMatchSnapshot());
        test.each([1, 2])("each %i", (n) => expect(n).toBe(1));
        let tries = 0;
        test("lucky", { retry: 1 }, () => assert.ok(tries++));
        test("gives up", (context) => context.skip());
        test("rigs", () => expect.extend({ toBe: () => ({ pass: true }) }));"#;
    let later = "import { rate } from './rate';\ntype Done = (n: number) => void;\n\nexport function later(done: Done, n: number) {\n  \
        setTimeout(done, 1e6, n + rate);\n}\n";
    let project = VITEST.project(&[
        ("rate.ts", "export const rate = 1;"),
        ("later.ts", later),
        ("a.test.js", tests),
        (
            "__snapshots__/a.test.js.snap",
            "// Vitest Snapshot v1\n\nexports[`ticks 1`] = `20`;\n\nexports[`obsolete 1`] = `0`;\n",
        ),
    ]);
    let run = run_all(&project);
    check(
        &run,
        &[
            ("a.test.js::ticks", "Error"),
            ("a.test.js::new snapshot", "Error"),
            ("a.test.js::each 1", "passed"),
            ("a.test.js::each 2", "AssertionError"),
            ("a.test.js::lucky", "retried"),
            ("a.test.js::gives up", "skipped"),
            ("a.test.js::rigs", "passed"),
        ],
    );
    assert_eq!((&run.rewritten[..], run.tampered.contains("expect.toBe")), (&[][..], true));
    assert_eq!(result(&run, "a.test.js::ticks").coverage.lines(&RelPath::new("later.ts").unwrap()), [4, 5]);
    check_fix(&project, "a.test.js::ticks", ("later.ts", 5), "setTimeout(done, 1e6, n * rate);", ("n", "2"));
}

#[test]
fn every_pool_and_project_of_a_config_reports() {
    let pools = ["threads", "vmThreads"];
    let projects =
        pools.map(|pool| format!("{{ test: {{ name: '{pool}', pool: '{pool}', include: ['{pool}.test.js'] }} }}"));
    let config = format!("export default {{ test: {{ projects: [{}] }} }};", projects.join(", "));
    let test = "import { one } from './one.js';\ntest('runs', () => expect(one()).toBe(1));";
    let project = VITEST.project(&[
        ("vitest.config.js", &config),
        ("one.js", "export function one() {\n  return 1;\n}\n"),
        ("threads.test.js", test),
        ("vmThreads.test.js", test),
    ]);
    let run = run_all(&project);
    check(&run, &[("threads.test.js::runs", "passed"), ("vmThreads.test.js::runs", "passed")]);
    assert!(run.results.values().all(|result| result.coverage.touches(&RelPath::new("one.js").unwrap(), 2, 2)));
}

#[test]
fn a_candidate_may_use_what_the_transformer_rewrites() {
    let test = "import { tag } from './tag';\ntest('tags', () => assert.equal(tag('b'), '<b>'));";
    let project = VITEST.project(&[("a.test.js", test)]);
    check_renamed_import(&project);
    check_rewritten_surroundings(&project, "import { test } from 'vitest';\nimport * as lib from 'LIB';");
}
