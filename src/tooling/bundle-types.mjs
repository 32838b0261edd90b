// Replaces the declarations in dist/types, or the folder given, with one file that has only the library's types.
// The others import packages that a user of the library does not have.
import { rmSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";

const folder = process.argv[2] ?? "dist/types";
const file = resolve(folder, "index.d.ts");
const bundle = await rollup({
  input: file,
  plugins: [dts()],
  external: (id) => !id.startsWith(".") && !isAbsolute(id),
  treeshake: { moduleSideEffects: false },
});
rmSync(folder, { recursive: true });
await bundle.write({ file });
