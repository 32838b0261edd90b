import type { Bytes } from "../base/bytes.js";
import { findPatch } from "../manifest/queue.js";
import { reading } from "../session/access.js";
import type { Options } from "../session/options.js";
import { chooseTree, projectOf } from "../session/trees.js";
import type { PatchSummary } from "./list.js";
import { summaryOf } from "./list.js";

export interface ShowOptions extends Options {
  name?: string;
  patch: string;
}

export interface ShownPatch extends PatchSummary {
  tree: string;
  source: Bytes;
}

/** One patch, with its bytes. */
export function show(options: ShowOptions): Promise<ShownPatch> {
  const project = projectOf(options);
  return reading(project, chooseTree(project, options.name, options), options, async (session) => {
    const queue = await session.queue();
    const found = findPatch(queue, options.patch, session.name);
    return {
      ...summaryOf(found, queue.indexOf(found)),
      tree: session.name,
      source: found.patch.unpacked ?? found.patch.source,
    };
  });
}
