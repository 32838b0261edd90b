import type { Bytes } from "../base/bytes.js";
import { type LineList, Lines } from "../base/lines.js";
import { diffLines } from "../patch/diff.js";
import type { Edit } from "../patch/model.js";
import type { Region } from "./model.js";

/** Merges by line. As in git, changes that overlap or touch conflict; a conflict is never trimmed or split. */
export function mergeLines(
  base: LineList,
  upstream: LineList,
  patch: LineList,
  byUpstream: readonly Edit[] = diffLines(base, upstream),
): Region[] {
  const edits = [
    ...byUpstream.map((edit) => ({ ...edit, side: "upstream" as const })),
    ...diffLines(base, patch).map((edit) => ({ ...edit, side: "patch" as const })),
  ].sort((one, other) => one.a.start - other.a.start);
  const texts = { base, upstream };
  const regions: Region[] = [];
  const shift = { upstream: 0, patch: 0 };
  let start = { base: 0, upstream: 0, patch: 0 };

  const close = (kind: Region["kind"], line: number): void => {
    if (kind === "same" && line === start.base) return;
    const end = { base: line, upstream: line + shift.upstream, patch: line + shift.patch };
    const region: Region =
      kind === "same" || kind === "upstream"
        ? new Unpatched(kind, texts, start, end)
        : {
            kind,
            base: base.slice(start.base, end.base),
            upstream: upstream.slice(start.upstream, end.upstream),
            patch: patch.slice(start.patch, end.patch),
            start,
          };
    if (kind === "conflict" && sameLines(region.upstream, region.patch)) region.kind = "both";
    regions.push(region);
    start = end;
  };

  let open: Region["kind"] | undefined;
  let end = 0;
  for (const { a, b, side } of edits) {
    if (open && a.start <= end) {
      open = "conflict";
    } else {
      if (open) close(open, end);
      close("same", a.start);
      open = side;
    }
    end = Math.max(end, a.end);
    shift[side] = b.end - a.end;
  }
  if (open) close(open, end);
  close("same", base.length);
  return regions;
}

/** Lines that the patch leaves alone. They are nearly all of a file, and seldom looked at, so they are cut out on demand. */
class Unpatched implements Region {
  #base?: Bytes[];
  #upstream?: Bytes[];
  readonly #texts: Record<"base" | "upstream", LineList>;
  readonly #end: Region["start"];

  constructor(
    readonly kind: "same" | "upstream",
    texts: Record<"base" | "upstream", LineList>,
    readonly start: Region["start"],
    end: Region["start"],
  ) {
    this.#texts = texts;
    this.#end = end;
  }

  get base(): Bytes[] {
    this.#base ??= this.#texts.base.slice(this.start.base, this.#end.base);
    return this.#base;
  }

  get upstream(): Bytes[] {
    if (this.kind === "same") return this.base;
    this.#upstream ??= this.#texts.upstream.slice(this.start.upstream, this.#end.upstream);
    return this.#upstream;
  }

  get patch(): Bytes[] {
    return this.base;
  }
}

/** Upstream's file with the patch's side of each region that only the patch changed. */
export function mergedText(regions: readonly Region[], upstream: Lines): Bytes {
  const pieces: Bytes[] = [];
  let done = 0;
  for (const region of regions.filter(({ kind }) => kind === "patch")) {
    pieces.push(upstream.text(done, region.start.upstream), region.patch.join(""));
    done = region.start.upstream + region.upstream.length;
  }
  return [...pieces, upstream.text(done)].join("");
}

/** What a region gives the merged file. An open conflict leaves upstream's lines. */
export function regionLines(region: Region): Bytes[] {
  return region.kind === "patch" ? region.patch : region.upstream;
}

/** The merged text, or undefined if anything conflicts. */
export function mergeText(base: Bytes, upstream: Bytes, patch: Bytes): Bytes | undefined {
  if (base === upstream) return patch;
  if (base === patch || upstream === patch) return upstream;
  const lines = new Lines(upstream);
  const regions = mergeLines(new Lines(base), lines, new Lines(patch));
  return regions.some((region) => region.kind === "conflict") ? undefined : mergedText(regions, lines);
}

export function sameLines(a: readonly Bytes[], b: readonly Bytes[]): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}
