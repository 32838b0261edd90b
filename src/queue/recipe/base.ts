import { ignoring } from "../../base/error.js";
import type { Pin } from "../../manifest/pin.js";
import { applyQueue } from "../../replay/apply-queue.js";
import type { Session } from "../../session/session.js";
import { settlePin } from "../../upstream/recipe-pin.js";
import { needsNoPerson } from "../replay-queue.js";
import { buildArchive, wrongArchiveSums } from "./archive.js";
import { earlierRecipe } from "./history.js";

/**
 * A recipe has no `.base`. Its patches count as written on its pin for as long as its build could apply them there.
 * If it could not, and they apply to what the recipe named before in the host's history, the pin was edited: that is their base.
 */
export async function findRecipeBase(session: Session): Promise<void> {
  const { project, manifest, options } = session;
  const { recipe, pin } = manifest;
  if (!recipe || session.recordedBase) return;
  const archive =
    pin.kind === "archive" && (await buildArchive(session, recipe).catch(ignoring("fetch-failed", "offline")));
  const hasOwnChecksum = !archive || wrongArchiveSums(recipe, archive.checksums).length === 0;
  if (hasOwnChecksum && (await appliesAt(session, pin))) return;
  const earlier = await earlierRecipe(session);
  if (!earlier) return;
  // An old source that is gone must not hide what is wrong now.
  const base = (await settlePin(project, earlier, options).catch(ignoring()))?.pin;
  if (base?.kind === pin.kind && (await appliesAt(session, base).catch(ignoring()))) session.recordedBase = base;
}

async function appliesAt(session: Session, pin: Pin): Promise<boolean> {
  const { tree } = await session.upstream.revision(pin);
  return needsNoPerson(await applyQueue(tree, await session.queue(), session.manifest));
}
