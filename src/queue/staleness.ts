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
  const written = "the patches are stale: they were written";
  if (base.id !== pin.id) return stale(keys.id, `${written} on ${shortId(base.id)}, and the pin is ${shortId(pin.id)}`);
  if (base.subdir !== pin.subdir)
    return stale(
      "subdir",
      `${written} on the folder ${base.subdir ?? "."}, and \`subdir\` is now ${pin.subdir ?? "."}`,
    );
  if (!samePlace(base, pin)) return stale("top", `${written} with another \`top\``);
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

/**
 * Refuses a manifest that names another version than the one that its id would build. `.base` vouches for a name, since
 * patchq wrote the two together; for any other name, upstream is asked.
 */
export async function requireTrueName(session: Session): Promise<void> {
  const { manifest, recordedBase: base, upstream } = session;
  const { pin } = manifest;
  // A commit that was edited without its `ref` is given no name. An archive cannot do without its version.
  const isVouchedFor = base && sameName(base, pin) && (base.id === pin.id || pin.kind === "git");
  if (!pinName(pin) || isVouchedFor) return;
  if (base?.id === pin.id && pinName(base)) requireFresh(session);
  await upstream.source.requireName(pin);
}
