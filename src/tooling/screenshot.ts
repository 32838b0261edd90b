// Captures the conflict screen on the example project into docs/screen.svg. Run from the root: tsx src/tooling/screenshot.ts
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { IBufferCell, Terminal } from "@xterm/headless";
import { remove } from "../system/files.js";
import { VirtualTerminal } from "./virtual-terminal.js";

const SIZE = { columns: 124, rows: 24 };
const CELL = { width: 8.4, height: 19 };
const MARGIN = 14;
const [BACKGROUND, FOREGROUND] = ["#14171d", "#dde2ea"];
const PALETTE = [BACKGROUND, "#ff8c85", "#7ddb8f", "#ecc868", "#80b8ff", "#d5a8ff", "#6fd6dc", FOREGROUND];

const project = fs.mkdtempSync(join(tmpdir(), "patchq-screen-"));
try {
  fs.cpSync("manifests/demo.yaml", join(project, "manifests/demo.yaml"));
  fs.cpSync("patches/demo", join(project, "patches/demo"), { recursive: true });
  execFileSync(process.execPath, [...process.execArgv, "src/tooling/demo.ts", project]);
  execFileSync(process.execPath, ["src/tooling/bundle.mjs", join(project, "bin")]);
  const env = { PATCHQ_CACHE: join(project, "cache"), NO_COLOR: "", FORCE_COLOR: "1" };
  const args = [join(project, "bin/patchq.js"), "rebase", "demo", "--to", "v2.0.0", "--extend-sweeps"];
  const terminal = new VirtualTerminal(process.execPath, args, { cwd: project, ...SIZE, env });
  try {
    await terminal.shows("c continue");
    fs.writeFileSync("docs/screen.svg", picture(terminal.emulator));
  } finally {
    terminal.pty.write("q");
    await terminal.exited;
  }
} finally {
  remove(project);
}

interface Stretch {
  column: number;
  text: string;
  look: Look;
}

interface Look {
  color: string;
  isBold: boolean;
  isDim: boolean;
  isInverse: boolean;
}

function picture(terminal: Terminal): string {
  const [width, height] = [SIZE.columns * CELL.width + 2 * MARGIN, SIZE.rows * CELL.height + 2 * MARGIN];
  const rows = Array.from({ length: SIZE.rows }, (_, row) => stretches(terminal, row).map((part) => drawn(part, row)));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${round(width)} ${height}" width="${round(width)}" height="${height}" role="img" font-size="14" font-family="ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace">`,
    "<title>patchq's conflict screen: upstream's change beside the patch's, and the proposed result below</title>",
    `<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>`,
    ...rows.map((row) => row.join("")).filter(Boolean),
    "</svg>\n",
  ].join("\n");
}

/** A row as runs of cells that look alike. Rules are runs of their own. */
function stretches(terminal: Terminal, row: number): Stretch[] {
  const found: Stretch[] = [];
  const kind = (text: string, look: Look): string => JSON.stringify([look, /[─│]/.exec(text)?.[0]]);
  for (let column = 0; column < SIZE.columns; column++) {
    const cell = terminal.buffer.active.getLine(row)?.getCell(column);
    if (!cell) continue;
    const [text, look, last] = [cell.getChars() || " ", lookOf(cell), found.at(-1)];
    if (last && kind(last.text, last.look) === kind(text, look)) last.text += text;
    else found.push({ column, text, look });
  }
  return found;
}

function lookOf(cell: IBufferCell): Look {
  const color = (cell.isFgPalette() && PALETTE[cell.getFgColor()]) || FOREGROUND;
  return { color, isBold: cell.isBold() > 0, isDim: cell.isDim() > 0, isInverse: cell.isInverse() > 0 };
}

/** Every word has its own place and length, so that the columns line up in whichever font the reader has. */
function drawn({ column, text, look }: Stretch, row: number): string {
  const x = (offset: number): number => round(MARGIN + (column + offset) * CELL.width);
  const [y, width] = [MARGIN + row * CELL.height, round(text.length * CELL.width)];
  const box = (left: number, top: number, across: number, down: number, fill: string): string =>
    `<rect x="${left}" y="${top}" width="${across}" height="${down}" fill="${fill}"/>`;
  if (text.startsWith("─")) return box(x(0), y + 9, width, 1, "#566070");
  if (text.startsWith("│")) return box(x(0.5), y, 1, CELL.height, "#566070");
  const style = `fill="${look.isInverse ? BACKGROUND : look.color}"${look.isBold ? ' font-weight="bold"' : ""}${look.isDim ? ' opacity=".62"' : ""}`;
  const words = [...text.matchAll(/\S+( \S+)*/g)].map(({ 0: word, index }) => {
    const escaped = word.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return `<text x="${x(index)}" y="${y + 14}" textLength="${round(word.length * CELL.width)}" ${style}>${escaped}</text>`;
  });
  return (look.isInverse ? box(x(0), y, width, CELL.height, look.color) : "") + words.join("");
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}
