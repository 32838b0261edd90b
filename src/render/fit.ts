/** A section of a report for the terminal, with the lines of each entry. */
export interface Block {
  title: string;
  entries: string[][];
  /** It was asked for, or is short by design. */
  isWhole?: boolean;
}

/** A section that is cut short still names this many entries. */
const NAMED = 3;

/** The blocks, cut to about `height` lines with their titles. Room that is to spare goes to `foremost`, and then to each in turn. */
export function fitted(blocks: readonly Block[], height: number, foremost?: Block): Block[] {
  const sizeOf = ({ entries }: Block): number => entries.reduce((sum, lines) => sum + lines.length, 2);
  const leastOf = (block: Block): number =>
    block.isWhole ? sizeOf(block) : Math.min(sizeOf(block), 3 + Math.min(NAMED, block.entries.length));
  if (blocks.reduce((sum, block) => sum + sizeOf(block), 0) <= height) return [...blocks];
  let spare = Math.max(0, height - blocks.reduce((sum, block) => sum + leastOf(block), 0));
  const cuts = new Map<Block, Block>();
  for (const block of new Set(foremost ? [foremost, ...blocks] : blocks)) {
    const room = leastOf(block) + spare;
    if (sizeOf(block) > room) cuts.set(block, { ...block, entries: cutShort(block.entries, room - 3) });
    spare = room - sizeOf(cuts.get(block) ?? block);
  }
  return blocks.map((block) => cuts.get(block) ?? block);
}

function cutShort(all: readonly string[][], room: number): string[][] {
  // An entry with something to say about it goes before those that are only a name.
  const entries = all.toSorted((a, b) => Number(b.length > 1) - Number(a.length > 1));
  const shown = entries.slice(0, NAMED).map((lines) => lines.slice(0, 1));
  let left = room - shown.length;
  for (const [index, lines] of entries.entries()) {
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
