import { fileURLToPath } from "node:url";
import type { Cache } from "../cache/cache.js";
import { filledSource, VERSION_PLACEHOLDER } from "../manifest/pin.js";
import { versionFault } from "../manifest/upstream-schema.js";
import { listFolder } from "../system/files.js";
import { fileNameOf, readListing } from "./listing.js";

/** The versions that fit an archive's address, by the names in the folder above its first `{version}`. */
export async function versionsInFolder(cache: Cache, template: string): Promise<string[]> {
  const head = template.slice(0, template.indexOf(VERSION_PLACEHOLDER));
  const folder = head.replace(/[^/\\]*$/, "");
  const [pattern = ""] = template.slice(folder.length).split(/[/\\?]/);
  const { linksOf } = await import("./links.js");
  const names = /^https?:/.test(folder)
    ? await readListing(cache, { url: folder }, (page) => linksOf(page).map(({ url }) => fileNameOf(url)))
    : listFolder(folder.startsWith("file:") ? fileURLToPath(folder) : folder);
  const parts = pattern.split(VERSION_PLACEHOLDER);
  const start = head.length - folder.length;
  return [...new Set(names)].flatMap((name) => {
    const version = name.slice(start, start + (name.length - parts.join("").length) / (parts.length - 1));
    const fits = /^v?\d/.test(version) && !versionFault(version) && filledSource({ source: pattern, version }) === name;
    return fits ? [version] : [];
  });
}
