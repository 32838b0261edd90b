import { pinName, sameName } from "../manifest/pin.js";
import type { Session } from "../session/session.js";
import { requireFresh } from "./staleness.js";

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
