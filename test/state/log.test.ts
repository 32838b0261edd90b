import { expect, test } from "vitest";
import { Project } from "../../src/manifest/project.js";
import { LOG_FORMAT } from "../../src/state/formats.js";
import { logFile, readLogEntry } from "../../src/state/log.js";
import { encodeRecord } from "../../src/state/record.js";
import { writeAtomic } from "../../src/system/files.js";
import { scratch } from "../support/git.js";

const merged = { current: "bbb", incoming: "aaa", choices: " --prefer current" };

test.each([
  ["its field, whatever the summary says", { summary: "other words", merged }, merged],
  ["the summary, if release 0.1.0 wrote it", { summary: "merge aaa into bbb --prefer current" }, merged],
  ["nowhere, if it is no merge", { summary: "new merge aaa into bbb" }, undefined],
])("a log entry takes the commits of a merge from %s", (_, fields, expected) => {
  const project = new Project(scratch());
  const entry = { tree: "lib", time: "", files: [], origin: {}, ...fields };
  writeAtomic(project.path(logFile(1)), encodeRecord(LOG_FORMAT, entry));
  expect(readLogEntry(project, 1)?.merged).toEqual(expected);
});
