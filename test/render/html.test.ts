import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, type BrowserContextOptions, chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { render } from "../../src/render/formats.js";
import { findings } from "../../src/report/findings.js";
import type { Report } from "../../src/report/schema.js";
import { drifted, HOSTILE, patch, report, saturated, tree } from "../report/reports.js";
import { scratch } from "../support/git.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "chromium"))
  .find(existsSync);

describe.skipIf(!executablePath)("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath });
  });
  afterAll(() => browser.close());

  async function open(of: Report, options: BrowserContextOptions = {}) {
    const file = join(scratch(), "report.html");
    writeFileSync(file, render(of, "html"));
    const page = await browser.newPage(options);
    const noise: string[] = [];
    page.on("console", (message) => noise.push(message.text()));
    page.on("pageerror", (error) => noise.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || noise.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    return { page, noise };
  }

  const drift = report("drift", drifted());

  test("shows both changes side by side, with the changed words marked", async () => {
    const { page, noise } = await open(drift);
    const sides = page.locator("[data-kind=conflict] figure");
    const [left, right] = [await sides.nth(0).boundingBox(), await sides.nth(1).boundingBox()];
    expect(right?.y).toBe(left?.y);
    expect(right?.x).toBeGreaterThan(left?.x ?? Number.NaN);
    expect(await sides.locator("mark").allTextContents()).toEqual(["64", "128", "64", "32"]);
    expect(await page.locator(".releases td").allTextContents()).toEqual(["merged", "conflict +1", "no", "yes"]);
    expect(noise).toEqual([]);
  });

  test("filters by status, baseline and text", async () => {
    const known = findings(drifted()).flatMap(({ kind, fingerprint }) => (kind === "blocked" ? fingerprint : []));
    const { page } = await open(report("drift", drifted({ known })));
    const shown = () => page.locator(".item:visible").evaluateAll((items) => items.map((item) => item.dataset.kind));
    expect(await shown()).toEqual(["conflict", "proposed", "sweep", "blocked", "upstreamed"]);
    await page.uncheck("[value=upstreamed]");
    await page.uncheck("[name=known]");
    await page.check("[value=clean]");
    expect(await shown()).toEqual(["conflict", "proposed", "clean", "sweep"]);
    await page.fill("[type=search]", "NET.c 1.patch");
    expect(await shown()).toEqual(["proposed"]);
    expect(await page.textContent("output")).toBe("1 of 6 shown");
  });

  test("shows a rewritten patch although its hunks are clean", async () => {
    const patches = [
      patch("1.patch", { action: "rewritten", interdiff: ["++new"] }),
      patch("2.patch", { action: "kept" }),
    ];
    const { page } = await open(report("refresh", tree({ outcome: "done", patches })));
    expect(await page.locator(".patch:visible h2 code").allTextContents()).toEqual(["patches/lib/1.patch"]);
  });

  test("shows everything without its script", async () => {
    const { page } = await open(drift, { javaScriptEnabled: false });
    expect(await page.locator(".item:visible").count()).toBe(6);
    expect(await page.isVisible("#filters")).toBe(false);
  });

  test("follows the colour scheme and fits a phone", async () => {
    const { page } = await open(saturated("long".repeat(90))[0] ?? drift, { viewport: { width: 360, height: 700 } });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    const light = await background();
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background()).not.toBe(light);
  });

  test("shows markup as text, and its policy refuses any other script", async () => {
    const { page, noise } = await open(saturated(HOSTILE.join(" "))[0] ?? drift);
    expect(await page.textContent("h2")).toContain(HOSTILE[0]);
    expect(await page.locator("img, a, main script").count()).toBe(0);
    expect(noise).toEqual([]);
    await page.evaluate("document.body.append(Object.assign(document.createElement('script'), { text: 'ran = 1' }))");
    expect(await page.evaluate("window.ran")).toBeUndefined();
  });
});
