import { shortId } from "../base/text.js";
import { pinName, samePlace } from "../project/pin.js";
import type { Problem } from "../report/schema.js";
import type { Session } from "./session.js";

/** Says so if the pin or its ref has left what the patches were written on. */
export function staleness({ manifest, recordedBase, word }: Session): Problem[] {
  const { pin, file } = manifest;
  if (pin.kind === "archive" && recordedBase?.id === pin.id && pinName(recordedBase) !== pinName(pin)) {
    const message = `the queue is stale: \`archive\` is now ${pinName(pin)}, but \`sha256\` is still that of ${pinName(recordedBase)}`;
    const hint = `follow it with: patchq refresh ${word}`;
    return [{ code: "stale", message, file, line: manifest.lineOf("upstream", "archive"), hint }];
  }
  if (!recordedBase || (samePlace(recordedBase, pin) && (recordedBase.ref === pin.ref || !pin.ref))) return [];
  const key = samePlace(recordedBase, pin) ? "ref" : pin.kind === "git" ? "commit" : "sha256";
  const message =
    key === "ref"
      ? `the queue is stale: \`ref\` is now ${pin.ref}, but the pin is still ${recordedBase.ref ?? shortId(pin.id)}`
      : `the patches are stale: they were written on ${shortId(recordedBase.id)}, and the pin is ${shortId(pin.id)}`;
  return [
    {
      code: "stale",
      message,
      file,
      line: manifest.lineOf("upstream", key),
      hint: `carry them over with: patchq refresh ${word}`,
    },
  ];
}
