// An archive's top folder is stripped when it holds everything. With stray files beside it, the archive could also be a
// tree that has one folder. So the choice is made once, when the archive is pinned, and is kept in the pin as `top`.
import { wasStripped } from "../archive/commit.js";
import { type Bytes, fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { foldersAbove, isWithin, listPaths } from "../base/paths.js";
import { treeOf } from "../git/reader.js";
import { type Pin, pinName, topFolder, WHOLE_ARCHIVE } from "../manifest/pin.js";
import { yamlScalar } from "../manifest/yaml-scalar.js";
import type { SourceContext } from "./source.js";

/** Such as zlib-1.3.1 or lib-0a1b2c3. */
const VERSIONED = /[-_]v?\d+\.\d|^v?\d+\.\d|-[0-9a-f]{7,}$/;

/** A new pin with its `top`. `commit` holds its archive. */
export async function withTop(context: SourceContext, pin: Pin, commit: string): Promise<Pin> {
  const base = context.listeners.base?.();
  const same = base && [context.manifest.pin, base].find(({ id }) => id === pin.id);
  if (same || pin.top === WHOLE_ARCHIVE) return { ...pin, top: (same ?? pin).top };
  const top = await topOf(context, pin, commit);
  if (top === undefined) return { ...pin, top };
  const strays = (await pathsOf(context, commit)).filter((path) => !isWithin(path, top));
  context.listeners.warn?.(
    "stray-files",
    `the archive's top folder is ${toText(top)}, so the tree lacks ${listPaths(strays)}`,
    {
      file: context.manifest.file,
      hint: `to vendor the whole archive, write: top: ${WHOLE_ARCHIVE}`,
    },
  );
  return { ...pin, top: toText(top) };
}

/** For the manifest's pin, whose `top` a person or a bot may not have thought of. */
export async function checkTop(context: SourceContext, pin: Pin, commit: string): Promise<void> {
  const { manifest, listeners } = context;
  const base = listeners.base?.();
  const place = { file: manifest.file, line: manifest.lineOf("upstream", "top") };
  if (topFolder(pin) && wasStripped(context.cache, commit)) {
    const message = `\`top\` is for an archive with stray files, and ${pinName(pin)} has none`;
    throw new PatchqError("manifest-invalid", message, { ...place, hint: "remove `top`" });
  }
  if (!base || pin.top !== undefined || pin.id !== manifest.pin.id) return;
  const isNew = base.id !== pin.id;
  const top = isNew ? await topOf(context, pin, commit) : await topByName(context, pin, commit);
  if (top === undefined || (!isNew && isWithin(fromText(pin.subdir ?? ""), top))) return;
  const message = `the archive has files beside ${toText(top)}, so that folder is not stripped`;
  const hint = `under \`upstream\`, write \`top: ${yamlScalar(toText(top))}\` to strip it, or \`top: ${WHOLE_ARCHIVE}\` to keep it`;
  if (isNew) throw new PatchqError("manifest-invalid", message, { ...place, hint });
  // The patches were written on this tree, so it stays as it is.
  listeners.warn?.("stray-files", message, { ...place, hint });
}

/** The folder that has most of the base's paths, if that is more than the archive's root has. A tie goes by the name. */
async function topOf(context: SourceContext, pin: Pin, commit: string): Promise<Bytes | undefined> {
  const isStripped = wasStripped(context.cache, commit);
  if (isStripped) return undefined;
  const named = await topByName(context, pin, commit);
  const base = context.listeners.base?.();
  if (!base || base.id === pin.id || (isStripped === undefined && named === undefined)) return named;
  const old = await baseContent(context, base);
  const paths = await pathsOf(context, commit);
  const shared = new Map<Bytes, number>();
  for (const path of paths) {
    const [folder] = foldersAbove(path);
    if (folder && (!old.isFlat || folder === named) && old.paths.has(path.slice(folder.length + 1)))
      shared.set(folder, (shared.get(folder) ?? 0) + 1);
  }
  const [best, most = 0] = [...shared].sort(([, a], [, b]) => b - a)[0] ?? [];
  const atRoot = paths.filter((path) => old.paths.has(path)).length;
  return most === atRoot ? named : most > atRoot ? best : undefined;
}

async function baseContent(context: SourceContext, base: Pin): Promise<{ paths: Set<Bytes>; isFlat: boolean }> {
  const { commit } = await context.revision(base);
  const top = topFolder(base) || (base.kind === "git" ? undefined : await topByName(context, base, commit.id));
  const all = await pathsOf(context, commit.id);
  const paths = top ? all.filter((path) => isWithin(path, top)).map((path) => path.slice(top.length + 1)) : all;
  return { paths: new Set(paths), isFlat: !top && wasStripped(context.cache, commit.id) === false };
}

/** The only folder, hidden ones apart, if it is named like a release and has no fewer files than lie beside it. */
async function topByName(context: SourceContext, pin: Pin, commit: string): Promise<Bytes | undefined> {
  if (wasStripped(context.cache, commit)) return undefined;
  const paths = await pathsOf(context, commit);
  const [folder, ...others] = new Set(
    paths.flatMap((path) => (path.startsWith(".") ? [] : (foldersAbove(path)[0] ?? []))),
  );
  if (folder === undefined || others.length > 0) return undefined;
  const [name, file] = [toText(folder), pinName(pin) ?? ""];
  const isRelease =
    VERSIONED.test(name) ||
    (pin.version ? name.endsWith(`-${pin.version}`) : /\d/.test(name) && file.startsWith(`${name}.`)) ||
    (pin.kind === "package" && name === "package");
  const inside = paths.filter((path) => isWithin(path, folder)).length;
  return isRelease && inside < paths.length && inside * 2 >= paths.length ? folder : undefined;
}

async function pathsOf({ cache }: SourceContext, commit: string): Promise<Bytes[]> {
  return [...(await (await treeOf(cache.reader, commit)).files()).keys()];
}
