// Lists the events of an iCalendar file, for the author to tick those that are holidays.

import { changed, on } from "./form.js";
import { element, post, reporting } from "./server.js";

const MOST_BYTES = 2 * 1024 * 1024;

const events = document.querySelector(".events");
const [file, filter, status, list] = ["[type=file]", "[type=search]", "[role=status]", "ul"].map((selector) =>
  events.querySelector(selector),
);
const boxOf = (row) => row.querySelector("[type=checkbox]");

async function read(chosen) {
  status.textContent = chosen.size > MOST_BYTES ? "The file is larger than 2 MB." : "Reading…";
  if (chosen.size > MOST_BYTES) return;
  const { html, warnings } = await post(events.dataset.url, { text: await chosen.text() });
  const known = new Map([...list.children].map((row) => [row.dataset.name, row]));
  const rows = [...element("template", { innerHTML: html }).content.children];
  for (const row of rows) {
    const older = known.get(row.dataset.name);
    boxOf(row).checked = Boolean(older && boxOf(older).checked);
    older?.remove();
    list.append(row);
  }
  const replaced = rows.some((row) => known.has(row.dataset.name)) ? " Those listed before now have its dates." : "";
  const found = rows.length ? `Tick the events of ${chosen.name} that are holidays.${replaced}` : "No events were found.";
  status.textContent = [found, ...warnings].join("\n");
  narrow();
  changed(events);
}

function narrow() {
  const words = filter.value.toLowerCase();
  for (const row of list.children) row.hidden = !row.dataset.name.toLowerCase().includes(words);
}

function tickShown(checked) {
  for (const row of list.children) if (!row.hidden) boxOf(row).checked = checked;
  changed(events);
}

file.addEventListener("change", () => file.files[0] && reporting(() => read(file.files[0])));
filter.addEventListener("input", (event) => {
  event.stopPropagation(); // filtering changes nothing that is saved
  narrow();
});
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
on({ "events-tick": () => tickShown(true), "events-untick": () => tickShown(false) });
