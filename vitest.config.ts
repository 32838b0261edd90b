import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    setupFiles: ["test/support/setup.ts"],
    // The default leaves a core idle, which on two cores is half of them.
    maxWorkers: "100%",
    // Loading and compiling src/ again would cost each file seconds. test/support/setup.ts undoes what a file changes.
    isolate: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
