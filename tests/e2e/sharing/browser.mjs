// `browser.mjs CASE URL [GATE]` checks a page in Chromium. With REDGREEN_TEST_SCREENSHOTS, it saves pictures there.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { from } from "./tools.mjs";

const [name, url, gate] = process.argv.slice(2);
const require = from("browser");
const onPath = process.env.PATH.split(":").map((dir) => path.join(dir, "chromium"));
const executablePath = onPath.find(fs.existsSync);
assert.ok(executablePath, "chromium is not on PATH; run scripts/setup --full");
const browser = await require("playwright-core").chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, reducedMotion: "reduce" });
page.setDefaultTimeout(120_000);

const problems = [];
page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
page.on("pageerror", (error) => problems.push(error.stack));
page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
page.on("request", (request) => request.url().startsWith(url) || problems.push(`a request for ${request.url()}`));

const text = (selector) => page.locator(selector).innerText();
const shown = () => page.locator("section:visible").evaluateAll((all) => all.map((it) => it.id));
const has = async (selector, ...words) => {
  const all = await text(selector);
  for (const word of words) assert.ok(all.includes(word), `no "${word}" in ${selector}: ${all}`);
};

async function picture(label) {
  const folder = process.env.REDGREEN_TEST_SCREENSHOTS;
  if (!folder) return;
  // In a window as high as the page, the timeline covers nothing.
  const size = page.viewportSize();
  await page.setViewportSize({ ...size, height: await page.evaluate(() => document.documentElement.scrollHeight) });
  await page.screenshot({ path: path.join(folder, `${name}-${label}.png`) });
  await page.setViewportSize(size);
}

async function isReadableInBothThemes() {
  await page.evaluate(fs.readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
  const backgrounds = new Set();
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    await picture(colorScheme);
    assert.deepEqual(found, [], colorScheme);
  }
  assert.equal(backgrounds.size, 2);
}

/** Steps through the run by keyboard, and returns what was on the page at each step. */
async function replayByKeyboard() {
  const [slider, steps] = [page.getByRole("slider"), []];
  await slider.press("Home");
  while (!steps.at(-1)?.isEnd) {
    assert.ok(steps.length < 2000, "the replay does not end");
    const isEnd = (await text(".pill")) !== "REPLAY";
    steps.push({ isEnd, title: await text("h1"), sections: await shown() });
    await slider.press("ArrowRight");
  }
  return steps;
}

const CASES = {
  async success() {
    await has("h1", "Fix verified");
    await has("#code", "shop/cart.py:26", "return price - tax", "price = 100, tax = 10");
    await has("#patch", "return price + tax");
    await has("#proof", "fails-before", "3 of 3 runs");
    await has("#output", "1 failed");
    await has("#facts", "pytest", "bubblewrap");
    await has("#gaps", "Inputs that no test has");
    assert.deepEqual(await page.locator("#patch mark").allInnerTexts(), ["-", "+"]);
    assert.match(await page.locator(".series.confirmed path").first().getAttribute("d"), /^M.*H.*V/);
    await isReadableInBothThemes();

    const steps = await replayByKeyboard();
    const first = (id) => steps.findIndex((step) => step.sections.includes(id));
    assert.deepEqual(steps[0].sections, []);
    assert.ok(0 < first("failures") && first("failures") < first("proof") && first("proof") < first("patch"));
    assert.ok(first("hypotheses") < first("proof") && first("patch") === steps.length - 1);
    assert.ok(steps.some((step) => step.title === "Searching for a fix…"));

    const box = await page.getByRole("slider").boundingBox();
    await page.mouse.click(box.x + box.width * 0.6, box.y + box.height / 2);
    assert.ok(!(await shown()).includes("patch"));
    await picture("replay");
    await page.getByRole("button", { name: "Play" }).press("Enter");
    await page.locator("#patch").waitFor();

    await page.locator(".node.bad").first().press("Enter");
    await has("#code", "tests/test_cart.py:33", "assert 90 == 110");
    assert.ok(
      await page
        .locator(".node.bad")
        .first()
        .evaluate((it) => it === document.activeElement),
    );
    await page.getByRole("button", { name: "Dark theme" }).press("Enter");
    assert.equal(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download").click()]);
    assert.deepEqual(fs.readFileSync(await download.path()), fs.readFileSync(new URL("candidate.patch", url)));

    await page.setViewportSize({ width: 390, height: 800 });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
    await picture("narrow");
  },

  async failure() {
    await has("h1", "No fix found");
    await has("#gaps", "no change to one has passed the proof");
    assert.ok(!(await shown()).includes("patch"));
    // The test's name, its message and its code are all markup.
    for (const id of ["#graph", "#code", "#failures", "#output"]) await has(id, "<img src=x onerror=alert(1)>");
    assert.equal(await page.locator("main :is(img, script)").count(), 0);
    await isReadableInBothThemes();
    await replayByKeyboard();
  },

  async question() {
    await has("h1", "No fix confirmed");
    await has("#experiments", "Experiment 2", "not a fix", "return price + tax", "Doubt:");
    await has("#question", "What should total(", "--answer VALUE");
    assert.ok(!(await shown()).includes("patch"));
    assert.equal(await page.getByText("Download").count(), 0);
    await isReadableInBothThemes();
  },

  async four() {
    await has("h1", "Fix verified");
    for (const tone of ["warm", "good"])
      assert.equal(await page.locator(`.node.${tone}:not([data-key=proof])`).count(), 4);
    assert.equal(await page.locator(".board g.good").count(), 8);
    await isReadableInBothThemes();
  },

  async report() {
    await has("#graph", "Bug report", "the new test");
    await has("#notes", "110");
    await isReadableInBothThemes();
  },

  async large() {
    await has(".figures", "100,000");
    await page.getByRole("slider").fill("500");
    await has(".pill", "REPLAY");
  },

  /** The tests wait for the gate, so the job is seen while it runs. */
  async live() {
    await page.getByRole("heading", { name: "Running the tests…" }).waitFor();
    await has(".pill", "RUNNING");
    await picture("running");
    fs.writeFileSync(gate, "");
    await page.getByRole("heading", { name: "Fix verified" }).waitFor();
    await has("#patch", "return price + tax");
    assert.ok((await replayByKeyboard()).some((step) => step.title === "Proving the patch…"));
  },
};

try {
  await page.goto(url);
  await CASES[name]();
} finally {
  await browser.close();
  assert.deepEqual(problems, []);
}
