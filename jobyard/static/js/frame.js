// Menus, dialogs, notices and the search box, on every page.

import { keepFresh } from "./refreshing.js";

for (const part of document.querySelectorAll("[data-refresh]")) {
  keepFresh(part, part.dataset.refresh, { interval: () => 3000, swap: "innerMorph" });
}

const unreachable = document.getElementById("unreachable");
document.addEventListener("htmx:error", ({ detail }) => (unreachable.hidden = Boolean(detail.ctx?.response)));
document.addEventListener("htmx:after:request", () => (unreachable.hidden = true));

// A page that comes back from the browser's memory holds a key that has started a run already.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  for (const key of document.querySelectorAll("input[type=hidden][name=key]")) {
    key.value = crypto.getRandomValues(new Uint32Array(4)).join("-");
  }
});

const search = document.getElementById("search");

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (menu !== except) menu.open = false;
  }
}

addEventListener("click", ({ target }) => {
  closeMenus(target.closest("details.menu > summary")?.parentElement);
  if (target.closest("[data-back]")) history.back();
  target.closest("[data-dismiss]")?.closest(".notice").remove();
  if (target.closest("[data-close]")) {
    const dialog = target.closest("dialog");
    if (dialog) dialog.close();
    else history.back();
  }
});

// A dialog that the server sends into #dialog opens by itself.
document.addEventListener("htmx:after:swap", () => {
  const dialog = document.querySelector("#dialog > dialog:not([data-shown])");
  if (!dialog) return;
  dialog.dataset.shown = "";
  dialog.showModal();
  dialog.querySelector("[aria-invalid=true]")?.focus();
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    document.querySelector("details.menu[open] > summary")?.focus();
    closeMenus();
  } else if (event.key === "/" && search && !event.target.closest("input, textarea, select, [contenteditable]")) {
    event.preventDefault();
    search.focus();
  }
});

search?.form.addEventListener("keydown", (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const stops = [search, ...search.form.querySelectorAll("a")];
  stops.at((stops.indexOf(document.activeElement) + move) % stops.length).focus();
});
