// Mocha's interface, which declares `describe` and `it`, and the loading of one file at a time through it.
"use strict";

const path = require("node:path");

const EVENTS = ["pre-require", "require", "post-require"];

/** @param {any} suite */
const hooksOf = (suite) => [...suite._beforeAll, ...suite._beforeEach, ...suite._afterEach, ...suite._afterAll];

/** @type {WeakMap<object, {name: unknown, listeners: [string, Function][]}>} */
const installed = new WeakMap();

/**
 * Notes which interface each Mocha has, and how that listens to the root suite.
 * @param {any} Mocha
 */
function keepInterface(Mocha) {
  const { ui } = Mocha.prototype;
  /** @type {(this: any, name: unknown) => unknown} */
  Mocha.prototype.ui = function (name) {
    /** @type {() => [string, Function][]} */
    const listeners = () =>
      EVENTS.flatMap((event) => this.suite.listeners(event).map((/** @type {Function} */ it) => [event, it]));
    const before = listeners().map(([, listener]) => listener);
    const result = ui.call(this, name);
    installed.set(this, { name, listeners: listeners().filter(([, listener]) => !before.includes(listener)) });
    return result;
  };
}

/**
 * Installs the interface anew. It keeps a stack of the open suites, on which one that has thrown would stay.
 * @param {any} mocha
 */
function resetInterface(mocha) {
  const { name, listeners = [] } = installed.get(mocha) ?? {};
  for (const [event, listener] of listeners) mocha.suite.removeListener(event, listener);
  mocha.ui(name);
}

/**
 * Has Mocha load each file by itself, so that an error in one does not keep the others from running.
 * @param {any} Mocha
 * @param {(file: string, root: any) => ((failure?: {error: unknown}) => void) | undefined} begin Gives what is told the end of the
 *   loading, or nothing for a file that is to be left out.
 */
function loadOneByOne(Mocha, begin) {
  const { loadFiles, loadFilesAsync } = Mocha.prototype;

  /** @param {any} mocha */
  function* eachFile(mocha) {
    // Tests may run a Mocha of their own.
    Object.assign(Mocha.prototype, { loadFiles, loadFilesAsync });
    const all = mocha.files;
    for (const file of all) {
      const [root, end] = [mocha.suite, begin(path.resolve(file), mocha.suite)];
      if (!end) continue;
      const [suites, tests] = [root.suites.length, root.tests.length];
      /** @type {{error: unknown} | undefined} */
      let failure;
      mocha.files = [file];
      yield (/** @type {unknown} */ error) => (failure = { error });
      if (failure) {
        [root.suites.length, root.tests.length] = [suites, tests];
        resetInterface(mocha);
      }
      for (const hook of hooksOf(root)) hook.file ??= path.resolve(file);
      end(failure);
    }
    mocha.files = all;
  }

  /** @type {(this: any, done?: Function) => void} */
  Mocha.prototype.loadFiles = function (done) {
    for (const fail of eachFile(this)) {
      try {
        loadFiles.call(this);
      } catch (error) {
        fail(error);
      }
    }
    done?.();
  };
  if (!loadFilesAsync) return;
  /** @type {(this: any, ...args: unknown[]) => Promise<void>} */
  Mocha.prototype.loadFilesAsync = async function (...args) {
    this.lazyLoadFiles?.(true);
    for (const fail of eachFile(this)) await loadFilesAsync.apply(this, args).catch(fail);
  };
}

module.exports = { hooksOf, keepInterface, loadOneByOne, resetInterface };
