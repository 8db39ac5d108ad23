// The entry for Jest: sets up its cache, its workers and the two ends of the run, and starts it in this process.
"use strict";

const path = require("node:path");
const { fs, plan, request, send } = require("../core/channel.cjs");
const { commandScript, packageFolder, runAsMain, sendVersions } = require("../core/packages.cjs");
const { state } = require("./reporter.cjs");

/** Jest's cache keys include this path, so it is the same in every run that has a private /tmp. */
const cache = path.join(require("node:os").tmpdir(), "redgreen-jest");
const kept = path.join(request.cache, "jest");
/** A kept cache with more files is started again, as every edit adds two. */
const MAX_KEPT = 20_000;
/** Before it, Jest came without jest-circus. */
const OLDEST_JEST = 27;

/**
 * Calls `transfer` for each regular file, with a place for it below `to`.
 * @param {string} from
 * @param {string} to
 * @param {(from: string, to: string, depth: number) => void} transfer
 */
function mirror(from, to, transfer, depth = 0) {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
    if (entry.isDirectory()) mirror(source, target, transfer, depth + 1);
    else if (entry.isFile()) transfer(source, target, depth);
  }
}

function keepCache() {
  let links = 0;
  // Jest must be able to write its cache, and only a job's first run may write the one that is kept. Transformed
  // files are replaced and never rewritten, so links will do for them.
  if (fs.existsSync(kept) && !fs.existsSync(cache)) {
    mirror(kept, cache, (from, to, depth) => (depth ? (fs.symlinkSync(from, to), links++) : fs.copyFileSync(from, to)));
  }
  process.on("exit", () => {
    if (request.cache_is_writable && fs.existsSync(cache)) {
      if (links > MAX_KEPT) fs.rmSync(kept, { recursive: true });
      mirror(cache, kept, (from, to) => (fs.copyFileSync(from, `${to}.new`), fs.renameSync(`${to}.new`, to)));
    }
  });
}

/** Jest transforms the test runner that it loads, and all that this requires, unless they are loaded already. */
function preloadRunner() {
  const [children, runner] = [require("node:child_process"), require.resolve("./runner.cjs")];
  children.fork = new Proxy(children.fork, {
    apply(fork, self, args) {
      if (String(args[0]).includes("/jest-worker/")) args[2].execArgv = [...args[2].execArgv, `--require=${runner}`];
      return Reflect.apply(fork, self, args);
    },
  });
  require(runner);
}

const version = sendVersions(send, packageFolder(plan.dir, plan.home));
if (plan.home === "jest" && parseInt(version) < OLDEST_JEST) {
  send({ type: "problem", text: `Jest ${version} is too old, as redgreen needs ${OLDEST_JEST}; upgrade it` });
  process.exit(1);
}
keepCache();
preloadRunner();
process.on("exit", (code) => {
  // Jest starts no reporter if no file is selected.
  if (state.isComplete || code === 0) for (const type of ["hello", "end"]) send({ type });
});
const coverage = request.all_checks ? plan.coverage : ["--coverage=false"];
const snapshots = request.writes_snapshots ? ["--ci=false", "--updateSnapshot"] : ["--ci"];
const args = [...process.argv.slice(2), ...coverage, ...snapshots, `--cacheDirectory=${cache}`];
// The command of react-scripts would start its script in a child, which Node's flags do not reach.
if (plan.home === "jest") runAsMain(commandScript(plan.dir, "jest", "jest"), args);
else runAsMain(`${packageFolder(plan.dir, plan.home)}/scripts/test.js`, args.slice(1));
