// The Apply YAML page.

import { Failure, post, reporting } from "./server.js";

const form = document.getElementById("apply");
const text = document.getElementById("apply-text");
const result = document.getElementById("apply-result");

// A file is loaded into the box, where a problem's line can be shown and mended.
document.getElementById("apply-file").addEventListener("change", ({ target }) => {
  reporting(async () => {
    const [file] = target.files;
    if (!file) return;
    const bytes = await file.arrayBuffer();
    try {
      text.value = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    } catch {
      throw new Failure(`${file.name} is not UTF-8 text.`);
    }
    result.replaceChildren();
  });
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  result.replaceChildren();
  reporting(async () => {
    result.innerHTML = (await post(form.action, new FormData(form, event.submitter))).html;
    result.firstElementChild.focus();
  });
});

result.addEventListener("click", (event) => {
  const line = event.target.closest("[data-line]")?.dataset.line;
  if (!line) return;
  event.preventDefault();
  const lines = text.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, before) => length + before.length + 1, 0);
  text.focus();
  text.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  text.scrollTop = ((line - 1) / lines.length) * text.scrollHeight - text.clientHeight / 2;
});
