// A classic script in the head, so that the page never flashes in the other theme.
(() => {
  const root = document.documentElement;
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // storage is blocked, so the choice lasts for this page only
    }
  };
  const chosen = withStorage((storage) => storage.getItem("ecstep-theme"));
  if (chosen) root.dataset.theme = chosen;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem("ecstep-theme", root.dataset.theme));
    dispatchEvent(new Event("ecstep:theme"));
  });
})();
