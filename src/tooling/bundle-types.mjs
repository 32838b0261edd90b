// Replaces the declarations in dist/types, or the folder given, with one file that has only the library's types.
// The others import packages that a user of the library does not have.
import { rmSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import { writeOutInferredTypes } from "./plain-types.mjs";

const folder = process.argv[2] ?? "dist/types";
const file = resolve(folder, "index.d.ts");
writeOutInferredTypes(file);
const bundle = await rollup({
  input: file,
  plugins: [dts()],
  external: (id) => !id.startsWith(".") && !isAbsolute(id),
  treeshake: { moduleSideEffects: false },
});
rmSync(folder, { recursive: true });
const { output } = await bundle.write({ file });
const needed = output[0].imports.filter((id) => !id.startsWith("node:"));
if (needed.length > 0) throw new Error(`the library's types import ${needed.join(", ")}, which a user does not have`);
