// Loaded before the page is drawn, so that a dark page never flashes white.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const preferred = () => localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");

  const apply = (theme) => {
    document.documentElement.dataset.bsTheme = theme;
    document.dispatchEvent(new Event("themechange"));
  };

  apply(preferred());
  system.addEventListener("change", () => apply(preferred()));
  addEventListener("beforeprint", () => apply("light"));
  addEventListener("afterprint", () => apply(preferred()));
  document.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-switch-theme]")) return;
    localStorage.setItem("theme", preferred() === "dark" ? "light" : "dark");
    apply(preferred());
  });
}
