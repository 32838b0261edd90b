import { execaSync } from "execa";
import { fromBuffer, toBuffer } from "../base/bytes.js";
import { PatchqError } from "../base/error.js";
import { LIMITS } from "../base/limits.js";
import type { Pack } from "../patch/packing.js";
import { findProgram } from "../system/programs.js";

/** Node has no encoder for these formats. Whoever keeps a patch in one has its program, as a rule. */
export const packWithProgram: Pack = (packing, text, file) => {
  const program = findProgram(packing);
  const options = { input: toBuffer(text), encoding: "buffer", stripFinalNewline: false, reject: false } as const;
  // Settings such as XZ_OPT can change the format.
  const result = program && execaSync(program, ["-c"], { ...options, extendEnv: false, maxBuffer: LIMITS.patchBytes });
  if (result && !result.failed) return fromBuffer(Buffer.from(result.stdout));
  throw new PatchqError(
    "io",
    `This patch has to be rewritten, and ${packing} ${program ? "failed" : "is not on the PATH"}.`,
    {
      file,
      hint: `install ${packing}, and run the command again; answers to conflicts are kept`,
    },
  );
};
