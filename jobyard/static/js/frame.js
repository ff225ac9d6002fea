// Menus, dialogs, notices and the search box, on every page.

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
  target.closest("[data-close]")?.closest("dialog").close();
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
