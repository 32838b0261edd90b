export const STYLE = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1c2128; --faint: #5a636e; --rule: #d5dae0;
  --conflict: #b8222c; --blocked: #7a3fc4; --proposed: #875a00; --merged: #0a6c78; --clean: #1a7336;
  --upstreamed: #1c5cc0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1216; --card: #181d23; --ink: #e2e7ed; --faint: #9ba5b1; --rule: #353d47; --conflict: #ff8f88;
    --blocked: #cba6ff; --proposed: #e6b550; --merged: #5ccfdb; --clean: #69d185; --upstreamed: #85b8ff; }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1500px; margin: auto; padding: 16px; overflow-wrap: anywhere; }
h1 { font-size: 15px; margin: 0; }
h2 { font-size: 18px; font-weight: 500; margin: 0 0 8px; }
h3 { font-size: 15px; margin: 14px 0 4px; }
p { margin: 2px 0; }
ul { margin: 0; padding-left: 22px; }
code, pre, .lines { font-family: ui-monospace, "DejaVu Sans Mono", Menlo, Consolas, monospace; font-size: 0.86em; }
pre, .lines td { margin: 0; white-space: pre-wrap; tab-size: 4; }
${["conflict", "blocked", "proposed", "merged", "clean", "upstreamed", "faint"]
  .map((tone) => `.${tone} { color: var(--${tone}); }`)
  .join("\n")}
.sweep, .gone { color: var(--proposed); }
.strong { font-weight: 700; }
.card { margin: 12px 0; padding: 14px 16px; background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
.bar { display: block; width: 100%; height: 10px; margin: 8px 0; border-radius: 5px; fill: currentColor; }
.chip, .releases td { background: color-mix(in srgb, currentColor 12%, transparent); font-size: 13px; white-space: nowrap; }
.chip { display: inline-block; padding: 0 9px; border-radius: 12px; vertical-align: 1px; }
#filters { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 8px; align-items: center;
  padding: 8px 0; background: var(--page); }
#filters label { padding: 3px 10px 3px 6px; cursor: pointer; }
#filters [type=search] { flex: 1; min-width: 180px; padding: 4px 8px; font: inherit; }
.item { margin-top: 8px; padding-top: 8px; border-top: 1px solid var(--rule); }
div.item { padding-left: 16px; }
.item > p, .item > pre { margin-left: 16px; }
summary { cursor: pointer; }
.sides { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 8px; margin-top: 8px; }
figure { margin: 0; border: 1px solid var(--rule); border-radius: 6px; overflow: hidden; }
.wide { grid-column: 1 / -1; }
.patch > figure { margin-top: 8px; }
figcaption, .lines th { padding: 2px 8px; background: var(--page); color: var(--faint); text-align: left;
  font: 13px/1.5 system-ui, sans-serif; }
.lines { width: 100%; border-collapse: collapse; table-layout: fixed; }
.lines td { padding: 0 8px 0 calc(8px + 2ch); text-indent: -2ch; vertical-align: top; }
.lines td::before { content: "  "; }
.lines .removed { --tint: var(--conflict); }
.lines .added { --tint: var(--clean); }
.lines .removed::before { content: "- "; }
.lines .added::before { content: "+ "; }
.interdiff .lines td::before { content: none; }
.removed, .added { background: color-mix(in srgb, var(--tint) 12%, transparent); }
mark { background: color-mix(in srgb, var(--tint) 30%, transparent); color: inherit; border-radius: 2px; }
.releases { overflow-x: auto; overflow-wrap: normal; }
.releases table { border-spacing: 3px; }
.releases th { padding: 2px 8px; font-size: 13px; white-space: nowrap; }
.releases tbody th { position: sticky; left: 0; max-width: 40vw; overflow: hidden; text-overflow: ellipsis;
  background: var(--card); font-weight: 400; text-align: left; }
.releases td { padding: 4px 10px; border-radius: 4px; text-align: center; }
@media (max-width: 760px) { .sides { grid-template-columns: minmax(0, 1fr); } #filters { position: static; } }
`;

export const SCRIPT = `
const filters = document.getElementById("filters");
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const patches = all(".patch").map((card) => {
  const name = card.querySelector("h2 code").textContent;
  const items = all(".item", card).map((node) => ({ node, text: (name + " " + node.textContent).toLowerCase() }));
  return { card, items };
});
function update() {
  const kinds = all("[name=kind]:checked", filters).map((box) => box.value);
  const showKnown = filters.querySelector("[name=known]")?.checked ?? true;
  const words = filters.querySelector("[type=search]").value.toLowerCase().split(" ");
  let shown = 0;
  let total = 0;
  for (const { card, items } of patches) {
    for (const { node, text } of items) {
      const wanted = kinds.includes(node.dataset.kind) && (showKnown || !("known" in node.dataset));
      node.hidden = !(wanted && words.every((word) => text.includes(word)));
      shown += node.hidden ? 0 : 1;
    }
    total += items.length;
    const isNews = "changed" in card.dataset && !words.some(Boolean);
    card.hidden = !isNews && items.every(({ node }) => node.hidden);
  }
  filters.querySelector("output").textContent = shown + " of " + total + " shown";
}
if (filters) {
  for (const box of all("[name=kind]", filters)) {
    const amount = all('.item[data-kind="' + box.value + '"]').length;
    box.nextElementSibling.textContent = amount;
    box.parentElement.hidden = amount === 0;
  }
  filters.hidden = false;
  filters.addEventListener("input", update);
  update();
}
`;
