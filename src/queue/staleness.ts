import { PatchqError } from "../base/error.js";
import { shortId } from "../base/text.js";
import { pinKeys, pinName, sameName, samePlace } from "../manifest/pin.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "../session/session.js";

/** Reports a pin, or a name for it, that differs from what the patches were written on. */
export function staleness({ manifest, recordedBase: base, word }: Session): Problem[] {
  const { pin, file } = manifest;
  const stale = (key: string, message: string, verb = "rebase them"): Problem[] => [
    {
      code: "stale",
      message,
      file,
      line: manifest.lineOf("upstream", key),
      hint: `${verb} with: patchq refresh ${word}`,
    },
  ];
  if (!base) return [];
  const keys = pinKeys(pin);
  if (base.id !== pin.id) {
    const message = `the patches are stale: they were written on ${shortId(base.id)}, and the pin is ${shortId(pin.id)}`;
    return stale(keys.id, message);
  }

  if (base.subdir !== pin.subdir) {
    const message = `the patches are stale: they were written on the folder ${base.subdir ?? "."}, and \`subdir\` is now ${pin.subdir ?? "."}`;
    return stale("subdir", message);
  }
  if (!samePlace(base, pin)) return stale("top", "the patches are stale: they were written with another `top`");
  const name = pinName(pin);
  if (!name || sameName(pin, base)) return [];
  const message = `the queue is stale: \`${keys.name}\` is now ${name}, but \`${keys.id}\` is still that of ${pinName(base) ?? shortId(pin.id)}`;
  return stale(keys.name, message, "follow it");
}

/** Writing the queue also writes `.base`, which would hide that the queue was stale. */
export function requireFresh(session: Session): void {
  const [stale] = staleness(session);
  if (stale)
    throw new PatchqError("pin-mismatch", stale.message, { file: stale.file, line: stale.line, hint: stale.hint });
}
