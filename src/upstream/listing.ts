import { unescape as decode } from "node:querystring";
import { downloadPage, type Page, type PageAddress } from "../archive/download.js";
import { addressOf } from "../base/address.js";
import { fromText, toText } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { redact } from "../base/text.js";
import type { Cache } from "../cache/cache.js";

/** What `parse` finds on a page: as it is now or, offline, as last seen. What is stored has no secrets. */
export async function readListing<T>(cache: Cache, address: PageAddress, parse: (page: Page) => T): Promise<T> {
  const shown = redact(address.url);
  const mark = `listing-${hashOf(shown)}`;
  const saved = cache.mark(mark);
  if (cache.network.offline) {
    if (saved) return JSON.parse(toText(saved)) as T;
    throw new PatchqError("offline", `${shown} is not in the cache`, {
      hint: "run the same command once without --offline",
    });
  }
  const page = await downloadPage(address);
  let found: T;
  try {
    found = parse({ ...page, url: redact(page.url) });
  } catch {
    throw new PatchqError("fetch-failed", `${shown} did not answer with a list of versions`, {
      hint: "check the address, and whether the server wants you to sign in",
    });
  }
  const text = fromText(JSON.stringify(found, (_, value) => (typeof value === "string" ? addressOf(value) : value)));
  if (text !== saved) await cache.setMark(mark, text);
  return found;
}

/** The last part of a URL's path. */
export function fileNameOf({ pathname }: URL): string {
  return decode(pathname.split("/").findLast(Boolean) ?? "");
}
