// Keeps the preview beside a schedule's or calendar's form up to date.

import { form } from "./form.js";
import { post, reporting } from "./server.js";

const preview = document.getElementById("preview");
let timer;
let asked = 0;

async function refresh() {
  const mine = ++asked;
  const { html } = await post(preview.dataset.url, new FormData(form));
  if (mine === asked) preview.innerHTML = html;
}

form.addEventListener("editor:change", () => {
  clearTimeout(timer);
  timer = setTimeout(() => reporting(refresh), 200);
});

reporting(refresh);
