// Adding, moving and removing steps. The order of the cards in the page is all that the server reads.

import { bodyOf, closeCards, openCards } from "./cards.js";
import { chooser } from "./chooser.js";
import { changed, firstControl, form, newId, on, tell } from "./form.js";
import { get, parse, reporting } from "./server.js";

const canvas = document.getElementById("steps");
const top = canvas.querySelector(".steps-list");

const cardOf = (inner) => inner.closest(".step");
const parentOf = (card) => cardOf(card.parentElement);
const nameOf = (card) => card.querySelector(".step-title");
const listsOf = (card) => [...card.querySelectorAll(":scope > .branch > .steps-list")];
const allCards = () => [...canvas.querySelectorAll(".step")];

// A Switch holds only cases, and a case stands nowhere else.
function accepts(list, card) {
  return list.parentElement.dataset.holds === ("confined" in card.dataset ? card.dataset.type : "");
}

function makeSortable(within) {
  for (const list of within.querySelectorAll(".steps-list")) {
    Sortable.create(list, {
      group: { name: "steps", put: (to, _, card) => accepts(to.el, card) },
      handle: ".step-grip, .step-about",
      swapThreshold: 0.6,
      invertSwap: true,
      emptyInsertThreshold: 8,
      ghostClass: "step-landing",
      onStart: () => canvas.classList.add("dragging"),
      onEnd({ item, from, to, oldIndex, newIndex }) {
        canvas.classList.remove("dragging");
        if (from !== to || oldIndex !== newIndex) changed(item);
      },
    });
  }
}

function unusedName(stem) {
  const taken = new Set(allCards().map((card) => nameOf(card).value.trim().toLowerCase()));
  let number = 1;
  while (taken.has(`${stem}${number}`.toLowerCase())) number += 1;
  return `${stem}${number}`;
}

async function add(type, { list, before }) {
  const card = parse((await get(form.dataset.card, { type, card: newId() })).html);
  nameOf(card).value = unusedName(nameOf(card).value);
  list.insertBefore(card, before?.parentElement === list ? before : null);
  makeSortable(card);
  card.scrollIntoView({ block: "nearest" });
  (firstControl(bodyOf(card)) ?? nameOf(card)).focus();
  changed(card);
}

let wanted;
const openPalette = chooser(document.getElementById("palette"), (choice) => {
  reporting(() => add(choice.dataset.type, wanted));
});

function offer(list, before) {
  wanted = { list, before };
  const only = list.parentElement.dataset.holds;
  return only ? add(only, wanted) : openPalette();
}

// Where a card goes, as [list, the card that will follow it]. Past a list's end lies the next branch, then the outside.
function beyond(card, direction) {
  const lists = parentOf(card) ? listsOf(parentOf(card)) : [];
  const list = lists[lists.indexOf(card.parentElement) + direction];
  if (list && accepts(list, card)) return [list, direction > 0 ? list.firstElementChild : null];
  return outside(card, direction);
}

function outside(card, direction) {
  let parent = parentOf(card);
  while (parent && !accepts(parent.parentElement, card)) parent = parentOf(parent);
  return parent && [parent.parentElement, direction > 0 ? parent.nextElementSibling : parent];
}

function inside(card) {
  const lists = card.previousElementSibling?.querySelectorAll(".steps-list") ?? [];
  const list = [...lists].find((candidate) => accepts(candidate, card));
  return list && [list, null];
}

const PLACES = {
  up: (card) => (card.previousElementSibling ? [card.parentElement, card.previousElementSibling] : beyond(card, -1)),
  down: (card) => (card.nextElementSibling ? [card.parentElement, card.nextElementSibling.nextElementSibling] : beyond(card, 1)),
  out: (card) => outside(card, 1),
  in: inside,
};

function move(control, way) {
  const card = cardOf(control);
  const [list, before] = PLACES[way](card) ?? [];
  if (!list) return tell(`${nameOf(card).value} cannot move ${way} from here.`);
  list.insertBefore(card, before);
  control.focus();
  changed(card);
  const within = parentOf(card) ? ` in ${nameOf(parentOf(card)).value}` : "";
  tell(`Unsaved: ${nameOf(card).value} is now step ${[...list.children].indexOf(card) + 1}${within}.`);
}

on({
  ...Object.fromEntries(Object.keys(PLACES).map((way) => [`step-${way}`, (button) => move(button, way)])),
  "step-add": (button) => offer(button.parentElement.querySelector(".steps-list")),
  "step-add-before": (button) => offer(cardOf(button).parentElement, cardOf(button)),
  "step-toggle": (button) => (bodyOf(cardOf(button)).hidden ? openCards : closeCards)([cardOf(button)]),
  "steps-expand": () => openCards(allCards()),
  "steps-collapse": () => closeCards(allCards()),
  "step-remove"(button) {
    const card = cardOf(button);
    const held = card.querySelectorAll(".step").length;
    const steps = held === 1 ? "the step" : `the ${held} steps`;
    if (held && !confirm(`Remove ${nameOf(card).value} and ${steps} inside it?`)) return;
    const branch = card.closest(".branch");
    const next = card.nextElementSibling?.querySelector(".tool-toggle") ?? branch.querySelector(":scope > .adder");
    card.remove();
    next.focus();
    changed(branch);
  },
});

function warnIfNoneIsEnabled() {
  const allOff = canvas.querySelector(".steps-top [type=checkbox]")?.checked === false;
  const someOn = [...top.children].some((card) => card.querySelector(".step-enabled").checked);
  document.getElementById("no-step").hidden = !top.children.length || (someOn && !allOff);
}

form.addEventListener("editor:change", warnIfNoneIsEnabled);
warnIfNoneIsEnabled();
makeSortable(canvas);
