// The tree of files: filtering it, and marking the files that are on the screen, viewed or commented on.

import { all, on, one } from "./dom.js";

/** @param {Element | null} file */
const linkTo = (file) => file && one(`#tree a[href="#${file.id}"]`);

/** How much of the top of the window the task's bar covers. */
export const coveredHeight = () => parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);

/** The files that the filter lets through. */
export const shownFiles = () => all("#files > .file:not([hidden])");

/** The first file that reaches below the bar. There may be thousands, so it is found by halving. */
export function topFile() {
  const [files, edge] = [shownFiles(), coveredHeight() + 8];
  let [low, high] = [0, files.length - 1];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (files[middle].getBoundingClientRect().bottom > edge) high = middle;
    else low = middle + 1;
  }
  return files.at(low) ?? null;
}

/**
 * Gives `mark`, as a class, to the links to these files and to no others.
 * @param {string} mark
 * @param {Set<Element | null>} files
 */
export function markTree(mark, files) {
  for (const link of all(`#tree a.${mark}`)) link.classList.remove(mark);
  for (const file of files) linkTo(file)?.classList.add(mark);
}

function markCurrent() {
  const [link, list] = [linkTo(topFile()), one("#tree")];
  if (!link || !list || link.ariaCurrent) return;
  for (const other of all("#tree [aria-current]")) other.ariaCurrent = null;
  link.ariaCurrent = "true";
  const [place, box] = [link.getBoundingClientRect(), list.getBoundingClientRect()];
  if (place.top < box.top || place.bottom > box.bottom) list.scrollTop += place.top - box.top - box.height / 2;
}

/** @param {string} words */
function filter(words) {
  const sought = words.trim().toLowerCase();
  if (!sought && !one("#files > [hidden]")) return;
  for (const link of all("#tree a")) {
    const file = /** @type {HTMLElement} */ (document.getElementById(link.getAttribute("href")?.slice(1) ?? ""));
    link.hidden = file.hidden = !one(".fold", file)?.textContent?.toLowerCase().includes(sought);
  }
  for (const item of all("#tree li")) item.hidden = !one("a:not([hidden])", item);
  one("#no-match")?.toggleAttribute("hidden", shownFiles().length > 0);
}

export function startTree() {
  const sidebar = /** @type {HTMLDetailsElement | null} */ (one("#sidebar"));
  if (!sidebar) return;
  const narrow = matchMedia("(width < 900px)");
  const fit = () => (sidebar.open = !narrow.matches);
  narrow.addEventListener("change", fit);
  fit();
  on("click", "#tree a", fit);
  on("input", "#filter", (box) => filter(/** @type {HTMLInputElement} */ (box).value));
  addEventListener("scroll", () => requestAnimationFrame(markCurrent), { passive: true });
  requestAnimationFrame(markCurrent);
}
