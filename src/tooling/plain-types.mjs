import { writeFileSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import ts from "typescript";

const WRITTEN_OUT = ts.TypeFormatFlags.NoTruncation | ts.TypeFormatFlags.InTypeAlias;

/** In the declarations that `entry` reaches in its folder, writes out each type that is inferred from a zod schema. */
export function writeOutInferredTypes(entry) {
  const options = { strict: true, module: ts.ModuleKind.NodeNext, types: [] };
  // The folder may be outside this package, where its imports would not be found.
  const paths = { "zod/mini": [resolve("node_modules/zod/mini/index.d.ts")] };
  const program = ts.createProgram([entry], { ...options, paths });
  const checker = program.getTypeChecker();
  for (const file of program.getSourceFiles()) {
    if (!resolve(file.fileName).startsWith(dirname(entry) + sep)) continue;
    const hasSchemas = file.text.includes("zod/mini");
    let text = "";
    let copied = 0;
    const visit = (node) => {
      if (!hasSchemas || !isInferred(node, file)) return void ts.forEachChild(node, visit);
      const type = checker.getTypeFromTypeNode(node);
      if (type.flags & ts.TypeFlags.Any) throw new Error(`${file.fileName}: ${node.getText(file)} has no type`);
      text += `${file.text.slice(copied, node.getStart(file))}(${checker.typeToString(type, undefined, WRITTEN_OUT)})`;
      copied = node.end;
    };
    visit(file);
    const plain = withOpenCodes(text + file.text.slice(copied));
    if (plain !== file.text) writeFileSync(file.fileName, plain);
  }
}

/** Codes come and go between releases, and a user's program must still compile. */
function withOpenCodes(text) {
  return text
    .replace(/^(import type \{ ProblemCode \}|export type ProblemCode ).*\n/m, "")
    .replace(/(import\("[^"]*"\)\.)?\bProblemCode\b/g, "string");
}

/** `z.infer<typeof schema>`, or `keyof typeof shape`. */
function isInferred(node, file) {
  if (ts.isTypeReferenceNode(node)) return /^z\.(infer|input|output)$/.test(node.typeName.getText(file));
  return ts.isTypeOperatorNode(node) && node.operator === ts.SyntaxKind.KeyOfKeyword && ts.isTypeQueryNode(node.type);
}
