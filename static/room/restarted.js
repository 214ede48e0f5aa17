// Goes on once this browser has opened the new link in another tab.
//
// It reloads only then, because a reload would cut short the opening of that link in this very tab.

let isLeaving = false;
addEventListener("beforeunload", () => {
  isLeaving = true;
});

setInterval(async () => {
  const response = await fetch(location.href).catch(() => null);
  if (response?.ok && !isLeaving) location.reload();
}, 2000);
