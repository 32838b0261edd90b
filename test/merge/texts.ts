import fc from "fast-check";

/** `lines("a b")` is two lines, for fixtures in which only the identity of a line matters. */
export const lines = (words: string) => (words ? words.split(" ").map((word) => `${word}\n`) : []);

const CODE = ["\n", "}\n", "  }\n", "if (a) {\n", "  if (b) {\n", "    run();\n", "\treturn;\n", "  \n", "int f() {\n"];

/** Few distinct lines, so that many diffs are equally short, mixed with some that are rare. */
const line = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...CODE) },
  { weight: 2, arbitrary: fc.constantFrom("}\n", "\n") },
  { weight: 1, arbitrary: fc.nat(500).map((number) => `rare ${number}\n`) },
);

export const text = fc.array(line, { maxLength: 60, size: "max" });

export const splices = fc.array(fc.tuple(fc.nat(60), fc.nat(3), fc.array(line, { maxLength: 4 })), { maxLength: 4 });

export const spliced = (base: string[], changes: [number, number, string[]][]) =>
  changes.reduce((all, [at, removed, added]) => all.toSpliced(at % (all.length + 1), removed, ...added), base);
