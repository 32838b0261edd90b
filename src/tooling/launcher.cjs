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
    new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(part, require, load);
    loaded.set(name, part.exports);
  }
  return loaded.get(name);
}

load("main");
