// The macro reference and Conceal. Both put a macro where the author last typed.

import { chooser } from "./chooser.js";
import { changed, form, on, tell } from "./form.js";
import { Failure, get, post } from "./server.js";

const reference = document.getElementById("macros");
const concealing = document.getElementById("conceal");
let lastTyped;

form.addEventListener("focusin", ({ target }) => {
  if (!target.matches("textarea, input:not([type])")) return;
  lastTyped = target.matches("#name, .step-title, .item-key *, .secret *") ? null : target;
});

function insert(macro) {
  if (!lastTyped?.offsetParent) return tell(`Copy this into a field: ${macro}`);
  lastTyped.setRangeText(macro, lastTyped.selectionStart, lastTyped.selectionEnd, "end");
  lastTyped.focus();
  changed(lastTyped);
}

const openReference = chooser(reference, (choice) => insert(choice.dataset.macro));

on({
  async macros(button) {
    reference.querySelector(".choices").innerHTML = (await get(button.dataset.url)).html;
    openReference();
  },
  conceal: () => concealing.showModal(),
});

concealing.addEventListener("submit", async (event) => {
  event.preventDefault();
  const reply = await post(event.target.action, new FormData(event.target)).catch((error) => {
    if (!(error instanceof Failure)) throw error;
    return { error: error.message };
  });
  concealing.querySelector(".problem").textContent = reply.error ?? "";
  if (reply.error) return;
  concealing.close();
  insert(reply.macro);
});

concealing.addEventListener("close", () => concealing.querySelector("form")?.reset());
