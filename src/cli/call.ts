import fs from "node:fs";
import { resolve } from "node:path";
import { groupBy } from "../base/collections.js";
import { PatchqError, toPatchqError } from "../base/error.js";
import { printable, redact } from "../base/text.js";
import { FORMATS, type Format } from "../render/names.js";
import { inert, type Paint, painter } from "../render/terminal.js";
import { renderProblem, renderText } from "../render/text.js";
import { exitCodeOf } from "../report/exit.js";
import { jsonDocument, renderJson } from "../report/json.js";
import type { Problem, Report } from "../report/schema.js";
import type { Options } from "../session/options.js";
import { type WatchedTerminal, wantsColor } from "./terminal.js";

/** For `operands`: no upper limit. */
export const MANY = Number.POSITIVE_INFINITY;

/** Without `-v`, a report is cut to the terminal's height, within these bounds. */
const SCREEN_LINES = { least: 24, most: 45 };
const WARNINGS_OF_A_KIND = 3;

/** The global flags, and those that decide how any command prints. */
interface CommonFlags {
  C?: string;
  json?: boolean;
  offline?: boolean;
  recipes?: boolean;
  variant?: string[];
  resolver?: string;
  resolverTimeout?: string;
  color?: "auto" | "always" | "never" | false;
  verbose?: boolean;
  format?: string;
  output?: unknown;
  tui?: boolean;
}

/** One run of one command: its operands and flags, and the methods that print its result. */
export class Call<Own = unknown> {
  readonly options: Options & { cwd: string; resolverTimeout: number | undefined };
  readonly isJson: boolean;
  readonly color: boolean;
  readonly paint: Paint;
  /** Whether the first word names a tree. Only a command that takes other words too is told. */
  startsWithTree = false;
  /** The whole command line, for a hint that corrects it. */
  typed: readonly string[] = [];
  private readonly warned = new Set<Problem>();

  constructor(
    readonly command: { name: string; operands: string },
    readonly words: string[],
    readonly flags: Own & CommonFlags,
    readonly terminal: WatchedTerminal,
  ) {
    const cwd = resolve(terminal.cwd, flags.C ?? ".");
    this.options = {
      // As with `cd -P`: the parent of a symlinked folder is the parent of its target.
      cwd: fs.existsSync(cwd) ? fs.realpathSync(cwd) : cwd,
      offline: flags.offline,
      recipes: flags.recipes,
      variant: flags.variant,
      resolver: flags.resolver,
      resolverTimeout: wholeNumber("--resolver-timeout", flags.resolverTimeout, 1),
      progress: terminal.line.report,
      onRecovery: (warning) => this.warn([warning]),
    };
    this.isJson = flags.json === true || flags.format === "json";
    this.color = wantsColor(flags.color, terminal.stdout);
    this.paint = painter(this.color);
  }

  /** Splits off a leading tree name: the first word, if there is one too many or it names a tree and can be meant so. */
  operands(least: number, most = least): { name?: string; rest: string[] } {
    const { words, command } = this;
    const [first = "", ...others] = words;
    // A part of a patch's name finds it, so a tree's name would find one if the patch was forgotten.
    const isSpare = words.length > least || command.operands.startsWith("[NAME] PATCH");
    const isNamed = command.operands.startsWith("[NAME]") && (words.length > most || (isSpare && this.startsWithTree));
    const rest = isNamed ? others : words;
    if (rest.length < least || rest.length > most) {
      const message = `${rest.length < least ? "too few" : "too many"} arguments: patchq ${command.name} ${command.operands}`;
      throw new PatchqError("usage", message.trim(), { hint: `see: patchq ${command.name} --help` });
    }
    return { name: isNamed ? first : undefined, rest };
  }

  /** The files that `--output` asks for. Read before any work, so that a typing error changes nothing. */
  outputs(): { format: Format; file: string }[] {
    const typed: string[] = Array.isArray(this.flags.output) ? this.flags.output : [];
    return typed.map((output) => {
      const [, name, file] = /^(\w+)=(.+)$/s.exec(output) ?? [];
      const format = FORMATS.find((known) => known === name);
      if (!format || !file)
        throw new PatchqError("usage", `--output takes FORMAT=FILE, not ${output}`, {
          hint: `the formats are ${FORMATS.join(", ")}`,
        });
      return { format, file: resolve(this.options.cwd, file) };
    });
  }

  get isInteractive(): boolean {
    const { stdin, stdout } = this.terminal;
    const isPlain = !this.isJson && (this.flags.format ?? "text") === "text";
    return (
      stdin.isTTY === true &&
      stdout.isTTY === true &&
      isPlain &&
      this.flags.tui !== false &&
      process.env.TERM !== "dumb"
    );
  }

  /** Prints a report in every form that was asked for, and returns its exit code. */
  async report(given: Report): Promise<number> {
    const report = await this.withHabits(given);
    const { stdout } = this.terminal;
    this.options.progress?.();
    const format: Format = this.isJson ? "json" : (FORMATS.find((known) => known === this.flags.format) ?? "text");
    const height = Math.max(SCREEN_LINES.least, Math.min(stdout.rows || SCREEN_LINES.most, SCREEN_LINES.most));
    const textOptions = { color: this.color, width: stdout.columns, height, verbose: this.flags.verbose };
    if (format === "text" && !report.error) stdout.write(renderText(report, textOptions));
    const failure = await this.writeOtherFormats(report, format);
    // JSON comes last, so that its one document can report a file that could not be written.
    const whole = { ...report, error: report.error ?? failure };
    if (format === "json") stdout.write(renderJson(whole));
    this.warn(report.trees.flatMap((tree) => tree.warnings));
    for (const error of [...report.trees.map((tree) => tree.error), whole.error])
      if (error) this.problem(error, "error");
    for (const { next } of report.trees) if (next) this.hint(next);
    return exitCodeOf(whole);
  }

  /** Prints a result that is not a report: as JSON, or as the given lines. */
  print(value: unknown, lines: () => string[]): number {
    this.options.progress?.();
    this.terminal.stdout.write(
      this.isJson
        ? jsonDocument(value)
        : lines()
            .map((line) => `${inert(line).trimEnd()}\n`)
            .join(""),
    );
    return 0;
  }

  /** Without `-v`, a long row of warnings of one kind ends with a count. Each that names a saved copy is printed. */
  warn(warnings: readonly Problem[]): void {
    const fresh = [...new Set(warnings)].filter((warning) => !this.warned.has(warning));
    for (const warning of fresh) this.warned.add(warning);
    const long = [...groupBy(fresh, ({ code }) => code)].filter(
      ([code, all]) => !this.flags.verbose && code !== "saved" && all.length > 2 * WARNINGS_OF_A_KIND,
    );
    const hidden = new Set(long.flatMap(([, all]) => all.slice(WARNINGS_OF_A_KIND)));
    for (const warning of fresh) if (!hidden.has(warning)) this.problem(warning, "warning");
    for (const [code, all] of long) {
      const message = `and ${all.length - WARNINGS_OF_A_KIND} more of this kind; -v and --json give all`;
      this.problem({ code, message }, "warning");
    }
  }

  /** Gives each error the hint for a habit from another tool, if the operands look like one. */
  async withHabits<Result extends { error?: Problem; trees: { error?: Problem }[] }>(result: Result): Promise<Result> {
    const failed = [result, ...result.trees].filter(({ error }) => error);
    if (failed.length === 0 || this.words.length === 0) return result;
    const { withOperandHabit } = await import("./habits.js");
    for (const one of failed) one.error &&= withOperandHabit(one.error, this);
    return result;
  }

  hint(text: string): void {
    for (const line of redact(text).split("\n")) this.terminal.stderr.write(`next: ${inert(printable(line))}\n`);
  }

  /** Returns a failure instead of throwing it, because the work is done by now and its warnings must be seen. */
  private async writeOtherFormats(report: Report, format: Format): Promise<Problem | undefined> {
    if (this.outputs().length === 0 && (format === "json" || format === "text")) return undefined;
    try {
      await (await import("./reports.js")).writeReports(report, format, {
        cwd: this.options.cwd,
        stdout: this.terminal.stdout,
        verbose: this.flags.verbose,
        outputs: this.outputs(),
      });
      return undefined;
    } catch (thrown) {
      return problemOf(thrown);
    }
  }

  private problem(problem: Problem, label: "error" | "warning"): void {
    const { stderr } = this.terminal;
    stderr.write(renderProblem(problem, label, { color: wantsColor(this.flags.color, stderr) }));
  }
}

export function wholeNumber(flag: string, typed: string | undefined, least: number): number | undefined {
  if (typed === undefined) return undefined;
  if (!/^\d+$/.test(typed) || Number(typed) < least)
    throw new PatchqError("usage", `${flag} takes a whole number, ${least} or more`);
  return Number(typed);
}

export function problemOf(thrown: unknown): Problem {
  const { code, message, details } = toPatchqError(thrown);
  return { code, message, ...details };
}
