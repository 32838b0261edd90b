// Bundles the command line and the library into dist/bin, or the folder given. Unbundled, loading alone takes several
// times as long. It also leaves npm no dependencies to fetch, which races with its own build in a global git install;
// zod is listed only because the library's types refer to it.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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
const { metafile } = await build({
  metafile: true,
  entryPoints: { main: "src/cli/bin.ts", library: "src/index.ts" },
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  logLevel: "warning",
  define: { "process.env.NODE_ENV": '"production"' },
  banner: {
    js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
  },
  plugins: [emptyDevtools],
});

const bundled = Object.keys(metafile.inputs).flatMap(
  (file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? [],
);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|copying)/i.test(file));
  return [`${name} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), "utf8"))].join("\n\n");
});
writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), notices.join(`\n\n${"-".repeat(72)}\n\n`));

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
