// Sending forms, and the dialogs and buttons around them.

import { all, announce, around, on, one, parse, prefer, preference } from "./dom.js";
import { discard } from "./drafts.js";
import { settled, update } from "./live.js";
import { post, report, say } from "./requests.js";
import { addTickedDrafts } from "./unsent.js";

const busy = new WeakSet();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  if (busy.has(form)) return;
  // Read now, so that an update which is under way can't change what the owner pressed.
  const address = button?.getAttribute("formaction") ?? form.getAttribute("action") ?? "";
  const fields = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  busy.add(form);
  form.ariaBusy = "true";
  try {
    await settled();
    if (form.id === "review-form") await addTickedDrafts();
    const done = await post(address, fields);
    if (done.next === "go_keeping_drafts") form.closest("dialog")?.close();
    else discard(form);
    if (done.next === "go" || done.next === "go_keeping_drafts") return await go(done.with);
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
  for (const box of /** @type {HTMLInputElement[]} */ (all("[data-for-once]", dialog))) box.checked = false;
  one(".form-failure", dialog)?.replaceChildren();
  dialog.showModal();
  announce("opened", dialog);
}

/** @param {HTMLElement} button */
async function copy(button) {
  const text = /** @type {HTMLElement} */ (around(button, ".copyable")?.querySelector("pre"));
  getSelection()?.selectAllChildren(text);
  const copied = navigator.clipboard.writeText(text.textContent ?? "");
  button.textContent = await copied.then(() => "Copied").catch(() => "Press Ctrl-C");
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

/** @param {string} words */
function search(words) {
  history.replaceState(history.state, "", `?${new URLSearchParams({ words })}`);
  update();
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
  on("input", "#search", (box) => search(/** @type {HTMLInputElement} */ (box).value));
  on("change", "[data-remembered]", (choice) => prefer(choice.getAttribute("name") ?? "", choice.getAttribute("value") ?? ""));
}
