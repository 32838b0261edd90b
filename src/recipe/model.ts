import type { Bytes } from "../base/bytes.js";
import type { Place, Value } from "./value.js";

/** One build's way to name a source and its patches. To add one, write it in formats/ and list it in `FORMATS`. */
export interface Format {
  name: string;
  /** The packages that a file is the recipe of. Only a file that holds several, such as package.json, may be read for this. */
  namesIn(path: string, files: RecipeFiles): string[];
  /** For a file name that other tools use too: whether this file is the format's. */
  isOwn?(path: string, files: RecipeFiles): boolean;
  /** Evaluates nothing and runs nothing. Throws `unread` for what it cannot know. */
  read(at: RecipeAt, files: RecipeFiles): Reading;
  /** Where the fuzz depends on the release of the build that the project holds. */
  fuzzIn?(files: RecipeFiles): number;
  /** What the build takes as a version, where it is stricter than patchq. */
  versions?: RegExp;
}

/** The files of a project, by their paths from its root. */
export interface RecipeFiles {
  read(path: string): Bytes | undefined;
  /** The names of the files directly in a folder. */
  list(folder: string): string[];
}

export interface RecipeAt {
  format: Format;
  file: string;
  package: string;
  /** The project's other files of this format for the same package, such as a .bbappend in another layer. */
  namesakes?: readonly string[];
}

export type Recipe = RecipeAt & Reading;

export interface Reading {
  origin: Origin;
  /** The package's version, which the origin usually holds. */
  version?: Value;
  /** The day of the pinned commit. */
  date?: Value;
  /** Other text that spells out the version or the commit, and changes with it. */
  mentions?: readonly (Value | undefined)[];
  /** The files that have the version in their path. */
  versionedFiles?: readonly string[];
  /** The folders of those files whose own names do not follow the version. */
  versionedFolders?: readonly string[];
  /** Text that says what kind of version it is. */
  scheme?: { place: Place; of(version: string): Bytes };
  /** The addresses of other downloads that have checksums. They must not change with the version. */
  others?: readonly Value[];
  counter?: Counter;
  /** The folder that holds every patch, and the one in it that new patches go to. */
  folder: string;
  home?: string;
  /** In the order that the build applies them. */
  patches: readonly RecipePatch[];
  /** With none, the build applies a folder's files in the order of their names. */
  listings: readonly Listing[];
  sums: readonly Sum[];
  /** Checksums of upstream's licence files, which the build compares so that a person reads a new licence. */
  licences?(): Licence[];
  /** Generated files that no longer agree with the recipe. */
  outdated?(files: RecipeFiles): Outdated[];
  /** A generated file with a hash of the patches that only the build can make. */
  hashedIn?(files: RecipeFiles): HashRecord | undefined;
  fuzz: number;
  whitespace?: "ignore";
  /** The folder of upstream that the patches are applied in. */
  subdir?: string;
}

/** An archive has an `address`. One that a forge makes also has the keys of a repository. */
export interface Origin {
  address?: Value;
  /** The name under which the build stores the archive. */
  fileName?: Bytes;
  /** The archive's checksum, where a file that patchq does not write has it. */
  checksum?: string;
  repo?: Bytes;
  commit?: Value;
  tag?: Value;
  branch?: Bytes;
  /** The text `branch=NAME`, where the build refuses a commit that is not on that branch. */
  branchOption?: Value;
  submodules?: boolean;
  /** The name of a package on npm. */
  npm?: string;
}

/** Counts the builds of one version. */
export interface Counter {
  value: Value;
  /** What a new version starts with, or else the text that it does without. */
  reset: Bytes | Place;
}

export interface RecipePatch {
  path: string;
  strip?: number;
  when?: readonly string[];
  place?: Place;
}

/** One list that has an item for each patch. A recipe may have several, such as one of names and one of checksums. */
export interface Listing {
  items: readonly Item[];
  /** Between two items on one line. Without it, each item has a line to itself. */
  separator?: Bytes;
  /** Ends a line that the list goes on after. */
  continuation?: Bytes;
  /** The text of an item for a new patch, which is the `nth` new one from 0. */
  spell(patch: NextPatch, nth: number): Bytes;
  /** In a list with no patches, the first goes after this, with `opening` before it. */
  anchor?: Place;
  opening?: Bytes;
  /** What is left of a heading that has lost its items; by default nothing. */
  remains?(heading: Bytes): Bytes;
}

export interface Item {
  path: string;
  when?: readonly string[];
  place: Place;
  /** The end of the path, as the item writes it. */
  name?: Value;
  /** What goes when all the items that have it are gone, such as a keyword. */
  heading?: Place;
}

export interface NextPatch {
  path: string;
  /** Its path until now. */
  was?: string;
  data: Bytes;
  strip?: number;
  when?: readonly string[];
}

export interface Sum {
  /** As Node's `createHash` names it. */
  algorithm: string;
  value: Value;
  /** The path of the patch that it is of. Without one, it is the archive's. */
  patch?: string;
  /** The archive's name, where it stands beside the checksum. */
  fileName?: Value;
  /** For an archive that the build packs itself: the command that gives its checksum. */
  madeBy?: string;
}

export interface Outdated {
  file: string;
  line?: number;
  command: string;
  /** What a person does before the command. */
  first?: string;
}

export interface HashRecord extends Outdated {
  /** Where the hash is git's id of a folder. */
  tree?: { folder: string; id: string };
}

export interface Licence {
  /** From the folder that the patches are applied in. */
  path: Bytes;
  algorithm: string;
  value: Value;
  /** The first and the last line that count, from 1. */
  lines?: [first: number, last?: number];
}
