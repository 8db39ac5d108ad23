//! How each test framework spells a test: one table each.
//!
//! In a template `{0}`, `{1}` and `{2}` are filled in, a tab is one level of indentation, and `;` ends a statement
//! where the project's tests do.

pub(crate) struct Style {
    /// The imports that the templates may need. The first one gives the way to declare a test.
    pub imports: &'static [&'static str],
    /// The tests `{1}` under the name `{0}`.
    pub suite: &'static str,
    /// A test named `{0}` with the body `{1}` and the fixtures `{2}`.
    pub test: &'static str,
    pub async_test: &'static str,
    /// Takes the start of a test to that of a strict expected failure. Otherwise `failing_body` does it.
    pub failing: (&'static str, &'static str),
    pub failing_body: &'static str,
    /// The result `{0}` is the keyword, the scalar or the structure `{1}`.
    pub is: &'static str,
    pub equal: &'static str,
    pub deep_equal: &'static str,
    /// As `deep_equal`, whatever the classes.
    pub same_data: &'static str,
    pub holds: &'static str,
    pub contains: &'static str,
    pub lacks: &'static str,
    /// The statement `{0}` raises a `{1}`.
    pub raises: &'static str,
    pub async_raises: &'static str,
    /// It raises something other than a `{1}`.
    pub raises_other: &'static str,
    /// The statement `{0}` ends within `{1}` seconds.
    pub ends: &'static str,
    /// The statements `{0}` run in the time zone `{1}`, or in the locale `{1}` if a running process can change that.
    pub in_zone: &'static str,
    pub in_locale: Option<&'static str>,
}

pub(crate) static PYTEST: Style = Style {
    imports: &[
        "import asyncio",
        "import signal",
        "import pytest",
        "from os import environ",
        "from time import tzset",
        "from unittest.mock import patch",
    ],
    suite: "{1}",
    test: "def {0}({2}):\n\t{1}\n",
    async_test: "def {0}({2}):\n\tasync def scenario():\n\t\t{1}\n\n\tasyncio.run(scenario())\n",
    failing: ("def ", "@pytest.mark.xfail(strict=True, reason=\"reported, not fixed yet\")\ndef "),
    failing_body: "{0}",
    is: "assert {0} is {1}",
    equal: "assert {0} == {1}",
    deep_equal: "assert {0} == {1}",
    same_data: "assert {0} == {1}",
    holds: "assert {0}",
    contains: "assert {1} in {0}",
    lacks: "assert {1} not in {0}",
    raises: "with pytest.raises({1}):\n\t{0}",
    async_raises: "with pytest.raises({1}):\n\t{0}",
    raises_other: "with pytest.raises(Exception) as raised:\n\t{0}\nassert type(raised.value).__name__ != \"{1}\"",
    ends: "def give_up(*_):\n\traise TimeoutError\n\nhandler = signal.signal(signal.SIGALRM, give_up)\nsignal.alarm({1})\n\
        try:\n\t{0}\nfinally:\n\tsignal.alarm(0)\n\tsignal.signal(signal.SIGALRM, handler)",
    in_zone: "try:\n\twith patch.dict(environ, TZ={1}):\n\t\ttzset()\n\t\t{0}\nfinally:\n\ttzset()",
    in_locale: None,
};

pub(crate) static UNITTEST: Style = Style {
    imports: &[
        "import asyncio",
        "import signal",
        "import unittest",
        "from os import environ",
        "from time import tzset",
        "from unittest.mock import patch",
    ],
    suite: "class {0}(unittest.TestCase):\n\t{1}",
    test: "def {0}(self):\n\t{1}",
    async_test: "def {0}(self):\n\tasync def scenario():\n\t\t{1}\n\n\tasyncio.run(scenario())",
    failing: ("def ", "@unittest.expectedFailure\ndef "),
    is: "self.assertIs({0}, {1})",
    equal: "self.assertEqual({0}, {1})",
    deep_equal: "self.assertEqual({0}, {1})",
    same_data: "self.assertEqual({0}, {1})",
    holds: "self.assertTrue({0})",
    contains: "self.assertIn({1}, {0})",
    lacks: "self.assertNotIn({1}, {0})",
    raises: "with self.assertRaises({1}):\n\t{0}",
    async_raises: "with self.assertRaises({1}):\n\t{0}",
    raises_other: "with self.assertRaises(Exception) as raised:\n\t{0}\n\
        self.assertNotEqual(type(raised.exception).__name__, \"{1}\")",
    ..PYTEST
};

/// Its class gives a test the database.
pub(crate) static DJANGO: Style = Style {
    imports: &[
        "import asyncio",
        "import signal",
        "import unittest",
        "from os import environ",
        "from time import tzset",
        "from unittest.mock import patch",
        "from django.test import TestCase",
    ],
    suite: "class {0}(TestCase):\n\t{1}",
    ..UNITTEST
};

/// A `todo` test may pass unnoticed, so an expected failure asserts the rejection itself.
pub(crate) static NODE_TEST: Style = Style {
    imports: &[
        "import { test } from 'node:test'",
        "import { it } from 'node:test'",
        "import assert from 'node:assert'",
        "import vm from 'node:vm'",
    ],
    suite: "{1}",
    test: "test({0}, () => {\n\t{1}\n});",
    async_test: "test({0}, async () => {\n\t{1}\n});",
    failing: ("", ""),
    failing_body: "// Reported, not fixed yet: remove this wrapper with the fix.\nawait assert.rejects(async () => {\n\t{0}\n});",
    is: "assert.strictEqual({0}, {1});",
    equal: "assert.strictEqual({0}, {1});",
    deep_equal: "assert.deepStrictEqual({0}, {1});",
    same_data: "assert.deepEqual({0}, {1});",
    holds: "assert.ok({0});",
    contains: "assert.ok({0}.includes({1}));",
    lacks: "assert.ok(!{0}.includes({1}));",
    raises: "assert.throws(() => {\n\t{0}\n}, {1});",
    async_raises: "await assert.rejects(async () => {\n\t{0}\n}, {1});",
    raises_other: "await assert.rejects(async () => {\n\t{0}\n}, (error) => error.name !== '{1}');",
    ends: "const run = () => {\n\t{0}\n};\nvm.runInNewContext('run()', { run }, { timeout: {1}000 });",
    in_zone: "const hostZone = Intl.DateTimeFormat().resolvedOptions().timeZone;\nprocess.env.TZ = {1};\n\
        try {\n\t{0}\n} finally {\n\tprocess.env.TZ = hostZone;\n}",
    in_locale: None,
};

pub(crate) static MOCHA: Style = Style {
    imports: &[
        "import { test } from 'mocha'",
        "import { it } from 'mocha'",
        "import assert from 'node:assert'",
        "import vm from 'node:vm'",
    ],
    ..NODE_TEST
};

pub(crate) static JEST: Style = Style {
    imports: &[
        "import { test } from '@jest/globals'",
        "import { expect, it } from '@jest/globals'",
        "import vm from 'node:vm'",
    ],
    failing: ("test(", "test.failing("),
    failing_body: "{0}",
    is: "expect({0}).toBe({1});",
    equal: "expect({0}).toBe({1});",
    deep_equal: "expect({0}).toEqual({1});",
    same_data: "expect({0}).toEqual({1});",
    holds: "expect({0}).toBeTruthy();",
    contains: "expect({0}).toContain({1});",
    lacks: "expect({0}).not.toContain({1});",
    raises: "expect(() => {\n\t{0}\n}).toThrow({1});",
    async_raises: "await expect((async () => {\n\t{0}\n})()).rejects.toThrow({1});",
    raises_other: "await expect((async () => {\n\t{0}\n})()).rejects.not.toHaveProperty('name', '{1}');",
    in_zone: "// Jest gives a test a copy of the environment, which the clock does not read.\n\
        const realEnv = vm.runInThisContext('process.env');\n\
        const hostZone = Intl.DateTimeFormat().resolvedOptions().timeZone;\nrealEnv.TZ = {1};\n\
        try {\n\t{0}\n} finally {\n\trealEnv.TZ = hostZone;\n}",
    ..NODE_TEST
};

pub(crate) static VITEST: Style = Style {
    imports: &["import { test } from 'vitest'", "import { expect, it } from 'vitest'", "import vm from 'node:vm'"],
    failing: ("test(", "test.fails("),
    in_zone: NODE_TEST.in_zone,
    ..JEST
};

pub(crate) static JUNIT5: Style = Style {
    imports: &[
        "import org.junit.jupiter.api.Test;",
        "import java.time.Duration;",
        "import java.util.Arrays;",
        "import java.util.Locale;",
        "import java.util.TimeZone;",
        "import static org.junit.jupiter.api.Assertions.assertEquals;",
        "import static org.junit.jupiter.api.Assertions.assertNotEquals;",
        "import static org.junit.jupiter.api.Assertions.assertTrue;",
        "import static org.junit.jupiter.api.Assertions.assertFalse;",
        "import static org.junit.jupiter.api.Assertions.assertNull;",
        "import static org.junit.jupiter.api.Assertions.assertThrows;",
        "import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;",
    ],
    suite: "class {0} {\n\t{1}\n}",
    test: "@Test\nvoid {0}() throws Exception {\n\t{1}\n}",
    async_test: "@Test\nvoid {0}() throws Exception {\n\t{1}\n}",
    failing: ("", ""),
    failing_body: "// Reported, not fixed yet: remove this wrapper with the fix.\nassertThrows(Throwable.class, () -> {\n\t{0}\n});",
    is: "assertEquals({1}, {0});",
    equal: "assertEquals({1}, {0});",
    deep_equal: "assertEquals({1}, {0});",
    same_data: "assertEquals({1}, {0});",
    holds: "assertTrue({0});",
    contains: "assertTrue({0}.contains({1}));",
    lacks: "assertFalse({0}.contains({1}));",
    raises: "assertThrows({1}.class, () -> {\n\t{0}\n});",
    async_raises: "assertThrows({1}.class, () -> {\n\t{0}\n});",
    raises_other: "Exception raised = assertThrows(Exception.class, () -> {\n\t{0}\n});\n\
        assertNotEquals(\"{1}\", raised.getClass().getSimpleName());",
    ends: "assertTimeoutPreemptively(Duration.ofSeconds({1}), () -> {\n\t{0}\n});",
    in_zone: "TimeZone hostZone = TimeZone.getDefault();\nTimeZone.setDefault(TimeZone.getTimeZone({1}));\n\
        try {\n\t{0}\n} finally {\n\tTimeZone.setDefault(hostZone);\n}",
    in_locale: Some(
        "Locale hostLocale = Locale.getDefault();\nLocale.setDefault(Locale.forLanguageTag({1}));\n\
        try {\n\t{0}\n} finally {\n\tLocale.setDefault(hostLocale);\n}",
    ),
};

pub(crate) static JUNIT4: Style = Style {
    imports: &[
        "import org.junit.Test;",
        "import java.util.Arrays;",
        "import java.util.Locale;",
        "import java.util.TimeZone;",
        "import java.util.concurrent.FutureTask;",
        "import java.util.concurrent.TimeUnit;",
        "import static org.junit.Assert.assertEquals;",
        "import static org.junit.Assert.assertNotEquals;",
        "import static org.junit.Assert.assertTrue;",
        "import static org.junit.Assert.assertFalse;",
        "import static org.junit.Assert.assertNull;",
        "import static org.junit.Assert.assertThrows;",
    ],
    suite: "public class {0} {\n\t{1}\n}",
    test: "@Test\npublic void {0}() throws Exception {\n\t{1}\n}",
    async_test: "@Test\npublic void {0}() throws Exception {\n\t{1}\n}",
    ends: "FutureTask<Void> task = new FutureTask<>(() -> {\n\t{0}\n\treturn null;\n});\nThread thread = new Thread(task);\n\
        thread.setDaemon(true);\nthread.start();\ntask.get({1}, TimeUnit.SECONDS);",
    ..JUNIT5
};
