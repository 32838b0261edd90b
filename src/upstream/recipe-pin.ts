// Between a recipe's words for a release, and upstream's.

import { toText } from "../base/bytes.js";
import { required } from "../base/collections.js";
import { ignoring, PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { Cache } from "../cache/cache.js";
import { isUnreachable, type Network } from "../cache/remote.js";
import { isUrl, locate } from "../manifest/location.js";
import type { HeldRecipe, Manifest } from "../manifest/manifest.js";
import { type Pin, revealed, VERSION_PLACEHOLDER } from "../manifest/pin.js";
import type { Project } from "../manifest/project.js";
import { archivePin, OPEN_ID } from "../manifest/recipes/stand-in.js";
import { recipeAt, type Target } from "../recipe/bump.js";
import { textOf, unread } from "../recipe/value.js";
import type { Problem } from "../report/schema.js";
import { tagAt } from "./refs.js";
import { trackFor } from "./releases.js";
import { Upstream } from "./upstream.js";
import { versionKey, versionOfTag, versionParts } from "./versions.js";

/** A recipe's manifest with a whole pin, and with what to follow from there. Upstream is asked only what the cache cannot say. */
export async function settlePin(project: Project, manifest: Manifest, network: Network): Promise<Manifest> {
  const { recipe, pin } = manifest;
  if (!recipe) return manifest;
  if (pin.kind === "git") return settleCommit(project, manifest, recipe, network);
  const canList = pin.kind === "archive" && !manifest.repo && pin.source.includes(VERSION_PLACEHOLDER);
  const tracked = { ...manifest, track: manifest.track ?? (canList ? trackFor(pin.version ?? "") : undefined) };
  const id = pin.id === OPEN_ID ? await checksumOf(await Upstream.open(project, tracked, network)) : pin.id;
  const pinned = { ...tracked, pin: { ...pin, id } };
  if (pin.kind !== "archive") return pinned;
  // A recipe has no place for an archive's `top`, so that is found again. What goes wrong here is said where the files are needed.
  const { source } = await Upstream.open(project, pinned, network);
  const found = await source.firstPin({ ref: pin.version, sha256: id }).catch(ignoring());
  return { ...pinned, pin: { ...pinned.pin, top: found?.pin.top } };
}

/** For a recipe that has no checksum: that of the first download. */
async function checksumOf({ cache, source, manifest: { pin } }: Upstream): Promise<string> {
  const mark = `checksum-of-${hashOf(pin.source, pin.version ?? "")}`;
  const known = isUrl(pin.source) ? cache.mark(mark) : undefined;
  const id = known ?? (await source.firstPin({ ref: pin.version })).pin.id;
  if (!known) await cache.setMark(mark, id);
  return id;
}

async function settleCommit(
  project: Project,
  manifest: Manifest,
  recipe: HeldRecipe,
  network: Network,
): Promise<Manifest> {
  const { pin } = manifest;
  const { origin, version, date } = recipe;
  const url = locate(project, revealed(pin));
  const caches = [{ ...network, offline: true }, network].map((one) => () => Cache.open(url, one, project));
  let { id, ref } = pin;
  for (const open of caches) {
    // A recipe that goes by dates follows a branch, although its commit may have a tag.
    if (id !== OPEN_ID && (ref || date)) break;
    const cache = await open();
    const refs = await cache.refs(url).catch((thrown) => {
      if (!isUnreachable(thrown) || (id === OPEN_ID && open === caches[1])) throw thrown;
    });
    if (id === OPEN_ID) id = refs?.get(`refs/tags/${ref}`) ?? id;
    else if (refs) {
      ref = await tagAt({ cache, url }, id);
      break;
    }
  }
  // A branch, or the start of a commit's id: only the archive's checksum says which files are meant.
  if (id === OPEN_ID && origin.address)
    return settlePin(project, { ...manifest, repo: undefined, pin: archivePin(recipe) }, network);
  if (id === OPEN_ID)
    throw unread(origin.tag ?? version, `upstream has no tag ${ref}, so the recipe names no fixed commit`);
  const branch = origin.branch && toText(origin.branch);
  return { ...manifest, pin: { ...pin, id, ref }, track: manifest.track ?? (ref && trackFor(ref)) ?? branch };
}

/** What a recipe must say to name a pin. `committed` is the time of its commit, in seconds. */
export function targetFor(manifest: Manifest, pin: Pin, committed?: number): Target {
  const recipe = required(manifest.recipe);
  if (pin.kind !== "git") return { version: pin.version };
  const date = committed === undefined ? undefined : new Date(committed * 1000).toISOString().slice(0, 10);
  const target = { commit: pin.id, tag: pin.ref, date };
  const [old, oldTag] = [recipe.version && toText(textOf(recipe.version)), manifest.pin.ref];
  if (!old || !pin.ref || !versionParts(pin.ref).numbers) return target;
  const version = versionOfTag(pin.ref, old, oldTag);
  const isRelated = !oldTag || versionKey(oldTag) === versionKey(old);
  // A recipe may pad its version to make the tag, as 24.9 gives 24.09. Only reading it back can tell.
  const guesses = [version, version.replace(/(?<=[._-])0+(?=\d)/g, "")].map((one) => ({ ...target, version: one }));
  const tries = isRelated ? guesses : [target, ...guesses];
  return tries.find((one) => !faultAt(recipe, one)) ?? required(tries[0]);
}

/** Why `rebase` would refuse to write a pin into a tree's recipe, if it would. */
export function whyUnnameable(manifest: Manifest, pin: Pin): Problem | undefined {
  return manifest.recipe && isOtherPin(manifest, pin) ? faultAt(manifest.recipe, targetFor(manifest, pin)) : undefined;
}

function faultAt(recipe: HeldRecipe, target: Target): Problem | undefined {
  try {
    recipeAt(recipe, recipe.files, target);
    return undefined;
  } catch (thrown) {
    if (!(thrown instanceof PatchqError)) throw thrown;
    return { code: thrown.code, message: thrown.message, ...thrown.details };
  }
}

/** Whether a recipe must change to name a pin. */
export function isOtherPin({ pin: own }: Manifest, pin: Pin): boolean {
  return pin.kind === "git" ? pin.id !== own.id : pin.version !== own.version;
}
