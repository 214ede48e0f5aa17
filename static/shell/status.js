// One line for whatever is not part of the view: progress, a lost connection, a refusal.

const element = document.getElementById("status");
const stopButton = Object.assign(document.createElement("button"), {
  type: "button",
  className: "small",
  textContent: "Stop waiting",
  title: "Stop waiting (Escape)",
});

export function showStatus(text, isError = false) {
  element.textContent = text;
  element.hidden = !text;
  element.classList.toggle("error", isError);
}

// The button stays in place while the text changes, so that no click is lost.
export function showWait(text, giveUp) {
  if (stopButton.isConnected) element.firstChild.data = text;
  else {
    showStatus(text);
    element.append(stopButton);
  }
  stopButton.onclick = giveUp;
}

// Returns whether there was a wait.
export function stopWaiting() {
  const isWaiting = stopButton.isConnected;
  if (isWaiting) stopButton.click();
  return isWaiting;
}

element.addEventListener("click", () => showStatus(""));
