// Bundles the command line and the library into dist/bin, or the folder given. Unbundled, loading alone takes several
// times as long. It also leaves npm no dependencies to fetch, which races with its own build in a global git install.
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { build } from "esbuild";
import { licenseNotices } from "./licenses.mjs";
import { toCommonJs } from "./to-commonjs.mjs";

const outdir = process.argv[2] ?? "dist/bin";
const COMPACT = { minifyWhitespace: true, minifySyntax: true, lineLimit: 120 };

/** A plugin that replaces some text in the files of a package. */
function replacing(filter, old, next) {
  const load = ({ path }) => ({ contents: readFileSync(path, "utf8").replaceAll(old, next) });
  return { name: `without ${old}`, setup: (bundler) => bundler.onLoad({ filter }, load) };
}

/** With DEV=true in the environment, Ink would load a debugger, which is not installed. */
const withoutDevtools = replacing(/node_modules[/\\]ink[/\\]build[/\\].*\.js$/, "isDev()", "false");

/** Outside node_modules, Node prints a warning at `new Buffer`. This package gives it only sizes. */
const withoutOldBuffers = replacing(/node_modules[/\\]seek-bzip[/\\].*\.js$/, "new Buffer(", "Buffer.alloc(");

/** The YAML parser is a file of its own, so that code which every command loads can `require` it on demand. */
const yamlApart = {
  name: "yaml-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /^yaml$/ }, ({ path, kind }) =>
      kind === "require-call" ? { path: "./yaml.cjs", external: true } : { path, namespace: "apart" },
    );
    bundler.onLoad({ filter: /./, namespace: "apart" }, () => ({ contents: 'module.exports = require("yaml");' }));
  },
};

/** What every command loads before it knows whether there is work. */
const START = [
  "cli/version",
  "commands/apply",
  ...["exit", "json", "outcomes"].map((name) => `report/${name}`),
  ...["names", "text"].map((name) => `render/${name}`),
];

/** These reach nearly all that a command needs once it has work. */
const WORK = ["commands/bump/drift", "sequencer/change-queue", "tree/apply-tree"];
/** What may be loaded when there is none, as by `status` of a tree that has not changed, and `apply` and `init`, which need a part. */
const LIGHT =
  /^src\/(cli\/|render\/|(commands\/(apply|status|cache|init\/init)|archive\/store|git\/worktree|working-copy\/modes|tree\/apply-tree)\.js)/;

/**
 * esbuild gives a file to each group of modules that the same `import()`s reach, and Node takes longer to open a file
 * than to read a small module. Here every `import()` of patchq's own reaches all of START, and most reach all of WORK,
 * so those share a few files.
 */
const fewFiles = {
  name: "few-files",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\.?\/.*\.js$/ }, ({ kind, path, resolveDir }) => {
      const module = relative(process.cwd(), join(resolveDir, path)).replaceAll(sep, "/");
      return kind === "dynamic-import" && module.startsWith("src/") ? { path: module, namespace: "lazy" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const shared = [...START, ...(LIGHT.test(path) ? [] : WORK)].map((name) => `import "./src/${name}.js";`);
      return { contents: `${shared.join("")} export * from "./${path}";`, resolveDir: process.cwd() };
    });
  },
};

/** Names this build, for results that the cache keeps. */
function sourceHash() {
  const files = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const hash = createHash("sha256");
  for (const name of files.sort()) hash.update(readFileSync(join("src", name)));
  return hash.digest("hex");
}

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
  // Node reads less, and since no name is changed, a trace can be read even without the maps.
  ...COMPACT,
  sourcemap: true,
  sourcesContent: false,
  metafile: true,
  legalComments: "none",
  logLevel: "warning",
  define: { "process.env.NODE_ENV": '"production"', PATCHQ_BUILD: JSON.stringify(sourceHash()) },
  plugins: [withoutDevtools, withoutOldBuffers, fewFiles, yamlApart],
});
for (const { entryPoint } of Object.values(metafile.outputs))
  if (metafile.inputs[entryPoint]?.format === "cjs")
    throw new Error(`an import() of ${entryPoint} would give none of its names; import it in a module, and load that`);
await toCommonJs(outdir, metafile.outputs);
const yaml = await build({
  entryPoints: ["yaml"],
  ...COMPACT,
  outfile: join(outdir, "yaml.cjs"),
  bundle: true,
  platform: "node",
  target: "node20",
  metafile: true,
  legalComments: "none",
});

writeFileSync(
  join(outdir, "THIRD-PARTY-LICENSES.txt"),
  licenseNotices(Object.keys({ ...metafile.inputs, ...yaml.metafile.inputs })),
);
writeFileSync(join(outdir, "package.json"), '{ "type": "commonjs" }\n');
copyFileSync("src/tooling/launcher.cjs", join(outdir, "patchq.js"));
chmodSync(join(outdir, "patchq.js"), 0o755);
