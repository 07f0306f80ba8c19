// Keeping the page up to date, and telling Postern what the owner has been shown.
//
// A browser opens only six connections to one server, so one tab waits for news and passes it on to the others.

import { all, keepingFocus, one, parse } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { morph } from "./morph.js";
import { Failure, get, post, report } from "./requests.js";

/** @typedef {{ stamp: string, waiting: number }} Standing */
/** @typedef {Standing & { sites: Record<string, Standing> }} News Of all repositories, and of each. `null` in its place means that Postern didn't answer. */

const RETRY_MILLISECONDS = 2000;
const page = /** @type {HTMLElement} */ (one("#page"));
const title = document.title;
const { top, root = "" } = document.body.dataset;
let newestStamp = page.dataset.stamp;
let stampOfAll = "";
/** Updates run one after another, so that an older copy never follows a newer one. */
let queue = Promise.resolve();
let isQueued = false;

/** Resolves once Postern knows of all that has been on the screen. */
export const settled = () => queue;

/** Fetches the page again, and takes its live parts. */
export function update() {
  if (isQueued) return queue;
  isQueued = true;
  queue = queue.then(async () => {
    isQueued = false;
    try {
      await tellSeen();
      if (page.dataset.update) take(parse(await get(page.dataset.update)));
      await tellSeen();
      showTrouble(null);
    } catch (error) {
      showTrouble(error);
    }
  });
  return queue;
}

/** A tab in the background has shown the owner nothing. */
async function tellSeen() {
  const address = page.dataset.seen;
  if (!address || document.hidden) return;
  await post(address);
  delete page.dataset.seen;
}

/** @param {DocumentFragment} fresh */
function take(fresh) {
  const scrolledBack = all("[data-follows]").filter((log) => log.scrollHeight - log.scrollTop - log.clientHeight > 24);
  const untold = page.dataset.seen;
  keepingFocus(() => {
    for (const part of all("[data-live]", fresh)) {
      const shown = document.getElementById(part.id);
      if (shown) morph(shown, part);
    }
    document.dispatchEvent(new CustomEvent("updated", { detail: fresh }));
    restoreDrafts();
  });
  if (untold) page.dataset.seen ??= untold;
  follow(all("[data-follows]").filter((log) => !scrolledBack.includes(log)));
}

/** @param {HTMLElement[]} logs */
function follow(logs) {
  for (const log of logs) log.scrollTop = log.scrollHeight;
}

/** @param {unknown} error */
function showTrouble(error) {
  const banner = /** @type {HTMLElement} */ (one("#trouble"));
  if (error) report(error, banner);
  else banner.replaceChildren();
}

function catchUp() {
  const isBehind = newestStamp !== page.dataset.stamp || page.dataset.seen || one("#trouble > *");
  if (isBehind && !document.hidden) update();
}

/** @param {News | null} news */
function hear(news) {
  if (!news) return showTrouble(new Failure());
  const { stamp, waiting } = news.sites[root] ?? news;
  const count = /** @type {HTMLElement} */ (one("#waiting"));
  Object.assign(count, { textContent: waiting, hidden: !waiting, ariaLabel: `${waiting} waiting` });
  document.title = waiting ? `(${waiting}) ${title}` : title;
  [newestStamp, stampOfAll] = [stamp, news.stamp];
  catchUp();
}

/**
 * @param {string} [after] The stamp that is no news.
 * @returns {Promise<News | null>}
 */
const ask = (after) => get(after ? `${top}/news?${after}` : `${top}/news`).then(JSON.parse, () => null);

export function startLive() {
  const name = `news ${top}`;
  const channel = new BroadcastChannel(name);
  channel.onmessage = (message) => hear(message.data);
  document.addEventListener("visibilitychange", catchUp);
  follow(all("[data-follows]"));
  catchUp();
  ask().then((first) => {
    hear(first);
    navigator.locks.request(name, async () => {
      for (;;) {
        const news = await ask(stampOfAll);
        channel.postMessage(news);
        hear(news);
        if (!news) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    });
  });
}
