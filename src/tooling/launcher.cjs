#!/usr/bin/env node
// The installed command. It is plain enough for an old Node to parse, so that one gets a message and not a syntax error.
if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error(`error: patchq needs Node 20 or newer, and this is Node ${process.versions.node}`);
  process.exit(2);
}
// From Node 22 on. Node keeps this cache apart for each of its releases.
const modules = require("node:module");
if (modules.enableCompileCache) modules.enableCompileCache();

require("./cli.cjs");
