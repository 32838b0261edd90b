/** Each takes what `git diff` prints, and gives what is left of it once a kind of web page is saved as text. */
export const DAMAGE = { filePage, commitDiff, sideBySide, review, nameless };

/** The kinds that lose indentation. */
export const COLLAPSING = new Set(["sideBySide", "nameless"]);

const rowsOf = (diff: string) => diff.split("\n").slice(0, -1);
const page = (rows: string[]) => `${rows.join("\n")}\n`;
const collapse = (text: string) => text.replace(/[ \t\r]+/g, " ").replace(/^ | $/g, "");

function files(diff: string) {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((section) => {
      const [head = "", ...hunks] = section.split(/^(?=@@ -)/m);
      const status = head.includes("\nnew file") ? "A" : head.includes("\ndeleted file") ? "D" : "M";
      return {
        status,
        name: / b\/(.*)/.exec(head)?.[1] ?? "",
        hunks: hunks.map((hunk) => rowsOf(hunk).filter((row) => !row.startsWith("\\"))),
      };
    });
}

function filePage(diff: string) {
  const rows = rowsOf(diff).map((row) => (row === " " ? "" : row.replace(/\r$/, "\n")));
  return page(["fix.patch - code preview", "", ...rows]);
}

function commitDiff(diff: string) {
  const rows = rowsOf(diff).map((row) => {
    if (row.startsWith("diff --git")) return `\n${row.replace(/ ([ab])\//g, " $1/extra/")}`;
    return /^index \w+\.\./.test(row) ? `${row} (file)` : row.replace(/^(--- a|\+\+\+ b)\//, "$1/extra/");
  });
  return page(["Fix the thing", "", "- because", "- of reasons", ...rows]);
}

function sideBySide(diff: string) {
  const rows = ["Fix the thing"];
  const cell = (row: string) => collapse(row).replaceAll("|", "\\|");
  for (const { status, name, hunks } of files(diff)) {
    const total = (sign: string) => hunks.flat().filter((row) => row.startsWith(sign)).length;
    rows.push("", `${status}${name}+${total("+")}-${total("-")}`, "");
    for (const [header = "", ...body] of hunks) {
      rows.push(`\t${header}`);
      let [left = 0, right = 0] = [/-(\d+)/, /\+(\d+)/].map((number) => Number(number.exec(header)?.[1]));
      while (body.length > 0) {
        const take = (sign: string) =>
          body
            .splice(
              0,
              [...body, ""].findIndex((row) => !row.startsWith(sign)),
            )
            .map(cell);
        for (const text of take(" ")) rows.push(`${left++}\t${text}\t${right++}\t${text}`.replace(/\t$/, ""));
        const [removed, added] = [take("-"), take("+")];
        for (let index = 0; index < Math.max(removed.length, added.length); index++) {
          const old = removed[index] ? `${left++}\t${removed[index]}` : "\t";
          rows.push(added[index] ? `${old}\t${right++}\t${added[index]}` : old);
          if (rows.length % 5 === 0) rows.push("\t\treviewer 14 October: why +1 here?");
        }
      }
    }
  }
  return page(rows);
}

function review(diff: string) {
  const rows = ["Fix the thing", "", "[author]", "", "Summary", "", "- one reason", "", "[reviewer]", "", "Thanks!"];
  for (const { name, hunks } of files(diff)) {
    rows.push("", name, "");
    for (const [index, hunk] of hunks.entries()) rows.push(index % 2 ? "void scope() {" : "", ...hunk.slice(1));
  }
  return page(rows.map((row) => row.replace(/\r$/, "")));
}

function nameless(diff: string) {
  const rows = files(diff).flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.slice(1)));
  return page([...rows.map(collapse).filter(Boolean), "projects / lib.git / commitdiff"]);
}
