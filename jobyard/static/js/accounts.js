// Copying what is shown only once.

addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.innerText);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // browsers keep the clipboard from pages served without TLS
  }
});

// However the dialog of a new token is closed, the list behind it is out of date.
addEventListener("close", ({ target }) => {
  const address = target.querySelector("[data-leave-for]")?.dataset.leaveFor;
  if (address) location.assign(address);
}, true);
