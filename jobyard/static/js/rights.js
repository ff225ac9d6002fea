// The form for a grant: a role's button ticks its rights, and shows whether they are what is ticked.

const boxes = (form) => [...form.querySelectorAll("input[name=rights]:not([value=host])")];

function showRole(form) {
  const ticked = boxes(form).filter((box) => box.checked || box.value === "view");
  const rights = ticked.map((box) => box.value).join(" ");
  for (const button of form.querySelectorAll("[data-role]")) {
    button.ariaPressed = button.dataset.role === rights;
  }
}

addEventListener("click", ({ target }) => {
  const button = target.closest("[data-role]");
  if (!button) return;
  const rights = button.dataset.role.split(" ");
  for (const box of boxes(button.form)) {
    if (!box.disabled) box.checked = rights.includes(box.value);
  }
  showRole(button.form);
});

addEventListener("change", ({ target }) => {
  if (target.name === "rights") showRole(target.form);
  if (target.list?.id === "holders") {
    const named = [...target.list.options].filter((option) => option.value === target.value);
    if (named.length === 1) target.form.elements.to.value = named[0].dataset.to;
  }
});

document.addEventListener("htmx:after:swap", () => {
  const button = document.querySelector("[data-role]");
  if (button) showRole(button.form);
});
