// The Share button: the join link, its QR code, and how many have come.

import { refusalIn } from "../web/refusal.js";

const COUNT_MS = 1000;
const dialog = document.getElementById("invitation");
let timer = 0;

async function count() {
  const line = document.getElementById("attendance");
  const response = line && (await fetch("/fragments/attendance").catch(() => null));
  if (!response?.ok) return;
  const { following, exploring, preparing } = await response.json();
  line.textContent = `${following} following${exploring ? `, ${exploring} exploring alone` : ""}`;
  if (preparing) line.append(". The lessons are being made ready for explorers.");
}

async function invite() {
  const body = dialog.querySelector(".invitation");
  const response = await fetch("/fragments/invitation").catch(() => null);
  if (response?.ok) body.innerHTML = await response.text();
  else
    body.textContent = response ? await refusalIn(response) : "ecstep does not answer. Is it still running?";
  dialog.showModal();
  clearInterval(timer);
  timer = setInterval(count, COUNT_MS);
  count();
}

document.getElementById("share").addEventListener("click", invite);
dialog.addEventListener("close", () => clearInterval(timer));
