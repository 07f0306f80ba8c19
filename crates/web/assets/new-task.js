// The form for a new task: its name follows its title or its issue, until the owner types one.

import { on, one } from "./dom.js";
import { keepDraft } from "./drafts.js";

const MAX_NAME_WORDS = 3;

/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (one(`#new-${id}`));

function suggestion() {
  const words = field("title").value.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const issue = field("issue").value.match(/\d+/);
  const name = words.length || !issue ? words.slice(0, MAX_NAME_WORDS).join("-") : `issue-${issue[0]}`;
  return name.slice(0, field("name").maxLength);
}

export function startNewTask() {
  if (!field("title")) return;
  let suggested = suggestion();
  on("input", "#new-title, #new-issue", () => {
    const name = field("name");
    const isOwners = name.value !== "" && name.value !== suggested;
    suggested = suggestion();
    if (isOwners) return;
    name.value = suggested;
    keepDraft(name);
  });
}
