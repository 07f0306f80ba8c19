// What has been typed or chosen and not sent. The browser keeps it under its repository, its task's serial and its field's id,
// so no draft can turn up in a later task of the same name.

import { all, announce, around, make, on, whenever } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Field */
/**
 * @typedef {object} Draft
 * @property {string} text
 * @property {number} at When it was last changed.
 * @property {string} usual What its field had before anything was typed.
 * @property {string} [label] What a menu showed for it.
 * @property {string} [comment] What it is on, if it is a comment.
 * @property {string} [action] Where that comment would be sent.
 * @property {string} [quote] The lines that it is on.
 */

const PREFIX = `draft ${document.body.dataset.drafts} `;
/**
 * What each field had from the last update. Once anything has been typed in one, the browser no longer renews it.
 * @type {WeakMap<Field, string>}
 */
const lastUsual = new WeakMap();

/** @param {ParentNode} within */
const fields = (within) => /** @type {Field[]} */ (all("[data-draft]", within));

/**
 * @param {string} id
 * @returns {Draft | null}
 */
const draftOf = (id) => JSON.parse(localStorage.getItem(PREFIX + id) ?? "null");

/** The drafts of this page's task, each with the id of its field, oldest first. */
export function drafts() {
  const ids = Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));
  return ids.map((id) => ({ id, .../** @type {Draft} */ (draftOf(id)) })).sort((a, b) => a.at - b.at);
}

/** @param {Field} field */
function usualValue(field) {
  if (!(field instanceof HTMLSelectElement)) return field.defaultValue;
  return ([...field.options].find((option) => option.defaultSelected) ?? field.options[0])?.value ?? "";
}

/** @param {Field} field */
export function keepDraft(field) {
  // A choice is kept even if it is the usual one, since that may change.
  const label = field instanceof HTMLSelectElement ? field.selectedOptions[0]?.text : undefined;
  if (label === undefined && field.value === usualValue(field)) return localStorage.removeItem(PREFIX + field.id);
  const { comment, quote } = field.dataset;
  const action = comment && field.form?.getAttribute("action");
  const usual = draftOf(field.id)?.usual ?? usualValue(field);
  const draft = { text: field.value, at: Date.now(), usual, label, comment, action, quote };
  localStorage.setItem(PREFIX + field.id, JSON.stringify(draft));
}

/**
 * A choice that is no longer offered stays chosen, so that Postern refuses it and no other is taken in its place.
 * @param {HTMLSelectElement} menu
 * @param {Draft | null} draft
 */
function restoreChoice(menu, draft) {
  const value = draft?.text ?? usualValue(menu);
  if (draft && ![...menu.options].some((option) => option.value === value)) menu.add(new Option(draft.label, value));
  if (menu.value !== value) menu.value = value;
}

/** Fills each untouched field that has a draft, and opens what hides it. One that has none takes its newest usual text. */
export function restoreDrafts() {
  for (const field of fields(document)) {
    const draft = draftOf(field.id);
    if (field instanceof HTMLSelectElement) {
      restoreChoice(field, draft);
    } else if (draft && field.value === field.defaultValue) {
      field.value = draft.text;
      for (let box = around(field, "details"); box; box = around(box.parentElement, "details")) {
        box.setAttribute("open", "");
      }
    } else if (!draft && field.value === lastUsual.get(field) && field.value !== field.defaultValue) {
      field.value = field.defaultValue;
    }
    lastUsual.set(field, usualValue(field));
  }
  all("dialog[open]").forEach(warnOfOvertakenDrafts);
}

/**
 * Whether a field has a draft that would replace other text than it was typed over.
 * @param {Field} field
 */
function isOvertaken(field) {
  const draft = draftOf(field.id);
  return draft !== null && !(field instanceof HTMLSelectElement) && draft.usual !== field.defaultValue;
}

/** @param {HTMLElement} dialog */
function warnOfOvertakenDrafts(dialog) {
  if (!fields(dialog).some(isOvertaken) || dialog.querySelector(".overtaken")) return;
  const renew = Object.assign(make("button", "small", "Show the new text instead"), { type: "button" });
  const notice = make("p", "notice warning overtaken", "The text that you began from has changed since, and yours would replace it.", renew);
  renew.onclick = () => {
    for (const field of fields(dialog).filter(isOvertaken)) {
      field.value = usualValue(field);
      keepDraft(field);
      field.focus();
    }
    notice.remove();
  };
  dialog.querySelector(".form-failure")?.prepend(notice);
}

/**
 * Moves the focus from a form to what the form is about, so that the keys go on from there.
 * @param {HTMLElement} form
 */
export function leave(form) {
  const home = around(form, ".thread, .line, .file");
  const target = home?.matches(".thread") ? home : (home ?? form).querySelector("button");
  target?.focus({ preventScroll: true });
}

/**
 * Puts a form back as it began: empty, and closed or gone.
 * @param {HTMLFormElement} form
 */
export function discard(form) {
  for (const field of fields(form)) localStorage.removeItem(PREFIX + field.id);
  form.reset();
  form.querySelector(".form-failure")?.replaceChildren();
  if (around(form, ".thread, .file")) leave(form);
  around(form, ".writer")?.removeAttribute("open");
  form.closest("dialog")?.close();
  if (form.matches(".composer")) form.remove();
  announce("discarded");
}

/**
 * Drops a draft whose field may be on another page.
 * @param {string} id
 */
export function discardDraft(id) {
  localStorage.removeItem(PREFIX + id);
  const form = document.getElementById(id)?.closest("form");
  if (form) discard(form);
}

export function startDrafts() {
  // Another tab has typed. Without this, one key here would replace its draft with an older one.
  addEventListener("storage", ({ key }) => {
    const field = fields(document).find(({ id }) => key === PREFIX + id);
    if (field instanceof HTMLSelectElement) restoreChoice(field, draftOf(field.id));
    else if (field) field.value = draftOf(field.id)?.text ?? field.defaultValue;
  });
  on("input", "[data-draft]", (field) => keepDraft(/** @type {Field} */ (field)));
  on("click", "[data-discards]", (button) => discard(/** @type {HTMLFormElement} */ (button.closest("form"))));
  whenever("opened", warnOfOvertakenDrafts);
  restoreDrafts();
}
