// What the editor's modules share: the form, its buttons, and word of changes.

import { reporting } from "./server.js";

export const form = document.getElementById("editor");

const actions = {};

// Each key is the `data-do` of some buttons, and its function gets the one that was pressed.
export function on(more) {
  Object.assign(actions, more);
}

form.addEventListener("click", (event) => {
  const button = event.target.closest("[data-do]");
  if (!button) return;
  event.preventDefault();
  reporting(() => actions[button.dataset.do](button));
});

// Typing and changes of structure alike end in one `editor:change` event, at the element concerned.
export function changed(where = form) {
  where.dispatchEvent(new Event("editor:change", { bubbles: true }));
}

form.addEventListener("input", ({ target }) => changed(target));

export function tell(text) {
  document.getElementById("editor-status").textContent = text;
}

let lastId = 0;

// For a row or a card. The server's own ids never start with n.
export const newId = () => `n${++lastId}`;

export function firstControl(within) {
  const controls = within.querySelectorAll("textarea, select, input:not([type=hidden], .visually-hidden)");
  return [...controls].find((control) => control.offsetParent);
}
