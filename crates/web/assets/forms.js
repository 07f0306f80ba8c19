// Sending forms, and the dialogs and buttons around them.

import { all, around, make, on, one, parse, prefer, preference } from "./dom.js";
import { discard, hasUnsavedEdit, keepDraft } from "./drafts.js";
import { settled, update } from "./live.js";
import { post, report, say } from "./requests.js";

const busy = new WeakSet();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  if (busy.has(form)) return;
  if (form.id === "review-form" && hasUnsavedEdit()) {
    const words = "Your edit of a pending comment isn't saved. Save or cancel it, then send the review.";
    return one(".form-failure", form)?.replaceChildren(make("p", "failure", words));
  }
  // Read now, so that an update which is under way can't change what the owner pressed.
  const address = form.getAttribute("action") ?? "";
  const fields = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  busy.add(form);
  form.ariaBusy = "true";
  try {
    await settled();
    const done = await post(address, fields);
    discard(form);
    if (done.next === "go") return go(done.with);
    if (done.next === "say") say(done.with);
    if (done.next === "show") show(done.with);
    await update();
  } catch (error) {
    const place = one(".form-failure", form);
    report(error, form.checkVisibility() ? place : null);
  } finally {
    busy.delete(form);
    form.ariaBusy = null;
  }
}

/** @param {string} address */
async function go(address) {
  const target = new URL(address, location.href);
  const isHere = target.pathname === location.pathname && target.search === location.search;
  if (isHere && target.hash) await update();
  location.assign(target);
}

/** @param {string} html */
function show(html) {
  const dialog = /** @type {HTMLDialogElement} */ (one("#shown"));
  dialog.replaceChildren(parse(html));
  dialog.showModal();
}

/** @param {HTMLElement} button */
function openDialog(button) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById(button.dataset.opens ?? ""));
  for (const choice of /** @type {HTMLInputElement[]} */ (all("[data-remembered]", dialog))) {
    if (choice.value === preference(choice.name)) choice.checked = true;
  }
  dialog.showModal();
}

/**
 * Makes a name from a title, for as long as the owner hasn't typed one.
 * @param {HTMLInputElement} title
 */
function suggest(title) {
  const name = /** @type {HTMLInputElement} */ (document.getElementById(title.dataset.suggests ?? ""));
  if (name.value && name.value !== suggested) return;
  const words = title.value.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
  name.value = suggested = words.slice(0, 3).join("-").slice(0, name.maxLength);
  keepDraft(name);
}
let suggested = "";

/** @param {HTMLElement} button */
async function copy(button) {
  const text = /** @type {HTMLElement} */ (around(button, ".copyable")?.querySelector("pre"));
  getSelection()?.selectAllChildren(text);
  const copied = navigator.clipboard.writeText(text.textContent ?? "");
  button.textContent = await copied.then(() => "Copied").catch(() => "Press Ctrl-C");
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

export function startForms() {
  on("submit", "form", (form, event) => {
    event.preventDefault();
    send(/** @type {HTMLFormElement} */ (form), event.submitter);
  });
  // A form is emptied once it has been sent, so it takes no more words meanwhile.
  on("beforeinput", "form", (form, event) => busy.has(form) && event.preventDefault());
  on("click", "[data-opens]", openDialog);
  on("click", "[data-closes]", (button) => button.closest("dialog")?.close());
  on("click", "[data-copies]", copy);
  on("click", ".writer > summary", (summary, event) => {
    event.preventDefault();
    summary.parentElement?.setAttribute("open", "");
    summary.parentElement?.querySelector("textarea")?.focus();
  });
  on("input", "[data-suggests]", (title) => suggest(/** @type {HTMLInputElement} */ (title)));
  on("change", "[data-remembered]", (choice) => prefer(choice.getAttribute("name") ?? "", choice.getAttribute("value") ?? ""));
}
