import { required } from "../base/collections.js";

/** A section of a report for the terminal, with the lines of each entry. */
interface Block {
  title: string;
  entries: string[][];
  /** It was asked for, or is short by design. */
  isWhole?: boolean;
  isAside?: boolean;
}

/** A section that is cut short still names this many entries. */
const NAMED = 3;
/** More than this are no help where most are left out anyway. */
const MOST_NAMED = 10;

/**
 * Each block as it is shown in about `height` lines, titles included: whole, cut, or left out. Room goes to `foremost`,
 * then to each block in turn, and to an aside only if nothing else was cut.
 */
export function fitted(blocks: readonly Block[], height: number, foremost?: Block): (Block | undefined)[] {
  const sizeOf = ({ entries }: Block): number => entries.reduce((sum, lines) => sum + lines.length, 2);
  const leastOf = (block: Block): number =>
    block.isWhole ? sizeOf(block) : Math.min(sizeOf(block), 3 + Math.min(NAMED, block.entries.length));
  const main = [...new Set([...(foremost ? [foremost] : []), ...blocks.filter(({ isAside }) => !isAside)])];
  const optional = main.filter(({ isWhole }) => !isWhole);
  let spare = height - main.reduce((sum, block) => sum + leastOf(block), 0);
  while (spare < 0 && optional.length > 2) spare += leastOf(required(optional.pop()));
  const shown = new Map<Block, Block>();
  const show = (block: Block, room: number): void => {
    const one = sizeOf(block) > room ? { ...block, entries: cutShort(block.entries, room - 3) } : block;
    shown.set(block, one);
    spare = room - sizeOf(one);
  };
  for (const block of main)
    if (block.isWhole || optional.includes(block)) show(block, leastOf(block) + Math.max(0, spare));
  if (main.every((block) => shown.get(block) === block))
    for (const block of blocks) if (block.isAside && spare >= leastOf(block)) show(block, spare);
  return blocks.map((block) => shown.get(block));
}

function cutShort(all: readonly string[][], room: number): string[][] {
  // An entry with something to say about it goes before those that are only a name.
  const entries = all.toSorted((a, b) => Number(b.length > 1) - Number(a.length > 1));
  const shown = entries.slice(0, NAMED).map((lines) => lines.slice(0, 1));
  let left = room - shown.length;
  for (const [index, lines] of entries.slice(0, MOST_NAMED).entries()) {
    const cost = lines.length - (shown[index]?.length ?? 0);
    if (cost > left) {
      if (index === 0) shown[0] = lines.slice(0, 1 + left);
      break;
    }
    shown[index] = lines;
    left -= cost;
  }
  const more = entries.length - shown.length;
  return [...shown, [more > 0 ? `  … and ${more} more` : "  …"]];
}
