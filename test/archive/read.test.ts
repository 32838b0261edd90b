import { execFileSync } from "node:child_process";
import { linkSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { type Header, pack } from "tar-stream";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readArchive } from "../../src/archive/read.js";
import { fromBuffer, fromText } from "../../src/base/bytes.js";
import { numbered, Repo, scratch } from "../support/git.js";
import { lacks } from "../support/programs.js";

const LONG = `top/${"long-ü-".repeat(20)}.txt`;
const FILES = {
  "top/a.txt": ["100644", numbered(9000)],
  "top/bin/run": ["100755", "\0\xff\r\n"],
  "top/empty": ["100644", ""],
  "top/link": ["120000", "../elsewhere"],
  [LONG]: ["100644", "long\n"],
} satisfies Record<string, [string, string]>;
const EXPECTED = Object.fromEntries(Object.entries(FILES).map(([path, file]) => [fromText(path), file]));

const repo = new Repo();
const commit = repo.commit(FILES);
const archive = (format: string) => Buffer.from(repo.git("archive", `--format=${format}`, commit), "latin1");
const through = (tool: string, input: Buffer) => execFileSync(tool, ["-c"], { input });
const TAR = archive("tar");

async function read(data: Buffer) {
  const file = join(scratch(), "archive");
  writeFileSync(file, data);
  const files: Record<string, string[]> = {};
  await readArchive(file, "lib.tar", async (entry) => {
    if ("hardLinkTo" in entry) {
      files[entry.path] = ["link", entry.hardLinkTo];
    } else {
      const content = Buffer.isBuffer(entry.content) ? entry.content : await buffer(entry.content);
      expect(content.length).toBe(entry.size);
      files[entry.path] = [entry.mode, fromBuffer(content)];
    }
  });
  return files;
}

function tarOf(...headers: (Partial<Header> & { name: string })[]) {
  const tar = pack();
  for (const header of headers) tar.entry(header, header.type ? "" : "data");
  tar.finalize();
  return buffer(tar as AsyncIterable<Buffer>);
}

describe.each([
  ["tar", () => TAR],
  ["zip", () => archive("zip")],
  ...["gzip", "xz", "bzip2", "zstd"]
    .filter((tool) => !lacks(tool))
    .map((tool) => [tool, () => through(tool, TAR)] as const),
])("%s", (_, make) => {
  test("gives back every file, mode and name", async () => {
    expect(await read(make())).toEqual(EXPECTED);
  });

  test("cut anywhere, is refused or still whole", async () => {
    const data = make();
    const cuts = fc.oneof(
      fc.nat(data.length - 1),
      fc.integer({ min: 1, max: data.length >> 9 }).map((block) => block * 512),
    );
    await fc.assert(
      fc.asyncProperty(cuts, async (cut) => {
        const result = await read(data.subarray(0, cut)).catch((error) => error.code);
        expect([EXPECTED, "archive-invalid"]).toContainEqual(result);
      }),
      { numRuns: 25 },
    );
  });

  test("with a byte changed, fails in no other way than as invalid", async () => {
    const data = make();
    await fc.assert(
      fc.asyncProperty(fc.nat(data.length - 1), fc.nat(255), async (at, byte) => {
        await read(Buffer.from(data).fill(byte, at, at + 1)).catch((error) => {
          expect(error.code).toBe("archive-invalid");
        });
      }),
      { numRuns: 25 },
    );
  });

  test("can be left early and read again", async () => {
    const file = join(scratch(), "archive");
    writeFileSync(file, make());
    await expect(readArchive(file, "lib", () => Promise.reject(new Error("stop")))).rejects.toThrow("stop");
    expect(await read(readFileSync(file))).toEqual(EXPECTED);
  });
});

test("reads a volume label, and the folders of an incremental archive", async () => {
  const cwd = scratch();
  mkdirSync(join(cwd, "top"));
  writeFileSync(join(cwd, "top/a"), "one");
  for (const flag of ["--label=Release 1", "--incremental"])
    for (const format of ["gnu", "pax"])
      expect(await read(execFileSync("tar", ["-cf", "-", flag, `--format=${format}`, "top"], { cwd }))).toEqual({
        "top/a": ["100644", "one"],
      });
});

test.each(["v7", "ustar", "oldgnu", "gnu", "pax"])("reads tar's %s format", async (format) => {
  const cwd = scratch();
  // GNU tar cuts a long name after 100 bytes, which here is at a slash.
  const folder = format === "v7" ? "d" : `${"d".repeat(97)}/${"e\n".repeat(20)}`;
  const target = "t".repeat(["v7", "ustar"].includes(format) ? 99 : 300);
  mkdirSync(join(cwd, folder, "empty"), { recursive: true });
  // The name is not UTF-8, which macOS refuses.
  const name = `${folder}/${process.platform === "linux" ? "\xe4" : "a"}`;
  writeFileSync(Buffer.from(`${cwd}/${name}`, "latin1"), "one", { mode: 0o755 });
  symlinkSync(target, join(cwd, "link"));
  expect(await read(execFileSync("tar", ["-cf", "-", `--format=${format}`, "."], { cwd }))).toEqual({
    [name]: ["100755", "one"],
    link: ["120000", target],
  });
});

/** A tar file with some fields of its first header replaced, and the checksum set right. */
function withFields(tar: Buffer, fields: Record<number, string>) {
  const copy = Buffer.from(tar);
  for (const [at, value] of Object.entries({ ...fields, 148: " ".repeat(8) })) copy.write(value, Number(at), "latin1");
  const sum = copy.subarray(0, 512).reduce((a, b) => a + b);
  copy.write(`${sum.toString(8).padStart(6, "0")}\0`, 148);
  return copy;
}

test("reads the headers of other packers", async () => {
  const [file, empty] = [await tarOf({ name: "a" }), await tarOf({ name: "d", type: "file" }, { name: "d/a" })];
  const data = ["100644", "data"];
  expect(await read(withFields(file, { 124: `\x80${"\0".repeat(10)}\x04` }))).toEqual({ a: data });
  expect(await read(withFields(file, { 124: "          4 " }))).toEqual({ a: data });
  expect(await read(withFields(file, { 100: "\x00000755\0", 124: "\x000000000004\0" }))).toEqual({
    a: ["100755", "data"],
  });
  const blank = withFields(await tarOf({ name: "b", type: "symlink", linkname: "a" }), { 124: "\0".repeat(12) });
  expect(await read(blank)).toEqual({ b: ["120000", "a"] });
  const eightDigits = withFields(file, {});
  eightDigits.write(`00${eightDigits.toString("latin1", 148, 154)}`, 148);
  expect(await read(eightDigits)).toEqual({ a: data });
  expect(await read(withFields(empty, { 0: "d/", 156: "\0" }))).toEqual({ "d/a": data });
  expect(await read(withFields(empty, { 124: "00000010000", 156: "5" }))).toEqual({ "d/a": data });
  const link = withFields(await tarOf({ name: "b", type: "link", linkname: "a" }, { name: "c" }), {
    124: "00000001777",
  });
  expect(await read(Buffer.concat([file.subarray(0, 1024), link]))).toEqual({ a: data, b: ["link", "a"], c: data });
});

test("refuses a header that cannot be read, rather than guess", async () => {
  const [file, long] = [await tarOf({ name: "a" }), await tarOf({ name: LONG })];
  const damaged = [
    withFields(file, { 124: "x0000000000" }),
    withFields(long, { 512: "9" }),
    Buffer.from(file).fill("b", 0, 1),
  ];
  for (const rest of damaged)
    await expect(read(Buffer.concat([file.subarray(0, 1024), rest]))).rejects.toThrow(/is damaged.* header/);
});

test("reads members that lie across the chunks of a decoder, and a large one in a zip file", async () => {
  const sizes = [(1 << 19) - 1024, 0, 1, 1 << 19, 511, (3 << 19) + 1, 512];
  const files = Object.fromEntries(sizes.map((size, n) => [`${n}`, ["100644", `${n}\n`.repeat(size).slice(0, size)]]));
  const id = repo.commit(files as typeof FILES, "sizes", "sizes");
  for (const format of ["tar", "tgz", "zip"])
    expect(await read(Buffer.from(repo.git("archive", `--format=${format}`, id), "latin1"))).toEqual(files);
});

test("stops at the end mark, whatever follows it", async () => {
  for (const rest of [Buffer.from("signed"), Buffer.alloc(3 << 20, "junk"), await tarOf({ name: "more" })]) {
    const data = Buffer.concat([TAR, rest]);
    for (const form of [data, gzipSync(data)]) expect(await read(form)).toEqual(EXPECTED);
  }
});

test("verifies a checksum that comes long after the end mark", async () => {
  const data = gzipSync(Buffer.concat([TAR, Buffer.alloc(5 << 20)]));
  data[data.length - 6] ^= 1;
  await expect(read(data)).rejects.toMatchObject({ code: "archive-invalid" });
});

test("needs no end mark where the compression shows that nothing is missing", async () => {
  const unmarked = (await tarOf({ name: "a" })).subarray(0, 1024);
  expect(await read(gzipSync(unmarked))).toEqual({ a: ["100644", "data"] });
  await expect(read(unmarked)).rejects.toThrow(/end-of-archive mark is missing/);
});

test("reads tar's own output: ./ names and hard links, without .git", async () => {
  const folder = scratch();
  mkdirSync(join(folder, ".git"));
  writeFileSync(join(folder, ".git/config"), "x".repeat(100_000));
  writeFileSync(join(folder, "ä"), "one");
  linkSync(join(folder, "ä"), join(folder, "b"));
  symlinkSync("ä", join(folder, "c"));
  const name = fromText("ä");
  expect(await read(execFileSync("tar", ["-cf", "-", "./.git", "./ä", "./b", "./c"], { cwd: folder }))).toEqual({
    [name]: ["100644", "one"],
    b: ["link", name],
    c: ["120000", name],
  });
});

test.each<[string, Parameters<typeof tarOf>]>([
  ["not a path inside", [{ name: "top/../../x" }]],
  ["not a path inside", [{ name: "/x" }]],
  ["not a path inside", [{ name: "top\\..\\x" }]],
  ["passes through a", [{ name: "a", type: "symlink", linkname: ".." }, { name: "a/b/c" }]],
  ["both a folder", [{ name: "a/b/c" }, { name: "a", type: "symlink", linkname: ".." }]],
  ["both a folder", [{ name: "a" }, { name: "a", type: "directory" }]],
  ["no earlier file", [{ name: "a", type: "link", linkname: "../b" }]],
  ["not a plain file", [{ name: "a", type: "character-device" }]],
])("refuses an entry: %s", async (reason, headers) => {
  await expect(read(await tarOf(...headers))).rejects.toMatchObject({
    code: "archive-invalid",
    message: expect.stringContaining(reason),
  });
});

test.each(["", "<html>Sign in</html>", "<p>Not found</p>".repeat(100)])("says what is no archive", async (text) => {
  await expect(read(Buffer.from(text))).rejects.toThrow(/^lib\.tar: it is not a whole zip or tar/);
});

test("refuses a stated size past the limit before reading it", async () => {
  const tar = await tarOf({ name: "big", pax: { size: String(2 ** 35) } });
  await expect(read(tar)).rejects.toMatchObject({ code: "too-large" });
});

test("refuses a tar file that was cut after a long name", async () => {
  const tar = await tarOf({ name: "first" }, { name: LONG });
  await expect(read(tar.subarray(0, 4 * 512))).rejects.toThrow(/end-of-archive mark is missing/);
});

test.skipIf(lacks("xz")).each([
  ["SHA-256", "--check=sha256"],
  ["BCJ", "--x86 --lzma2"],
  ["dictionary", "--lzma2=dict=96MiB,mf=hc3"],
])("leaves to the xz program what only that can read: %s", async (cause, options) => {
  const archive = execFileSync("xz", ["-c", ...options.split(" ")], { input: TAR });
  expect(await read(archive)).toEqual(await read(TAR));
  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(read(archive)).rejects.toMatchObject({
    code: "archive-invalid",
    message: expect.stringMatching(`^lib.tar: .* is xz with .*${cause}`),
  });
});

test("refuses endless padding", async () => {
  const zeros = gzipSync(Buffer.alloc(1 << 20));
  await expect(read(Buffer.concat(Array(200).fill(zeros)))).rejects.toMatchObject({ code: "too-large" });
});
