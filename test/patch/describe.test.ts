import { expect, test } from "vitest";
import { describePatch } from "../../src/patch/describe.js";

test.each(["Upstream-Status: Pending\n\n", "A note.\n\n"])("an author is found below %j", (above) => {
  const found = describePatch(`${above}Description: Mend it\nAuthor: Ann Other <ann@example.com>\n`);
  expect(found.author).toEqual({ name: "Ann Other", email: "ann@example.com" });
});
