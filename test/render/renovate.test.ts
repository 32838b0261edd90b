import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const rule = JSON.parse(readFileSync("docs/recipes/renovate.json", "utf8")).customManagers[0];

/** As Renovate's recursive strategy: the second pattern is looked for in the first one's match. */
function extract(manifest: string) {
  const block = new RegExp(rule.matchStrings[0]).exec(manifest);
  const ref = new RegExp(rule.matchStrings[1]).exec(block?.[0] ?? "");
  return ref && { ...block?.groups, ...ref.groups, replaced: ref[0].trim() };
}

const parts = (tag: string) => new RegExp(rule.versioningTemplate.replace(/^regex:/, "")).exec(tag)?.groups ?? {};

test("manifests with either ending are read", () => {
  const pattern = new RegExp(rule.managerFilePatterns[0].slice(1, -1));
  const files = ["manifests/a.yaml", "manifests/a.yml", "manifests/a/b.yml", "manifests/a.json"];
  expect(files.filter((file) => pattern.test(file))).toEqual(files.slice(0, 2));
});

test.each(["\n", "\r\n"])("upstream's repo and ref are found in any order, and nothing under `from` (%j)", (end) => {
  const borrowed = "patches:\n  - file: a\n    from:\n      repo: https://example.com/b\n      ref: v9\n";
  const [repo, ref] = ['  repo: "https://example.com/v1.2"\n\n  # why\n  commit: abc\n', "  ref: v1.2 # tag\n"];
  const manifest = (keys: string) => `upstream: # lib\n${keys}${borrowed}`.replaceAll("\n", end);
  const found = { depName: "https://example.com/v1.2", currentValue: "v1.2", replaced: "ref: v1.2" };
  expect([extract(manifest(repo + ref)), extract(manifest(ref + repo))]).toEqual([found, found]);
  expect([extract(manifest(repo)), extract(manifest(ref))]).toEqual([null, null]);
});

test.each([
  ["llvmorg-17.0.6", "llvmorg-", "17.0.6"],
  ["v1.3", "v", "1.3"],
  ["1.2.3.4", "", "1.2.3.4"],
  ["curl-8_5_0", "curl-", "8.5.0"],
  ["pcre2-10.42", "pcre2-", "10.42"],
  ["release-2.1.12-stable", "release-", "2.1.12"],
  ["V_9_8_P1", "V_", "9.8.1"],
])("%s is a release", (tag, prefix, numbers) => {
  const { compatibility, major, minor, patch, build, prerelease } = parts(tag);
  expect([compatibility, [major, minor, patch, build].filter(Boolean).join("."), prerelease]).toEqual([
    prefix,
    numbers,
    undefined,
  ]);
});

test.each(["llvmorg-18.1.0-rc1", "llvmorg-19-init", "v2.0rc1", "2.0.0b2", "v2.0-pre1", "3.1-20250330"])(
  "%s is none",
  (tag) => {
    expect(parts(tag).prerelease).toBeTruthy();
  },
);
