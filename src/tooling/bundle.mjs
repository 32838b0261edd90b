// Bundles the command line and the library into dist/bin, or the folder given. Unbundled, loading alone takes several
// times as long. It also leaves npm no dependencies to fetch, which races with its own build in a global git install;
// zod is listed only because the library's types refer to it.
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import v8 from "node:v8";
import { Script } from "node:vm";
import { build } from "esbuild";

const outdir = process.argv[2] ?? "dist/bin";

/** Puts a line of code in a module's place. */
const replacing = (filter, contents) => ({
  name: "replace",
  setup(bundler) {
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: "replaced" }));
    bundler.onLoad({ filter, namespace: "replaced" }, () => ({ contents }));
  },
});

const common = {
  outdir,
  bundle: true,
  metafile: true,
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  logLevel: "warning",
  define: { "process.env.NODE_ENV": '"production"' },
};

// Each is one function in a classic script, because only that can be loaded already compiled. launcher.cjs calls it.
const script = {
  ...common,
  format: "cjs",
  supported: { "dynamic-import": false },
  banner: { js: "(function (module, require, load) {" },
  footer: { js: "})" },
};

/** What the command line imports only when there is work, by module. Left out of main.js, so that an idle `apply` is quick. */
const LATER = {
  "operations/apply-tree": "applyTrees",
  "cli/handlers": "handle",
  "cli/completions": "complete",
  "cli/reports": "writeReports",
};
const later = Object.entries(LATER);

rmSync(outdir, { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...script,
    entryPoints: { main: "src/cli/bin.ts" },
    plugins: later.map(([path, name]) =>
      replacing(
        new RegExp(`^\\./${basename(path)}\\.js$`),
        `export const ${name} = async (...args) => (await load("work").${name}())(...args);`,
      ),
    ),
  }),
  build({
    ...script,
    outdir: undefined,
    outfile: join(outdir, "work.js"),
    stdin: {
      resolveDir: "src",
      contents: later
        .map(([path, name]) => `export const ${name} = async () => (await import("./${path}.ts")).${name};`)
        .join("\n"),
    },
    plugins: [
      replacing(
        /\/tui\/run\.js$/,
        'export const runScreen = async (options) => (await load("screen")).runScreen(options);',
      ),
    ],
  }),
  // Ink loads only as a module.
  build({
    ...common,
    entryPoints: { screen: "src/tui/run.tsx", library: "src/index.ts" },
    format: "esm",
    splitting: true,
    outExtension: { ".js": ".mjs" },
    banner: {
      js: 'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);',
    },
    plugins: [replacing(/^react-devtools-core$/, "export default {};")],
  }),
]);

// V8 normally compiles a function when it is first called, and would leave nearly all of them out of the cache.
for (const name of ["main", "work"]) {
  // esbuild leaves characters past ASCII in regular expressions, and one of them makes the whole source slower to read.
  const file = join(outdir, `${name}.js`);
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const source = readFileSync(file, "utf8").replace(/[\x80-\uffff]/g, escaped);
  writeFileSync(file, source);
  v8.setFlagsFromString("--no-lazy");
  const compiled = new Script(source);
  v8.setFlagsFromString("--lazy");
  writeFileSync(join(outdir, `${name}.cache`), compiled.createCachedData());
}

copyFileSync("src/tooling/launcher.cjs", join(outdir, "patchq.js"));
chmodSync(join(outdir, "patchq.js"), 0o755);
writeFileSync(join(outdir, "package.json"), '{ "type": "commonjs" }\n');

const bundled = results
  .flatMap(({ metafile }) => Object.keys(metafile.inputs))
  .flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);
const notices = [...new Set(bundled)].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^(licen[cs]e|copying)/i.test(file));
  return [`${name} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), "utf8"))].join("\n\n");
});
writeFileSync(join(outdir, "THIRD-PARTY-LICENSES.txt"), notices.join(`\n\n${"-".repeat(72)}\n\n`));
