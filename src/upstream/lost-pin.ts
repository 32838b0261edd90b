import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { MissingCommit } from "../cache/cache.js";
import { type Pin, pinKeys, sameName } from "../manifest/pin.js";
import { resolveRef } from "./refs.js";
import type { SourceContext } from "./source.js";

/** Says what to do when upstream no longer has the pin or the base, as after a force-push. */
export async function explainLostPin(context: SourceContext, missing: MissingCommit): Promise<PatchqError> {
  const { manifest, listeners } = context;
  const { pin, track, skip, file } = manifest;
  const base = listeners.base?.();
  if (!base || (missing.commit !== base.id && missing.commit !== pin.id)) return missing;
  const name = shellWord(manifest.name);
  const place = { file, line: manifest.lineOf("upstream", "commit") };
  if (missing.commit !== base.id) {
    const hint = `correct \`commit\`, or put back ${base.id}, which the patches were written on`;
    return new PatchqError(missing.code, missing.message, { ...place, hint });
  }
  const isPin = pin.id === base.id;
  // A tag that was moved along with the history is the closest thing to the lost commit.
  const find = (ref: string): Promise<{ id: string } | undefined> =>
    resolveRef(context, ref, skip).catch(() => undefined);
  const successor = isPin ? ((pin.ref ? await find(pin.ref) : undefined) ?? (await find(track ?? "HEAD"))) : pin;
  const id = successor?.id ?? "COMMIT";
  const merge = isPin ? `patchq rebase ${name} --to ${id}` : `patchq refresh ${name}`;
  const reapply = `${isPin ? `set \`commit\` to ${id} and ` : ""}run: patchq refresh ${name} --from ${id}`;
  const message = `${missing.message}, which the patches were written on. Upstream may have rewritten its history.`;
  const hint = [
    `a clone that has this tree applied still has the commit; there, run: ${merge}`,
    "or set `repo` to a fork that has it",
    `or, to apply the patches without it, ${reapply}`,
  ].join("\n");
  return new PatchqError(missing.code, message, { ...place, hint });
}

/** Says what to do when the archive that the patches were written on is gone, or was packed anew. */
export function explainLostArchive({ manifest, listeners }: SourceContext, lost: Pin, cause: PatchqError): PatchqError {
  const { pin, file, lineOf } = manifest;
  if (lost.id !== listeners.base?.().id) return cause;
  const [keys, refresh] = [pinKeys(pin), `patchq refresh ${shellWord(manifest.name)}`];
  const explained = (hint: string): PatchqError =>
    new PatchqError(cause.code, cause.message, { file, line: lineOf("upstream", keys.id), hint });
  if (lost.id === pin.id && cause.code === "checksum-mismatch")
    return explained(
      `if upstream replaced the archive, find out what changed; then write the new checksum here, and run: ${refresh}`,
    );
  const next = pin.version ? "VERSION" : "ARCHIVE";
  const named = lost.id !== pin.id ? pin.id : sameName(lost, pin) ? undefined : (pin.version ?? pin.source);
  // A clone has the old version's files, which are saved and replaced.
  const force = manifest.mode === "files" && !(lost.id !== pin.id && sameName(lost, pin)) ? " --force" : "";
  const edit = named ? "" : `set \`${keys.name}\` to a new ${next} and `;
  return explained(
    [
      "the patches were written on that archive; a clone that has this tree applied can still rebase them",
      `or, to apply the patches without it, ${edit}run: ${refresh} --from ${shellWord(named ?? next)}${force}`,
    ].join("\n"),
  );
}
