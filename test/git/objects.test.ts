import fs from "node:fs";
import { expect, test } from "vitest";
import { CatFile } from "../../src/git/cat-file.js";
import { IndexAnswers } from "../../src/git/index-answers.js";
import { missingObjects } from "../../src/git/objects.js";
import { revParse } from "../../src/git/repository.js";
import { git } from "../../src/git/run.js";
import { Repo, scratch } from "../support/git.js";

test("a running git sees refs move, and packs come and go", async () => {
  const repo = new Repo();
  expect(await revParse(repo.path, "main")).toBeUndefined();
  const [first, second] = [repo.commit({ f: "1" }), repo.commit({ f: "2" })];
  expect(await revParse(repo.path, "main")).toBe(second);
  repo.git("gc", "-q");
  expect(await missingObjects(repo.path, [first, second])).toEqual([]);
  repo.git("update-ref", "refs/heads/main", first);
  expect(await revParse(repo.path, "main")).toBe(first);
  fs.rmSync(`${repo.path}/objects/pack`, { recursive: true });
  expect(await missingObjects(repo.path, [first, second])).toEqual([first, second]);
});

test("a round that is refused does not fail the next", async () => {
  const repo = new Repo();
  repo.commit({ f: "text", link: ["120000", "nowhere"] });
  const catFile = new CatFile((args, options) => git(args, { ...options, gitDir: repo.path }));
  const take = (_, data) => String(data);
  const rounds = await Promise.allSettled([
    catFile.contents(["main:f"], { admit: () => JSON.parse("refused"), take }),
    catFile.headers(["main:link", "main:f"]),
    catFile.contents(["main:gone", "main:link", "main:f"], { admit: () => undefined, take }),
  ]);
  expect(rounds).toMatchObject([
    { status: "rejected" },
    { value: [undefined, { type: "blob", size: 4 }] },
    { value: [undefined, undefined, "text"] },
  ]);
});

test("an answer about an index is kept until its content changes, even at the same size and time", async () => {
  const file = `${scratch()}/index`;
  const answers = new IndexAnswers(file);
  let asked = 0;
  const askWith = (content) => {
    fs.writeFileSync(file, content);
    fs.utimesSync(file, 1, 1);
    return answers.ask(["ls-files"], async () => `${++asked}`);
  };
  expect([await askWith("a"), await askWith("a"), await askWith("b")]).toEqual(["1", "1", "2"]);
});
