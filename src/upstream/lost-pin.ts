import { PatchqError } from "../base/error.js";
import { shellWord } from "../base/text.js";
import type { MissingCommit } from "../cache/cache.js";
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
