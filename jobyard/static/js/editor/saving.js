// Saving without leaving the page, and asking before changes are left behind.

import { form, tell } from "./form.js";
import { clearProblems, showProblems } from "./problems.js";
import { post, reporting } from "./server.js";

let changes = 0;
let savedChanges = 0;
let busy = false;

form.addEventListener("editor:change", () => {
  changes += 1;
  tell("Unsaved changes");
});

addEventListener("beforeunload", (event) => {
  if (changes !== savedChanges) event.preventDefault();
});

// The secrets that were sent are stored now, and have no more business in the page.
function forgetSecrets(sent) {
  for (const secret of form.querySelectorAll(".secret")) {
    const [control, remove] = secret.querySelectorAll("input, textarea");
    if (control.value !== sent.get(control.name)?.replaceAll("\r\n", "\n")) continue;
    if (control.value || remove?.checked) secret.toggleAttribute("data-stored", Boolean(control.value));
    control.value = "";
    if (remove) remove.checked = false;
  }
}

async function save(submitter) {
  const sent = new FormData(form, submitter);
  const sentChanges = changes;
  tell("Saving…");
  const reply = await post(form.action, sent).finally(() => tell("Not saved"));
  clearProblems();
  if (reply.problems) return showProblems(reply);
  savedChanges = sentChanges;
  tell(changes === savedChanges ? reply.note : "Unsaved changes");
  if (form.elements.based_on) form.elements.based_on.value = reply.revision;
  forgetSecrets(sent);
  if (reply.location) location.assign(reply.location);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (busy) return;
  busy = true;
  await reporting(() => save(event.submitter)).finally(() => (busy = false));
});

addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});
