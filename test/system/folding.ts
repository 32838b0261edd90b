import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { afterAll } from "vitest";
import { scratch } from "../support/git.js";

/**
 * A folder in which `a` and `A` are one file, or nothing. On macOS and Windows that is any temporary folder. On Linux,
 * root gets an exFAT mount, which also has no executable bit and no symlinks.
 */
export function foldingFolder(): string | undefined {
  const folder = scratch();
  fs.mkdirSync(join(folder, "mount"));
  if (fs.existsSync(join(folder, "MOUNT"))) return folder;
  const [image, mount] = [join(folder, "image"), join(folder, "mount")];
  fs.writeFileSync(image, "");
  fs.truncateSync(image, 256 << 20);
  if (spawnSync("mkfs.exfat", ["-c", "4K", image]).status !== 0) return undefined;
  const loop = spawnSync("losetup", ["--find", "--show", image], { encoding: "utf8" });
  if (loop.status !== 0) return undefined;
  const { status } = spawnSync("mount.exfat-fuse", [loop.stdout.trim(), mount], { stdio: "ignore" });
  // A device that is in use is freed when its mount ends.
  execFileSync("losetup", ["--detach", loop.stdout.trim()]);
  if (status !== 0) return undefined;
  afterAll(() => void execFileSync("umount", ["--lazy", mount]));
  return mount;
}
