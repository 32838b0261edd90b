import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { mapWithProgress, withProgress } from "../../src/base/progress.js";
import { ProgressLine } from "../../src/cli/progress-line.js";
import { lendingTerminal } from "../../src/system/terminal.js";

beforeEach(() => void vi.useFakeTimers().stubEnv("TERM", "xterm"));
afterEach(() => void vi.useRealTimers().unstubAllEnvs());

/** What a command writes, with each drawing of the line in angle brackets. */
async function written(work: (line: ProgressLine, out: { write(text: string): unknown }) => unknown, isTTY = true) {
  const chunks: string[] = [];
  const write = (chunk: unknown) => chunks.push(`${chunk}`.replace("\r", "<").replace("\x1b[K", ">"));
  const stream = { isTTY, columns: 39, write };
  const line = new ProgressLine(stream);
  await line.during(async () => work(line, line.around(stream)));
  return chunks;
}

test("an activity is drawn late and wiped at the end, and elsewhere than on a terminal only a wait is told", async () => {
  const work = ({ report }: ProgressLine) => {
    report("Quick");
    report();
    report("Fetching a long address", 0.5);
    vi.advanceTimersByTime(400);
    report("Waiting", undefined, "waiting");
    report();
  };
  expect(await written(work)).toEqual(["<[##########..........]  50% Fetching>", "<Waiting>", "<Working>", "<>"]);
  expect(await written(work, false)).toEqual(["Waiting\n"]);
});

test("work that reports nothing is shown too, and output wipes the line first", async () => {
  expect(await written(() => vi.advanceTimersByTime(200))).toEqual([]);
  const chunks = await written((_, out) => {
    vi.advanceTimersByTime(2000);
    out.write("done\n");
    vi.advanceTimersByTime(200);
  });
  expect(chunks).toEqual(["<Working>", "<Working (1 s)>", "<Working (2 s)>", "<>", "done\n"]);
});

test("nothing is drawn while another program has the terminal", async () => {
  const chunks = await written(async ({ report }) => {
    vi.advanceTimersByTime(1000);
    await lendingTerminal(async () => {
      report("Rebasing", 0.5);
      vi.advanceTimersByTime(5000);
      report();
    });
  });
  expect(chunks).toEqual(["<Working>", "<Working (1 s)>", "<>"]);
});

test("a slow loop reports how far it is, and a quick one says nothing", async () => {
  const progress = vi.fn();
  expect([...withProgress(progress, "Quick", [1, 2, 3])]).toEqual([1, 2, 3]);
  expect(await mapWithProgress(progress, "Quick", [1, 2], async (n) => 2 * n)).toEqual([2, 4]);
  for (const _ of withProgress(progress, "Slow", [1, 2, 3, 4])) vi.advanceTimersByTime(60);
  expect(progress.mock.calls).toEqual([["Slow", 0.5], []]);
});
