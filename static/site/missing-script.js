// A classic script, so that it runs when the page's modules cannot, because one of them has not arrived.

addEventListener(
  "error",
  ({ target }) => {
    if (!(target instanceof HTMLScriptElement)) return;
    const box = document.getElementById("engine-progress");
    document.documentElement.dataset.engine = "failed";
    box.dataset.trouble = "";
    box.querySelector("[role=alert]").textContent = "Part of this page could not be downloaded.";
  },
  { capture: true },
);

// The address holds the view and the storage holds the text, so a reload loses nothing.
document.addEventListener("click", ({ target }) => target.id === "try-again" && location.reload());
