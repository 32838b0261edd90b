// Bundles the command line and the library into dist/bin, or the folder given. Unbundled, loading alone takes several
// times as long. It also leaves npm no dependencies to fetch, which races with its own build in a global git install;
// zod is listed only because the library's types refer to it.
import { chmodSync, copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { licenseNotices } from "./licenses.mjs";

const outdir = process.argv[2] ?? "dist/bin";

/** Ink imports this package only for debugging, and it is not installed. */
const withoutDevtools = {
  name: "without-devtools",
  setup(bundler) {
    bundler.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: "empty" }));
    bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "export default {};" }));
  },
};

rmSync(outdir, { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { cli: "src/cli/bin.ts", library: "src/index.ts" },
  outdir,
  outExtension: { ".js": ".mjs" },
  bundle: true,
  // Each `import()` in the source becomes a file that is loaded only when it is needed.
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Nothing is minified, so a trace can be read even without these maps.
  sourcemap: true,
  sourcesContent: false,
  metafile: true,
  legalComments: "none",
  logLevel: "warning",
  define: { "process.env.NODE_ENV": '"production"' },
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  plugins: [withoutDevtools],
});

writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), licenseNotices(Object.keys(metafile.inputs)));
writeFileSync(join(outdir, "package.json"), '{ "type": "commonjs" }\n');
copyFileSync("src/tooling/launcher.cjs", join(outdir, "patchq.js"));
chmodSync(join(outdir, "patchq.js"), 0o755);
