interface Binding {
  keys: readonly string[];
  help: string;
  /** Its word in the footer. */
  hint?: string;
}

/** Every key of the screen. The footer and the help page are made from this table. */
export const KEY_GROUPS = {
  Answer: {
    upstream: { keys: ["1"], hint: "upstream", help: "take upstream's side" },
    patch: { keys: ["2"], hint: "patch", help: "take the patch's side" },
    both: { keys: ["b"], hint: "both", help: "take both, upstream first; again to swap the order" },
    lines: { keys: ["s"], hint: "lines", help: "select single lines from either side" },
    merged: { keys: ["H"], hint: "hunks", help: "the hunks that merged without a conflict, to leave any out" },
    accept: { keys: ["Enter"], hint: "accept", help: "accept the proposal; once answered, go to the next open one" },
    acceptAll: { keys: ["A"], hint: "all", help: "accept every open proposal, new sites and names included" },
    allSites: { keys: ["S"], hint: "all sites", help: "extend the patch's sweeps to every open new site" },
    declare: { keys: ["D"], hint: "declare", help: "declare this sweep, so that no later rebase asks; again not to" },
    fileUpstream: { keys: ["U"], help: "take upstream's side throughout this file" },
    filePatch: { keys: ["P"], help: "take the patch's side throughout this file" },
    edit: { keys: ["e"], hint: "edit", help: "edit the file in $VISUAL or $EDITOR" },
    merge: { keys: ["m"], hint: "mergetool", help: "merge the file in your git mergetool" },
    drop: { keys: ["d"], hint: "drop patch", help: "drop this patch when you continue; again to keep it" },
    reopen: { keys: ["r"], help: "reopen this conflict" },
    undo: { keys: ["z"], hint: "undo", help: "undo" },
    redo: { keys: ["Z"], help: "redo" },
  },
  Move: {
    next: { keys: ["j", "Down"], hint: "next", help: "next conflict" },
    previous: { keys: ["k", "Up"], help: "previous conflict" },
    nextOpen: { keys: ["n"], help: "next open conflict" },
    previousOpen: { keys: ["N"], help: "previous open conflict" },
    first: { keys: ["g", "Home"], help: "first conflict" },
    last: { keys: ["G", "End"], help: "last conflict" },
  },
  Look: {
    pageDown: { keys: ["Space", "PgDn"], hint: "scroll", help: "page down" },
    pageUp: { keys: ["Backspace", "PgUp"], help: "page up" },
    lineDown: { keys: ["J"], help: "one line down; in a list of lines, move the line down" },
    lineUp: { keys: ["K"], help: "one line up; in a list of lines, move the line up" },
    right: { keys: ["l", "Right"], help: "scroll right" },
    left: { keys: ["h", "Left"], help: "scroll left" },
    zoom: { keys: ["Tab"], hint: "zoom", help: "give upstream, the patch, then the result the whole screen" },
    commit: { keys: ["v"], hint: "commit", help: "the upstream commit's message and diff" },
    file: { keys: ["f"], hint: "file", help: "the whole file as it is now" },
    why: { keys: ["w"], hint: "why", help: "why: advice, commits, the message, its lines at the target" },
    search: { keys: ["/"], hint: "search", help: "search; then n and N go to the next and previous match" },
    queue: { keys: ["o"], hint: "queue", help: "the whole queue; Enter opens a line" },
    help: { keys: ["?"], hint: "keys", help: "this page" },
    back: { keys: ["Esc"], hint: "back", help: "back to the conflict" },
    redraw: { keys: ["Ctrl-L"], help: "redraw the screen" },
  },
  "In a list of lines or hunks": {
    toggle: { keys: ["Space", "x"], hint: "take or leave", help: "take this line or hunk, or leave it out" },
    toggleRun: { keys: ["a"], hint: "whole run", help: "the same for all the like lines around this one" },
  },
  Finish: {
    continue: { keys: ["c"], hint: "continue", help: "continue to the next conflicting patch, or complete" },
    leave: { keys: ["q"], hint: "leave", help: "leave, keeping every answer" },
    abort: { keys: ["X"], help: "abort the whole operation, after a confirmation" },
    suspend: { keys: ["Ctrl-Z"], help: "suspend to the shell" },
  },
} as const satisfies Record<string, Record<string, Binding>>;

const { Answer, Move, Look, Finish, "In a list of lines or hunks": Checklist } = KEY_GROUPS;
const ALL = { ...Answer, ...Move, ...Look, ...Finish, ...Checklist };

export type Action = keyof typeof ALL;

export const BINDINGS: Record<Action, Binding> = ALL;

/** Whether a key only goes to another conflict or leaves, and so cannot answer one that was not seen. */
export function isHarmless(key: string): boolean {
  const action = actionOf(key);
  return action !== undefined && (action in Move || action === "leave");
}

export function actionOf(key: string, isChecklist = false): Action | undefined {
  if (isChecklist && BINDINGS.toggle.keys.includes(key)) return "toggle";
  return (Object.keys(BINDINGS) as Action[]).find((action) => BINDINGS[action].keys.includes(key));
}
