import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { installPacked } from "../cli/packed.js";
import { World } from "../support/world.js";

const PROGRAM = `
import { applyPatch, cache, drop, type DropOptions, exportQueue, importPatches, mergeFile, status } from "patchq";

export function neverCalled(dropping: DropOptions): void {
  void drop(dropping);
  void status();
  void cache({ pruneDays: 1 });
  void cache({ days: 1 });
  void exportQueue({ form: "mbox" });
  void importPatches({ source: { bytes: "" } });
  void importPatches({ source: new Uint8Array() });
  // @ts-expect-error
  void drop();
  // @ts-expect-error
  void exportQueue({ format: "zip" });
  // @ts-expect-error
  void mergeFile({ base: "", upstream: "", patch: "" }).data;
}

const { bytes = "" } = await exportQueue({ cwd: "project", format: "diff", signal: new AbortController().signal, cacheDir: "c" });
const result = applyPatch(bytes, [["f", new TextEncoder().encode("a\\n")]]);
console.log(result.ok && new TextDecoder().decode(result.files.get("f")?.data));
`;

test("a program compiles against the packed types and runs, and every type in a signature is exported", () => {
  const user = installPacked();
  fs.writeFileSync(join(user, "main.mts"), PROGRAM);
  // Without skipLibCheck, which would turn a missing declaration file into `any`.
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ES2022 };
  const program = ts.createProgram([join(user, "main.mts")], {
    ...options,
    types: ["node"],
    typeRoots: [join(import.meta.dirname, "../../node_modules/@types")],
  });
  const own = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(user));
  const faults = own.flatMap((file) => program.getSemanticDiagnostics(file));
  expect(
    faults.map((fault) => `${fault.file?.fileName}: ${ts.flattenDiagnosticMessageText(fault.messageText, "\n")}`),
  ).toEqual([]);
  expect(unexportedTypes(program, join(user, "node_modules/patchq/dist/types"))).toEqual([]);

  const w = new World();
  w.queue([{ f: "a\n" }, { f: "b\n" }]);
  fs.symlinkSync(w.root, join(user, "project"));
  program.emit(program.getSourceFile(join(user, "main.mts")));
  expect(execFileSync(process.execPath, ["main.mjs"], { cwd: user, encoding: "utf8" })).toBe("b\n\n");
});

/** The package's named types that an export takes, returns or holds in a field, and that a user cannot import. */
function unexportedTypes(program: ts.Program, folder: string): string[] {
  const checker = program.getTypeChecker();
  const target = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  const index = checker.getSymbolAtLocation(program.getSourceFile(join(folder, "index.d.ts")) as ts.Node) as ts.Symbol;
  const exported = new Set(checker.getExportsOfModule(index).map(target));
  const missing = new Set<string>();
  const visit = (node: ts.Node): void => {
    // `T["key"]` and `Omit<T, "key">` only borrow from T.
    if (ts.isIndexedAccessTypeNode(node) || /^(Omit|Pick)</.test(node.getText())) return;
    const name = ts.isTypeReferenceNode(node) ? node.typeName : ts.isImportTypeNode(node) ? node.qualifier : undefined;
    const found = name && checker.getSymbolAtLocation(name);
    const symbol = found && target(found);
    const isOwn = symbol?.declarations?.[0]?.getSourceFile().fileName.startsWith(folder);
    if (symbol && isOwn && !(symbol.flags & ts.SymbolFlags.TypeParameter) && !exported.has(symbol))
      missing.add(symbol.name);
    ts.forEachChild(node, visit);
  };
  for (const symbol of exported) symbol.declarations?.forEach(visit);
  return [...missing];
}
