// How many lines each file gains and loses. Git counts them, as it does for the task's heading, so they add up.

import { afterFirstPaint, all, make, one, whenever } from "./dom.js";
import { pathOf } from "./lines.js";
import { get } from "./requests.js";

/** @typedef {{ additions: number, deletions: number }} Size */

/** @type {Map<string, Size>} */
let sizes = new Map();

/** @param {Size} size */
const tally = ({ additions, deletions }) => [
  make("span", "plus", `+${additions.toLocaleString("en")}`),
  make("span", "minus", `−${deletions.toLocaleString("en")}`),
];

/**
 * Until Git has answered, and where it shows a file otherwise than the page does, the lines that came are counted.
 * @param {HTMLElement} file
 */
function count(file) {
  const shown = one("[data-added]", file)?.dataset;
  const own = shown && { additions: Number(shown.added), deletions: Number(shown.removed) };
  const size = one(".findings", file) ? (own ?? sizes.get(pathOf(file))) : (sizes.get(pathOf(file)) ?? own);
  if (!size) return;
  const endings = shown && "crlf" in shown ? [make("span", "muted", "CRLF")] : [];
  one(".tally", file)?.replaceChildren(...endings, ...tally(size));
}

function countAll() {
  for (const file of all("#files > .file")) count(file);
}

/** @param {HTMLElement} change */
async function askGit(change) {
  sizes = new Map(JSON.parse(await get(`tallies?${change.dataset.span}`)));
  const total = { additions: 0, deletions: 0 };
  for (const { additions, deletions } of sizes.values()) {
    total.additions += additions;
    total.deletions += deletions;
  }
  one("#total")?.replaceChildren(...tally(total));
  countAll();
}

export function startTallies() {
  const change = one("#change");
  if (!change) return;
  whenever("lines-shown", count);
  whenever("files-listed", countAll);
  countAll();
  // If this fails, each file still gets a count with its lines.
  afterFirstPaint(() => askGit(change).catch(() => {}));
}
