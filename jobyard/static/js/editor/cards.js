// Opening and closing step cards. A card gets its controls from the server when it is first opened.

import { form } from "./form.js";
import { post } from "./server.js";

const AT_ONCE = 25;

export const bodyOf = (card) => card.querySelector(".step-body");
const isFetched = (card) => !bodyOf(card).querySelector(`[name="${card.id}~kept"]`);

export const fieldsIn = (part) =>
  [...part.querySelectorAll("[name]")]
    .filter((control) => control.type !== "checkbox" || control.checked)
    .map((control) => [control.name, control.value]);

// Posts the cards' own controls, and hands each card the server's answer for it.
async function ask(url, cards, take) {
  for (let start = 0; start < cards.length; start += AT_ONCE) {
    const batch = cards.slice(start, start + AT_ONCE);
    const fields = batch.flatMap((card) => [["card", card.id], ...fieldsIn(card.querySelector(".step-own"))]);
    const answers = await post(url, fields);
    for (const card of batch) take(card, answers[card.id]);
  }
}

function show(card, open) {
  bodyOf(card).hidden = !open;
  card.querySelector(".tool-toggle").ariaExpanded = open;
}

export async function openCards(cards) {
  for (const card of cards.filter(isFetched)) show(card, true);
  const unfetched = cards.filter((card) => !isFetched(card));
  await ask(form.dataset.bodies, unfetched, (card, html) => {
    if (!isFetched(card)) bodyOf(card).innerHTML = html; // an earlier answer may be in use by now
    show(card, true);
  });
}

export async function closeCards(cards) {
  const open = cards.filter((card) => !bodyOf(card).hidden);
  for (const card of open) show(card, false);
  await ask(form.dataset.summaries, open, (card, summary) => {
    card.querySelector(".step-gist").textContent = summary;
  });
}
