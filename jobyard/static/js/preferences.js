// Runs before the first paint, so that a page never flashes in the wrong theme.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const applyTheme = () => {
    const chosen = localStorage.getItem("jobyard-theme") ?? "system";
    root.dataset.chosenTheme = chosen;
    root.dataset.bsTheme = chosen !== "system" ? chosen : system.matches ? "dark" : "light";
  };
  applyTheme();
  system.addEventListener("change", applyTheme);
  addEventListener("storage", applyTheme);
  addEventListener("click", (event) => {
    const choice = event.target.closest("[data-theme]");
    if (!choice) return;
    localStorage.setItem("jobyard-theme", choice.dataset.theme);
    applyTheme();
  });

  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  document.cookie = `jobyard_zone=${zone}; path=/; max-age=31536000; samesite=lax`;
}
