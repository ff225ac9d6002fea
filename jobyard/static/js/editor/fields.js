// Lists, pickers, variants, and text that grows.

import { changed, firstControl, form, newId, on } from "./form.js";
import { Failure, element, get, parse } from "./server.js";

function rowsChanged(rows) {
  const count = rows.closest(".section")?.querySelector(".count");
  if (count) count.textContent = rows.closest(".section").querySelector("ol").children.length || "";
  changed(rows);
}

function moveRow(button, move) {
  move(button.closest(".item"));
  button.focus();
  rowsChanged(button.closest(".rows"));
}

on({
  "row-add"(button) {
    const rows = button.parentElement;
    const pattern = rows.querySelector(":scope > template");
    const row = parse(pattern.innerHTML.replaceAll(pattern.dataset.id, newId()));
    rows.querySelector("ol").append(row);
    firstControl(row).focus();
    rowsChanged(rows);
  },
  "row-remove"(button) {
    const rows = button.closest(".rows");
    button.closest(".item").remove();
    rows.querySelector(":scope > .adder").focus();
    rowsChanged(rows);
  },
  "row-up": (button) => moveRow(button, (row) => row.previousElementSibling?.before(row)),
  "row-down": (button) => moveRow(button, (row) => row.nextElementSibling?.after(row)),
});

function showVariants() {
  for (const variant of form.querySelectorAll("[data-variant]")) {
    variant.hidden = document.getElementById(variant.dataset.chooser)?.value !== variant.dataset.variant;
  }
}

showVariants();
form.addEventListener("change", ({ target }) => target.matches("select") && showVariants());

let latestQuery;

async function suggest({ target }) {
  if (!target.dataset.picks) return;
  const query = (latestQuery = `${target.dataset.picks}&q=${encodeURIComponent(target.value.toWellFormed())}`);
  try {
    const { objects } = await get(form.dataset.suggestions, query);
    if (query !== latestQuery) return;
    const options = objects.map(([value, label]) => element("option", { value, label }));
    target.list.replaceChildren(...options);
  } catch (error) {
    if (!(error instanceof Failure)) throw error; // a path can be typed without suggestions
  }
}

form.addEventListener("focusin", suggest);
form.addEventListener("input", suggest);

// An <input> drops line breaks, so it gives way to a <textarea> when one is pasted or asked for.
function grow(input, text) {
  const area = element("textarea", { value: input.value, rows: 3, spellcheck: false });
  for (const { name, value } of input.attributes) {
    if (!["type", "value", "data-grows"].includes(name)) area.setAttribute(name, value);
  }
  area.classList.toggle("masked", input.type === "password");
  area.setRangeText(text, input.selectionStart, input.selectionEnd, "end");
  input.replaceWith(area);
  area.focus();
  changed(area);
}

document.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  // One line that was copied with its ending is still one line.
  if (!event.target.matches("[data-grows]") || !/[\r\n]/.test(text.trimEnd())) return;
  event.preventDefault();
  grow(event.target, text);
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.shiftKey || !event.target.matches("[data-grows]")) return;
  event.preventDefault();
  grow(event.target, "\n");
});

form.addEventListener("input", ({ target }) => {
  if (target.matches("textarea")) target.rows = Math.max(target.rows, Math.min(target.value.split("\n").length, 24));
});
