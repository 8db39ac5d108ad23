// What a user does in VS Code, in the scenes of one story. A step that never comes throws.

import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setTimeout as sleep } from "node:timers/promises";

const { chromium } = createRequire(new URL("../../../.tools/js-vscode/", import.meta.url))("playwright-core");
const [address, folder, executablePath, data, program, story] = process.argv.slice(2);

function configure(scope, settings) {
  mkdirSync(`${data}/${scope}`, { recursive: true });
  writeFileSync(`${data}/${scope}/settings.json`, JSON.stringify(settings));
}

configure("User", {
  "files.autoSave": "off",
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
});
for (let tries = 0; !(await fetch(`${address}/healthz`).catch(() => false)); tries++) {
  if (tries > 300) throw new Error("code-server has not started");
  await sleep(200);
}

const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1100, height: 720 } });
page.setDefaultTimeout(Number(process.env.REDGREEN_TEST_PATIENCE ?? 90_000));
const press = (key) => page.keyboard.press(key);
const find = (css, hasText) => page.locator(css, { hasText }).first();
const see = (css, hasText, timeout) => find(css, hasText).waitFor({ timeout });
const status = (text) => see(".statusbar-item", text);

async function keep(name) {
  const screenshots = process.env.REDGREEN_SCREENSHOTS;
  if (screenshots) await sleep(700).then(() => page.screenshot({ path: `${screenshots}/vscode-${name}.png` }));
}

async function palette(text, row = text.slice(1)) {
  await press("F1");
  await page.locator(".quick-input-box input").fill(text);
  await see(".quick-input-list .monaco-list-row.focused", row);
  await press("Enter");
}

async function open(file, text) {
  await palette(file, file);
  await page.locator(".view-lines:visible", { hasText: text }).first().waitFor();
}

/** Soon after a change, the first try can find no actions. */
async function act(title, keys = "Control+.") {
  for (let tries = 0; ; tries++) {
    await press("Escape");
    await press(keys);
    try {
      await see(".action-widget", title, 3000);
      break;
    } catch (error) {
      if (tries === 10) throw error;
    }
  }
  await keep(`actions-${title.split(" ")[0].toLowerCase()}`);
  while (!(await find(".action-widget .focused", title).count())) await press("ArrowDown");
  await press("Enter");
}

async function trustTheFolder(file, firstStatus) {
  await page.goto(`${address}/?folder=${folder}`, { waitUntil: "commit" });
  await page.getByRole("treeitem", { name: file, exact: true }).dblclick();
  await see(".view-lines", "return");
  await status("Restricted Mode");
  if (await find(".statusbar-item", /redgreen|passing/).count()) throw new Error("it runs in Restricted Mode");
  await palette(">Workspaces: Manage Workspace Trust");
  await page
    .getByRole("button", { name: /^Trust\b/ })
    .first()
    .click();
  await status(firstStatus);
  await press("Escape");
  await open(file, "return");
}

async function fromFailureToFix() {
  await palette(":2:14", "line 2");
  await press("Delete");
  await page.keyboard.type("-");
  await press("Control+s");
  await status(/1 failing\s+update or revert ready/);
  await see(".view-lines", /a.=.2,.b.=.3/);
  await palette(">Notifications: Clear All Notifications");
  await press("Control+b");
  await palette(">Show or Focus Hover");
  await see(".monaco-hover", "Likely cause");
  await keep("hover");
  await act("Preview the revert");
  await see(".monaco-diff-editor .modified .view-lines", /return.a.\+.b/);
  await keep("preview");

  await palette(">Testing: Focus on Test Explorer View");
  await open("test_calc.py", "test_add");
  await see(".codelens-decoration", "Revert my change");
  await palette(">Test: Run All Tests");
  await see(".test-explorer .monaco-list-row[aria-label*='Failed']", "project");
  await see(".test-error-content-widget", "-1 != 5");
  await keep("tests");

  await open("calc.py", "double");
  await palette(":2:14", "line 2");
  await act("Revert my change");
  await see(".view-lines", /return.a.\+.b/);
  await status("2 passing");
  await press("Control+s");
}

async function fromReportToTest() {
  await open("bug.md", "instead");
  await palette(">redgreen: Write a Reproduction Test");
  await status("1 failing");
  await palette(">File: Save All Files", "Save All");
  // Quick Open does not list a file that is this new.
  await press("Control+Shift+E");
  await page.getByRole("treeitem", { name: "test_larger.py" }).dblclick();
  await see(".view-lines", "assert");
  await keep("reproduction");
}

async function withoutAServer() {
  configure("Machine", { "redgreen.serverPath": "/no/such/redgreen" });
  await see(".notification-toast", "There is no program at /no/such/redgreen");
  await status("redgreen is off");
  await keep("missing");
  const crashing = `${data}/crashing`;
  writeFileSync(crashing, `#!/bin/sh\nexec timeout --foreground -s KILL 3 '${program}' "$@"\n`, { mode: 0o755 });
  configure("Machine", { "redgreen.serverPath": crashing });
  await see(".notification-toast", "has stopped 3 times");
}

async function withAnUnsavedDataFile() {
  await open("rates.json", "medium");
  await press("Control+Home");
  await page.keyboard.insertText("unsaved = 1\nother = 2\n");
  await palette(">redgreen: Apply the Verified Fix");
  await see(".notification-toast", "would take back a change of yours");
  await palette(">redgreen: Revert My Change");
  await status("1 passing");
  await press("Control+s");
}

/** Run All Tests ends with the test marked as errored, and with none as passed. */
async function runAllInVain() {
  await palette(">Test: Run All Tests");
  await see(".test-explorer .monaco-list-row[aria-label*='Errored']", "project");
  await see(".test-explorer .result-summary", /^\s*0\/[12]/);
}

async function withoutAVerdict() {
  await palette(">Testing: Focus on Test Explorer View");
  await palette(">Test: Run All Tests");
  await see(".test-explorer .result-summary", "1/1");
  const library = `${folder}/.venv/lib`;
  const pytest = `${library}/${readdirSync(library)[0]}/site-packages/pytest`;
  renameSync(pytest, `${data}/pytest`);
  await status("tests cannot run");
  await runAllInVain();
  await keep("errored");
  renameSync(`${data}/pytest`, pytest);
  await status("1 passing");
  writeFileSync(`${folder}/conftest.py`, "import no_such_module\n");
  await status(/1 failing|tests cannot run/);
  await runAllInVain();
  rmSync(`${folder}/conftest.py`);
  await status("1 passing");

  await open("rates.py", "return");
  await press("Control+Home");
  await page.keyboard.insertText("?");
  await press("Control+s");
  await see(".statusbar-item [aria-label*='syntax error at rates.py']", "1 passed, stale");
  await press("Backspace");
  await press("Control+s");
  await status("1 passing");
}

async function withAFailureThatOnlyAModelCouldFix() {
  writeFileSync(
    `${folder}/test_tax.py`,
    "from rates import rate\n\n\ndef test_tax():\n    assert rate('tax') == 'due'\n",
  );
  await status("1 failing");
  await see(".notification-toast", "No fix was found");
  await palette(">Notifications: Clear All Notifications");
  await palette(">redgreen: Ask the Model for a Fix");
  await see(".notification-toast", "No fix was found");
  await palette(">redgreen: Mute the Failing Tests");
  await status("1 failing, muted");
}

async function withTheEditorsModel() {
  await open("test_slugs.py", "test_marks");
  await palette(":13:12", "line 13");
  await see(".notification-toast", "No fix was found");
  await palette(">Notifications: Clear All Notifications");
  await palette(">Show or Focus Hover");
  await see(".monaco-hover", "Fix with Scripted One");
  await keep("model-hover");
  for (const answer of ["Cancel", "Yes, for this project"]) {
    if ((await (await fetch(process.env.SCRIPTED_MODEL)).json()) !== 0) throw new Error("it was asked without consent");
    await act("Fix with Scripted One");
    await see(".monaco-dialog-box", "go to the editor's model provider");
    await keep("model-consent");
    await page.getByRole("button", { name: answer }).click();
    await sleep(1000);
  }
  await status(/1 failing\s+fix ready/);
  await act("Apply verified fix");
  await status("3 passing");
  await palette(">File: Save All Files", "Save All");
  await palette(">redgreen: Choose a Model");
  await see(".quick-input-list", "Scripted One: sends code to");
  await press("Enter");
  await see(".notification-toast", "now offers Scripted One");
}

async function afterAChangeThatWasMeant() {
  await palette(">Notifications: Clear All Notifications");
  await palette(":2:5", "line 2");
  await palette(">Show or Focus Hover");
  await see(".monaco-hover", /Expected 12, got 15/);
  await keep("meant-hover");
  await act("Debug here");
  await see(".debug-variables", /weight.*80/);
  await see(".debug-call-stack", /2:\d+/);
  await keep("meant-debug");
  await press("Shift+F5");
  await page.locator(".debug-toolbar").waitFor({ state: "hidden" });
  await open("cost.test.js", "equal");
  await see(".codelens-decoration", /Revert my change.*Update 1 test/);
  await open("cost.js", "return");
  await palette(":2:5", "line 2");
  await act("Update 1 test");
  await status("1 passing");
  await palette(">File: Save All Files", "Save All");
}

const STORIES = {
  meant: [() => trustTheFolder("cost.js", /1 failing\s+update or revert ready/), afterAChangeThatWasMeant],
  model: [() => trustTheFolder("slugs.py", "1 failing"), withTheEditorsModel],
  loops: [() => trustTheFolder("calc.py", "2 passing"), fromFailureToFix, fromReportToTest, withoutAServer],
  mishaps: [
    () => trustTheFolder("rates.py", /1 failing\s+update or revert ready/),
    withAnUnsavedDataFile,
    withoutAVerdict,
    withAFailureThatOnlyAModelCouldFix,
  ],
};

try {
  for (const scene of STORIES[story]) await scene();
} finally {
  await keep("last");
  await browser.close();
}
