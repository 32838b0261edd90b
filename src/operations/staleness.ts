import { PatchqError } from "../base/error.js";
import { shortId } from "../base/text.js";
import { pinName } from "../project/pin.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "./session.js";

/** Says so if the pin or its ref has left what the patches were written on. */
export function staleness({ manifest, recordedBase: base, word }: Session): Problem[] {
  const { pin, file } = manifest;
  const stale = (key: string, message: string, verb = "carry them over"): Problem[] => [
    {
      code: "stale",
      message,
      file,
      line: manifest.lineOf("upstream", key),
      hint: `${verb} with: patchq refresh ${word}`,
    },
  ];
  if (!base) return [];
  if (base.id !== pin.id) {
    const message = `the patches are stale: they were written on ${shortId(base.id)}, and the pin is ${shortId(pin.id)}`;
    return stale(pin.kind === "git" ? "commit" : "sha256", message);
  }
  if (pin.kind === "archive" && pinName(base) !== pinName(pin)) {
    const message = `the queue is stale: \`archive\` is now ${pinName(pin)}, but \`sha256\` is still that of ${pinName(base)}`;
    return stale("archive", message, "follow it");
  }
  if (base.subdir !== pin.subdir) {
    const message = `the patches are stale: they were written on the folder ${base.subdir ?? "."}, and \`subdir\` is now ${pin.subdir ?? "."}`;
    return stale("subdir", message);
  }
  if (!pin.ref || base.ref === pin.ref) return [];
  return stale(
    "ref",
    `the queue is stale: \`ref\` is now ${pin.ref}, but the pin is still ${base.ref ?? shortId(pin.id)}`,
  );
}

/** Writing the queue also writes `.base`, which would hide that the queue was stale. */
export function requireFresh(session: Session): void {
  const [stale] = staleness(session);
  if (stale)
    throw new PatchqError("pin-mismatch", stale.message, { file: stale.file, line: stale.line, hint: stale.hint });
}
