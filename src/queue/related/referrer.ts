import type { Bytes } from "../../base/bytes.js";
import { PatchqError } from "../../base/error.js";
import { LIMITS } from "../../base/limits.js";
import type { Pin } from "../../manifest/pin.js";
import { readFrom } from "../../manifest/queue-source.js";
import { placeholdersOf, type ReferenceValues } from "../../manifest/references/text.js";
import type { Reference } from "../../manifest/schema.js";
import type { Session } from "../../session/session.js";
import { pinValues } from "../../upstream/pin-values.js";

/** A manifest, and where the files that it names are read from. */
export type Referrer = Pick<Session, "manifest" | "source" | "upstream" | "word" | "warnOnce">;

/** One reference, with its file as it is now. */
export interface Referenced {
  session: Referrer;
  reference: Reference;
  data: Bytes;
}

export function readReferenced({ source }: Referrer, { file }: Reference): Bytes | undefined {
  return readFrom(source, file, LIMITS.manifestBytes);
}

/** The pin's values that the references use. */
export function valuesOf({ manifest, upstream }: Referrer, pin: Pin): Promise<ReferenceValues> {
  const wanted = new Set(manifest.references?.flatMap(pinNamesOf));
  return wanted.size > 0 ? pinValues(pin, upstream, wanted) : Promise.resolve({});
}

export function pinNamesOf({ text }: Reference): string[] {
  return placeholdersOf(text).filter((name) => name !== "patch");
}

export function isList({ text }: Reference): boolean {
  return placeholdersOf(text).includes("patch");
}

/** A reference that does not hold. In the hint, `way` is followed by its place in the manifest. */
export class Mismatch extends PatchqError {
  /** Which fault it is, at whatever line and pin. It is empty where the file lacks the text. */
  readonly fault: { what?: string; patch?: string };

  constructor(
    { session: { manifest }, reference }: Omit<Referenced, "data">,
    message: string,
    {
      line,
      way = "correct the file, or the reference",
      ...fault
    }: { line?: number; way?: string } & Mismatch["fault"] = {},
  ) {
    const place = `${manifest.file}:${manifest.lineOf("references", manifest.references?.indexOf(reference) ?? 0)}`;
    super("reference-mismatch", message, { file: reference.file, line, hint: `${way} at ${place}` });
    this.fault = fault;
  }
}

/** Refuses matches that the manifest does not vouch for, since one may be another dependency's. */
export function requireCount(referenced: Referenced, matches: readonly { line: number }[]): void {
  const { count = 1 } = referenced.reference;
  if (matches.length === count) return;
  const lines = matches.slice(0, 5).map(({ line }) => line);
  const where = `on line${lines.length > 1 ? "s" : ""} ${lines.join(", ")}${matches.length > 5 ? " and more" : ""}`;
  const [line] = lines;
  if (matches.length < count)
    throw new Mismatch(referenced, `a reference has \`count: ${count}\`, and matches only ${where}`, {
      line,
      what: "few",
    });
  throw new Mismatch(referenced, `a reference matches ${where}, and one may be another dependency's`, {
    line,
    what: "many",
    way: `give it a \`text\` that only this tree's has or, if all are this tree's, \`count: ${matches.length}\`,`,
  });
}
