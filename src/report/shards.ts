// Spreads trees over the jobs of a CI matrix, and puts their reports together again.

import { PatchqError } from "../base/error.js";
import { hashOf } from "../base/hash.js";
import { type Report, reportSchema } from "./schema.js";

export type Shard = NonNullable<Report["shard"]>;

export function shardOf({ shard: typed }: { shard?: string }): Shard | undefined {
  if (typed === undefined) return undefined;
  const [index = 0, count = 0] = /^(\d{1,6})\/(\d{1,6})$/.exec(typed)?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new PatchqError("usage", `--shard takes I/N with I from 1 to N, such as 2/8, and not ${typed}`);
}

/** It goes by the name alone, so a tree stays in its shard, and its cache with it, when others come and go. */
export function isInShard(name: string, { index, count }: Shard): boolean {
  return Number.parseInt(hashOf(name).slice(0, 8), 16) % count === index - 1;
}

/** One report with the trees of all. A missing shard is an error, since its trees would otherwise seem to have passed. */
export function mergeReports(command: string, documents: readonly { file: string; value: unknown }[]): Report {
  const reports = documents.map(({ file, value }) => {
    const { data } = reportSchema.safeParse(value);
    if (data?.command === command) return data;
    throw new PatchqError("usage", `this is no report of ${command}`, {
      file,
      hint: `make one with: patchq ${command} --json`,
    });
  });
  const trees = reports.flatMap((report) => report.trees).sort((a, b) => (a.name < b.name ? -1 : 1));
  const twice = trees.find(({ name }, index) => name === trees[index + 1]?.name);
  const shards = new Set(reports.map(({ shard }) => shard && `${shard.index}/${shard.count}`));
  const count = reports.find(({ shard }) => shard)?.shard?.count ?? 0;
  const missing = Array.from({ length: count }, (_, index) => `${index + 1}/${count}`).filter(
    (one) => !shards.has(one),
  );
  const fault = twice
    ? `${twice.name} is in two of the reports`
    : missing.length > 0 && `there is no report for the shard ${missing.slice(0, 10).join(", ")}`;
  const error =
    reports.find((report) => report.error)?.error ?? (fault ? { code: "usage", message: fault } : undefined);
  return { version: 1, command, trees, error };
}
