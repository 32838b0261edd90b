#!/usr/bin/env node
// The installed command. It is plain enough for an old Node to parse, so that one gets a message and not a syntax error.
if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(`error: patchq needs Node 20 or newer, and this is Node ${process.versions.node}`);
  process.exit(2);
}
const { readFileSync } = require("node:fs");
const { Script } = require("node:vm");

const loaded = new Map();

function load(name) {
  if (name === "screen") return import("./screen.mjs");
  if (!loaded.has(name)) {
    const filename = `${__dirname}/${name}.js`;
    // A Node other than the one that built the cache passes it over, and compiles as usual.
    const cachedData = readFileSync(`${__dirname}/${name}.cache`);
    const part = { exports: {} };
    new Script(readFileSync(filename, "latin1"), { filename, cachedData }).runInThisContext()(part, require, load);
    loaded.set(name, part.exports);
    // Not before: compiled code, Node's own included, is taken only under the flags that it was made with.
    if (name === "work") setImmediate(tuneEngine);
  }
  return loaded.get(name);
}

/** V8's defaults suit a server. Most runs end within a second or two, and the rest must stay small. */
function tuneEngine() {
  const { setFlagsFromString } = require("node:v8");
  // Optimising takes as much processor time as a whole replay, and git needs that time. Only Node 20 has the budget flag.
  const budget = (size) => (process.versions.node.startsWith("20.") ? ` --interrupt-budget=${size}` : "");
  setFlagsFromString(`--no-turbo-inlining${budget(600000)}`);
  setTimeout(() => setFlagsFromString(`--turbo-inlining${budget(67584)}`), 1500).unref();
  // On a large machine, the garbage of a long queue would grow to several times what is in use.
  setTimeout(() => setFlagsFromString("--heap-growing-percent=25"), 500).unref();
}

load("main");
