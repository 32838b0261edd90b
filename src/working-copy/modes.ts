import type { TreeMode } from "../manifest/manifest.js";
import type { Project } from "../manifest/project.js";
import { GitCheckout } from "./checkout.js";
import type { TreeSettings } from "./model.js";
import { PlainFiles } from "./plain-files.js";
import { Submodule } from "./submodule.js";
import type { WorkingCopy } from "./working-copy.js";

const MODES: Record<TreeMode, new (project: Project, settings: TreeSettings) => WorkingCopy> = {
  checkout: GitCheckout,
  files: PlainFiles,
  submodule: Submodule,
};

export function workingCopyOf(project: Project, settings: TreeSettings): WorkingCopy {
  return new MODES[settings.mode](project, settings);
}
