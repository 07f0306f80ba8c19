// Text that has been typed and not sent. It is kept in the browser, under its field's id.

import { all, around, on } from "./dom.js";

const PREFIX = `draft ${document.body.dataset.repository} `;

/** @param {ParentNode} within */
const fields = (within) => /** @type {(HTMLInputElement | HTMLTextAreaElement)[]} */ (all("[data-draft]", within));

/** The ids of all fields that have a draft. */
export const draftIds = () =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
export function keepDraft(field) {
  if (field.value === field.defaultValue) localStorage.removeItem(PREFIX + field.id);
  else localStorage.setItem(PREFIX + field.id, field.value);
}

/** Fills each untouched field that has a draft, and opens what hides it. */
export function restoreDrafts() {
  for (const field of fields(document)) {
    const draft = localStorage.getItem(PREFIX + field.id);
    if (draft === null || field.value !== field.defaultValue) continue;
    field.value = draft;
    for (let box = around(field, "details"); box; box = around(box.parentElement, "details")) {
      box.setAttribute("open", "");
    }
  }
}

/**
 * Puts a form back as it began: empty, and closed or gone.
 * @param {HTMLFormElement} form
 */
export function discard(form) {
  const home = around(form, ".thread, .line");
  for (const field of fields(form)) localStorage.removeItem(PREFIX + field.id);
  form.reset();
  form.querySelector(".form-failure")?.replaceChildren();
  around(form, ".writer")?.removeAttribute("open");
  form.closest("dialog")?.close();
  if (form.matches(".composer")) form.remove();
  (home?.matches(".line") ? home.querySelector("button") : home)?.focus({ preventScroll: true });
  document.dispatchEvent(new Event("discarded"));
}

/** Whether a pending comment has been edited, and the edit not saved. */
export const hasUnsavedEdit = () => fields(document).some((field) => around(field, ".comment") && field.value !== field.defaultValue);

export function startDrafts() {
  // Another tab has typed. Without this, one key here would replace its draft with an older one.
  addEventListener("storage", ({ key, newValue }) => {
    for (const field of fields(document)) if (key === PREFIX + field.id) field.value = newValue ?? field.defaultValue;
  });
  on("input", "[data-draft]", (field) => keepDraft(/** @type {HTMLInputElement} */ (field)));
  on("click", "[data-discards]", (button) => discard(/** @type {HTMLFormElement} */ (button.closest("form"))));
  restoreDrafts();
}
