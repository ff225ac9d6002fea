// A dialog of choices with a search box: the palette of steps, and the macro reference.

export function chooser(dialog, choose) {
  const search = dialog.querySelector("[type=search]");
  const shown = () => [...dialog.querySelectorAll(".choice:not([hidden])")];
  const titleOf = (choice) => choice.querySelector("strong, code").textContent.toLowerCase();

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const section of dialog.querySelectorAll("section")) {
      for (const choice of section.querySelectorAll(".choice")) {
        const text = `${section.firstElementChild.textContent} ${choice.textContent}`.toLowerCase();
        choice.hidden = !words.every((word) => text.includes(word));
      }
      section.hidden = !section.querySelector(".choice:not([hidden])");
    }
    dialog.querySelector(".no-choice").hidden = shown().length > 0;
  }

  // A match in the title beats one in the description.
  function best() {
    const wanted = search.value.trim().toLowerCase();
    const tests = [(title) => title === wanted, (title) => title.includes(wanted), () => true];
    return tests.map((test) => shown().find((choice) => test(titleOf(choice)))).find(Boolean);
  }

  search.addEventListener("input", filter);
  dialog.addEventListener("keydown", (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) {
      event.preventDefault();
      const stops = [search, ...shown()];
      stops.at((stops.indexOf(document.activeElement) + move) % stops.length).focus();
    } else if (event.key === "Enter" && event.target === search) {
      event.preventDefault();
      best()?.click();
    }
  });
  dialog.addEventListener("click", ({ target }) => {
    const choice = target.closest(".choice");
    if (choice || target === dialog) dialog.close();
    if (choice) choose(choice);
  });

  return function open() {
    search.value = "";
    filter();
    dialog.showModal();
  };
}
