import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, vi } from "vitest";

// Seals each test file off from the machine: its own temporary folder, git configuration and cache.
const environment = { ...process.env };
const home = realpathSync(mkdtempSync(join(tmpdir(), "patchq-test-")));
for (const name of Object.keys(process.env)) {
  if (/^(GIT_|PIP_|npm_config_|PATCHQ_(?!SEED|LONG|GIT3)|(VISUAL|EDITOR|NO_COLOR|FORCE_COLOR|CI)$)|_proxy$/i.test(name))
    delete process.env[name];
}
const GIT_3_DEFAULTS = "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n";
// A new git runs its maintenance in the background after a commit, where it would race with the test.
writeFileSync(
  join(home, "gitconfig"),
  `[maintenance]\nauto = false\n[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[safe]\ndirectory = *
[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n[protocol "file"]\nallow = always\n${process.env.PATCHQ_GIT3 ? GIT_3_DEFAULTS : ""}`,
);
Object.assign(process.env, {
  TMPDIR: home,
  // Windows reads this one.
  TEMP: home,
  GIT_CONFIG_GLOBAL: join(home, "gitconfig"),
  NETRC: join(home, "netrc"),
  GIT_CONFIG_NOSYSTEM: "1",
  PATCHQ_CACHE: join(home, "cache"),
  npm_config_userconfig: join(home, "npmrc"),
  npm_config_globalconfig: join(home, "global-npmrc"),
  PIP_CONFIG_FILE: devNull,
  // That leaves the public registries. This port cannot exist, so a request over HTTPS fails before it opens a socket.
  HTTPS_PROXY: "http://127.0.0.1:99999",
});
fc.configureGlobal({ seed: Number(process.env.PATCHQ_SEED ?? 1) });
// The next file runs in this process too.
afterAll(() => {
  vi.useRealTimers().restoreAllMocks().unstubAllGlobals().unstubAllEnvs();
  for (const name of Object.keys(process.env)) if (!(name in environment)) delete process.env[name];
  Object.assign(process.env, environment);
  rmSync(home, { recursive: true, force: true });
});
