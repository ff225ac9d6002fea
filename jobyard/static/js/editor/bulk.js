// Turns a step's list from rows into JSON, and back. One that cannot be read stays as it was typed.

import { fieldsIn } from "./cards.js";
import { on } from "./form.js";
import { Failure, parse, post } from "./server.js";

on({
  async bulk(button) {
    const list = button.parentElement;
    const about = { list: button.dataset.list, type: button.closest(".step").dataset.type };
    const { html, error } = await post(button.dataset.url, [...Object.entries(about), ...fieldsIn(list)]);
    if (error) throw new Failure(error);
    const switched = parse(html);
    list.replaceWith(switched);
    switched.lastElementChild.focus();
  },
});
