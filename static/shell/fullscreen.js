// Keeps the full screen in step with what the page wants.
//
// The browser enters and leaves it some time after it is asked, and reports that later still. So the
// requests go one at a time, and an exit counts as the viewer's only if the present wish had been granted.

let isWanted = false;
let isGranted = false;
let requests = Promise.resolve();

const isFull = () => Boolean(document.fullscreenElement);

async function request() {
  if (isWanted && !isFull()) await document.documentElement.requestFullscreen();
  else if (!isWanted && isFull()) await document.exitFullscreen();
  isGranted = isWanted && isFull();
}

export function setFullScreen(isOn) {
  [isWanted, isGranted] = [isOn, false];
  // A frame may be refused the full screen, and the large layout serves without it.
  requests = requests.then(request).catch(() => {});
}

// The viewer can leave through the browser, which keeps that Escape to itself.
export function onViewerExit(listener) {
  const check = () => isGranted && !isFull() && listener();
  document.addEventListener("fullscreenchange", check);
  addEventListener("keydown", check, { capture: true }); // the next key may come before the report
}
