// Puts each problem of a refused save beside its control.

import { openCards } from "./cards.js";
import { firstControl, form, on } from "./form.js";
import { element } from "./server.js";

const summary = document.getElementById("editor-refusal");

// The control with this name, or else the nearest one around it.
function nearest(name) {
  for (const parts = name.split("."); parts.length; parts.pop()) {
    const stem = parts.join(".");
    const asMacro = form.elements[`${stem}~is-macro`]?.checked;
    const found = document.getElementById(asMacro ? `${stem}~macro` : stem) ?? document.getElementById(`${stem}~json`);
    if (found) return found;
  }
  return null;
}

async function reveal(names) {
  const cards = names.map((name) => nearest(name)?.closest(".step")).filter(Boolean);
  await openCards([...new Set(cards)]);
  for (const name of names) {
    for (let fold = nearest(name)?.closest("details"); fold; fold = fold.parentElement.closest("details")) {
      fold.open = true;
    }
  }
}

export function clearProblems() {
  summary.replaceChildren();
  for (const note of form.querySelectorAll(".problem")) note.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

export async function showProblems({ html, problems }) {
  summary.innerHTML = html;
  const placed = problems.filter(({ control }) => control);
  await reveal(placed.map(({ control }) => control));
  for (const [index, { control: name, message }] of placed.entries()) {
    const control = nearest(name);
    if (!control) continue;
    const note = element("p", { className: "problem", id: `problem-${index}`, textContent: message });
    const holder = control.matches(".step") ? control.querySelector(".step-own") : control.closest("[data-problems]");
    const before = holder.querySelector(":scope > .help, :scope > .step-body");
    holder.insertBefore(note, before);
    control.setAttribute("aria-invalid", "true");
    control.setAttribute("aria-errormessage", note.id);
  }
  summary.firstElementChild.focus();
}

on({
  async "show-problem"(link) {
    await reveal([link.dataset.control]);
    const control = nearest(link.dataset.control);
    if (!control) return;
    const holder = control.closest("[data-problems]");
    (control.matches("input:not([type=hidden]), select, textarea") ? control : firstControl(control) ?? firstControl(holder))?.focus();
    holder.querySelector(".problem")?.scrollIntoView({ block: "center" });
  },
});
