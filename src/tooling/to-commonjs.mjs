// Rewrites the files of the bundle as CommonJS, which esbuild cannot split. Node loads those sooner than ES modules: it
// starts no second loader, waits for no read, and leaves the unused parts of its own modules unloaded.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { rollup } from "rollup";

/** Bundled CommonJS packages call `require` for Node's own modules. */
const REQUIRE =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);';

/** `outputs` is esbuild's account of what it wrote into `folder`. */
export async function toCommonJs(folder, outputs) {
  const pathOf = (file) => resolve(folder, basename(file));
  const read = (path) => readFileSync(path, "utf8");
  const files = Object.keys(outputs).filter((file) => file.endsWith(".mjs"));
  const fileOf = (entry) => files.find((file) => outputs[file].entryPoint?.endsWith(entry));
  // The screen's libraries use `await` outside a function, which only an ES module may.
  const screen = pathOf(fileOf("src/tui/run.js"));
  const converted = new Set(files.map(pathOf).filter((path) => path !== screen));
  const fromFolder = {
    name: "from-folder",
    resolveId: (id) => (converted.has(pathOf(id)) ? pathOf(id) : { id, external: true }),
    load: (path) => ({ code: read(path), map: read(`${path}.map`) }),
    renderDynamicImport: ({ targetModuleId }) =>
      converted.has(targetModuleId) ? null : { left: "import(", right: ")" },
  };
  const bundle = await rollup({ input: [...converted], treeshake: false, logLevel: "silent", plugins: [fromFolder] });
  await bundle.write({
    dir: folder,
    format: "cjs",
    entryFileNames: "[name].cjs",
    exports: "named",
    dynamicImportInCjs: false,
    hoistTransitiveImports: false,
    sourcemap: true,
    sourcemapExcludeSources: true,
  });
  for (const path of converted) for (const file of [path, `${path}.map`]) rmSync(file);
  writeFileSync(screen, REQUIRE + read(screen).replace(/("\.\/[\w-]+)\.mjs"/g, '$1.cjs"'));
  const library = fileOf("src/index.ts");
  writeFileSync(pathOf(library), `export { ${outputs[library].exports.join(", ")} } from "./library.cjs";\n`);
}
