// Bundles the command line into dist/bin, or the folder given. Unbundled, loading alone takes several times as long.
import { chmodSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist/bin";
const emptyDevtools = {
  name: "empty-devtools",
  setup(bundler) {
    bundler.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: "empty" }));
    bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "export default {}" }));
  },
};

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: { main: "src/cli/bin.ts" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "linked",
  logLevel: "warning",
  define: { "process.env.NODE_ENV": '"production"' },
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  plugins: [emptyDevtools],
});

// The launcher is plain enough for any Node to parse, so that an old one gets a message and not a syntax error.
const launcher = `#!/usr/bin/env node
if (Number.parseInt(process.versions.node, 10) < 20) {
  console.error("error: patchq needs Node 20 or newer, and this is Node " + process.versions.node);
  process.exit(2);
}
import("./main.js");
`;
writeFileSync(join(outdir, "patchq.js"), launcher);
writeFileSync(join(outdir, "package.json"), '{ "type": "module" }\n');
chmodSync(join(outdir, "patchq.js"), 0o755);
