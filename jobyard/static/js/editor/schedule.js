// Shows the pickers that go with the chosen frequency. The others are disabled, so they are not posted.

import { form } from "./form.js";

const mode = form.elements["d.every~mode"];
const dayChoice = form.elements["day-choice"];

function show() {
  const byMonth = ["month", "year"].includes(mode.value);
  for (const group of form.querySelectorAll("[data-modes]")) {
    const { modes, days } = group.dataset;
    const applies = modes.split(" ").includes(mode.value) && (!days || !byMonth || days === dayChoice.value);
    group.hidden = group.disabled = !applies;
  }
  document.getElementById("unit").textContent = mode.value + (form.elements["d.every"].value === "1" ? "" : "s");
}

if (form.elements["d.business_day"].value) dayChoice.value = "business_day";
else if (form.querySelector("[data-key=weekdays] :checked")) dayChoice.value = "weekdays";

show();
form.addEventListener("input", show);
