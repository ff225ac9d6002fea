// The members of a set: links that follow a rename, offered parameters, and the live diagram.

import { changed, firstControl, form, on } from "./form.js";
import { Failure, element, post } from "./server.js";

const LINKS = ["on_success", "on_warning", "on_error"];
const TYPING_PAUSE = 150;

const members = document.getElementById("members");
const preview = document.getElementById("set-preview");
const mode = form.elements["d.mode"];

const rows = () => [...members.querySelector("ol").children];
const idOf = (row) => row.firstElementChild.value;
const control = (row, key) => document.getElementById(`d.steps.${idOf(row)}.${key}`);
const nameOf = (row) => control(row, "name").value.trim();
const rowOf = (inner) => inner.closest(".of-records > ol > .item");
const linkChoices = () => members.querySelectorAll("[data-link]");

// An option knows its member by the row's id, which a rename leaves alone.
function optionFor(row, option = new Option()) {
  option.dataset.member = idOf(row);
  option.value = option.text = nameOf(row) || "Unnamed";
  return option;
}

function tieLinks() {
  const named = new Map(rows().map((row) => [nameOf(row).toLowerCase(), row]));
  for (const option of members.querySelectorAll("option[data-member]")) {
    const row = named.get(option.value.trim().toLowerCase());
    if (row) option.dataset.member = idOf(row);
  }
}

// The other members are listed only when a choice is used, as a long set would need very many options.
function offerMembers({ target }) {
  if (!target.matches("[data-link]")) return;
  const listed = [...target.querySelectorAll("[data-member]")];
  const chosen = listed.find((option) => option.selected);
  for (const option of listed) if (option !== chosen) option.remove();
  const others = rows().filter((row) => row !== rowOf(target) && nameOf(row));
  target.append(...others.map((row) => (idOf(row) === chosen?.dataset.member ? chosen : optionFor(row))));
  if (chosen) chosen.selected = true;
}

function followMembers() {
  const byId = new Map(rows().map((row) => [idOf(row), row]));
  for (const option of members.querySelectorAll("option[data-member]")) {
    const row = byId.get(option.dataset.member);
    if (!row) option.text = `${option.value} (removed)`;
    else if (option.value.trim().toLowerCase() !== nameOf(row).toLowerCase()) optionFor(row, option);
  }
  // A disabled choice is not posted, yet is still there if the set turns serial again.
  for (const choice of linkChoices()) choice.disabled = choice.closest(".field").hidden = mode.value === "parallel";
}

function offerParameters(row, declared) {
  const list = control(row, "parameters");
  if (!list) return;
  const given = [...list.querySelectorAll(".item-key > .form-control")].map(({ value }) => value.toLowerCase());
  const offers = list.querySelector(".offers") ?? list.appendChild(element("div", { className: "offers" }));
  const wanted = declared.filter(({ name }) => !given.includes(name.toLowerCase()));
  if (offers.dataset.offered === JSON.stringify(wanted)) return;
  offers.dataset.offered = JSON.stringify(wanted);
  offers.replaceChildren(
    ...wanted.map(({ name, required, about }) => {
      const textContent = `Set ${name}${required ? " (no default)" : ""}`;
      const button = element("button", { type: "button", className: "btn btn-sm", textContent, title: about, value: name });
      button.dataset.do = "member-parameter";
      return button;
    }),
  );
}

let latest;

async function redraw() {
  const asked = (latest = rows());
  const steps = asked.map((row) => ({
    id: idOf(row),
    name: nameOf(row).toWellFormed(),
    target: control(row, "target").value.toWellFormed(),
    select_state: control(row, "select_state").checked,
    ...Object.fromEntries(LINKS.map((key) => [key, control(row, key).value.toWellFormed()])),
  }));
  try {
    const { html, parameters } = await post(members.dataset.sketch, { set: JSON.stringify({ mode: mode.value, steps }) });
    if (asked !== latest) return;
    const scrolled = preview.firstElementChild?.scrollTop;
    preview.innerHTML = html;
    preview.firstElementChild.scrollTop = scrolled;
    for (const row of asked) offerParameters(row, parameters[idOf(row)] ?? []);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    preview.replaceChildren(element("p", { className: "card-body text-secondary m-0", textContent: error.message }));
  }
}

let timer;

form.addEventListener("editor:change", ({ target }) => {
  if (target !== mode && !members.contains(target)) return;
  followMembers();
  clearTimeout(timer);
  timer = setTimeout(redraw, TYPING_PAUSE);
});

members.addEventListener("focusin", offerMembers);
members.addEventListener("pointerdown", offerMembers);

// A member without a name takes its target's.
members.addEventListener("change", ({ target }) => {
  const row = rowOf(target);
  if (!row || target !== control(row, "target") || nameOf(row)) return;
  control(row, "name").value = target.value.split("/").at(-1);
  changed(row);
});

preview.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link) return;
  event.preventDefault();
  const fields = document.getElementById(link.hash.slice(1));
  if (!fields) return;
  fields.scrollIntoView({ block: "center" });
  firstControl(fields).focus({ preventScroll: true });
});

on({
  "member-parameter"(button) {
    const list = button.closest(".rows");
    list.querySelector(":scope > .adder").click();
    const [key, value] = list.querySelector("ol").lastElementChild.querySelectorAll(".form-control");
    key.value = button.value;
    value.placeholder = button.title;
    value.focus();
    changed(list);
  },
});

tieLinks();
followMembers();
redraw();
