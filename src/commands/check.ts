import { checkTree } from "../check/check.js";
import type { Report } from "../report/schema.js";
import { shardOf } from "../report/shards.js";
import { type ManyOptions, readingEach } from "../session/access.js";

/** The gate for CI: the queue applies at the pin and is not stale, no patch is unlisted or lacks a header, no declared sweep has a site left, and committed files match. */
export async function check(options: ManyOptions = {}): Promise<Report> {
  return {
    version: 1,
    command: "check",
    shard: shardOf(options),
    trees: await readingEach({ ...options, variant: [] }, (session) => checkTree(session)),
  };
}
