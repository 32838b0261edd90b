import fc from "fast-check";
import { expect, test } from "vitest";
import { releasesAmong, trackFor } from "../../src/upstream/releases.js";
import { compareVersions, plainVersion, versionKey, versionOfTag } from "../../src/upstream/versions.js";
import { text, World } from "../support/world.js";

test.each([
  "v1.1.0-rc1 v1.1.0 v1.1.0-post2 v1.1.0-post10 v1.1.1 v1.9.0 v1.10 v2",
  "v2.0.0a1 v2.0.0b2 v2.0.0rc1 v2.0.0 v2.0.1-devel v2.0.1",
  "1.0.2 1.0.2a 1.0.2z 1.0.2za 1.1.1 1.1.1w",
  "V_9_7_P1 V_9_8 V_9_8_P1 V_9_8_P2 V_10_0_P1",
  "2023d 2024a 2024b",
  "7.1.1-9 7.1.1-21 7.1.2-0",
  "log4j-2.9.1 log4j-2.10.0",
])("%s are in order", (line) => {
  const order = line.split(" ");
  expect(order.toReversed().sort(compareVersions)).toEqual(order);
});

test("the order is total", () => {
  const tag = fc
    .tuple(
      fc.constantFrom("", "v"),
      fc.array(fc.nat(2), { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "a", "b1", "-rc1", "p1", "-post2", "-final", "-odd", "-3"),
    )
    .map(([prefix, numbers, suffix]) => prefix + numbers.join(".") + suffix);
  fc.assert(
    fc.property(fc.array(tag), (tags) => {
      const sorted = tags.toSorted(compareVersions);
      expect(tags.toReversed().sort(compareVersions)).toEqual(sorted);
      for (const later of sorted) expect(compareVersions(sorted[0], later)).toBeLessThanOrEqual(0);
    }),
  );
});

test("an unknown suffix marks no release, unless the glob spells it out", () => {
  const others = "b2 a1 rc -rc.1 -devel -nightly.20250330 -canary.1 -preview -M1 .M2 -arch -20250330 +k3s1".split(" ");
  const tags = [
    "v1.0",
    "v1.1-stable",
    "nightly-3.0",
    "vulkan-9.0",
    "version",
    ...others.map((suffix) => `v2.0${suffix}`),
  ];
  expect(releasesAmong(tags, "v*")).toEqual(["v1.0", "v1.1-stable"]);
  expect(releasesAmong(tags, "*", ["vulkan*", "*-stable"])).toEqual(["v1.0"]);
  expect(releasesAmong(tags, "v*-arch")).toEqual(["v2.0-arch"]);
  expect(releasesAmong(tags, "v*+k*s*")).toEqual(["v2.0+k3s1"]);
});

test.each([
  ["v1.2.3", "v*"],
  ["v2.0.0b2", "v*"],
  ["1.2", "[0-9]*"],
  ["pcre2-10.42", "pcre2-*"],
  ["OpenSSL_1_1_1w", "OpenSSL_*"],
  ["v3.1.0-cpp", "v*-cpp"],
  ["client/7.16/7.16.1", "client/*/*"],
  ["stable", undefined],
])("the tag %s is tracked as %s", (tag, track) => {
  expect(trackFor(tag)).toBe(track);
});

test.each([
  ["v1.2", "1.2", "v1.3.1", "1.3.1"],
  ["v1.2", "v1.2", "v1.3", "v1.3"],
  ["curl-8_5_0", "8.5.0", "curl-8_6_0", "8.6.0"],
  ["V_9_8_P1", "9.8p1", "V_9_9_P2", "9.9p2"],
  ["OpenSSL_1_1_1", "1.1.1", "OpenSSL_1_1_1w", "1.1.1w"],
  ["boost-1.83.0", "1_83_0", "boost-1.84.0", "1_84_0"],
  ["release-2.1.11-stable", "2.1.11", "release-2.1.12-stable", "2.1.12"],
])("where the tag %s is version %s, %s is %s", (tag, version, next, expected) => {
  expect(versionKey(tag)).toBe(versionKey(version));
  expect(versionOfTag(next, version, tag)).toBe(expected);
});

test("init tracks the releases that are named like its tag, and `skip` leaves some out", async () => {
  const w = new World();
  for (const tag of ["v1.0", "v1.1", "v1.2b1", "v20080101", "tools-5.0"])
    w.upstream.git("tag", tag, w.upstream.commit(text({ 1: tag })));
  await w.ok("init", "lib", `file://${w.upstream.path}`, "--ref", "v1.0");
  w.replace("manifests/lib.yaml", "track: v*\n", "track: v*\n  skip: v2008*\n");
  expect(await w.report(0, "drift")).toMatchObject({ to: { ref: "v1.1" }, behind: { releases: ["v1.1"] } });
  expect((await w.report(0, "rebase")).to?.ref).toBe("v1.1");
});

test("init sets no `track` where there are only pre-releases", async () => {
  const w = new World();
  w.upstream.git("tag", "v1.0-rc1", w.upstream.commit(text()));
  await w.ok("init", "lib", `file://${w.upstream.path}`, "--ref", "v1.0-rc1");
  expect(w.read("manifests/lib.yaml")).not.toContain("track");
  await w.ok("drift");
});

test("a version is spelled as vulnerability databases spell it", () => {
  const tags =
    "curl-8_5_0 V_9_8_P1 OpenSSL_1_1_1w release-2.1.12-stable release-74-2 v2.0-rc1 NSS_3_98_RTM 2025-06-20 e7402b0d1a";
  expect(tags.split(" ").map(plainVersion).join(" ")).toBe(
    "8.5.0 9.8p1 1.1.1w 2.1.12 74.2 2.0-rc1 3.98 2025-06-20 e7402b0d1a",
  );
});
