// Answering a tap: toasts, busy buttons, and sheets that rise over the view.

import { h, stopVideos } from "./dom.js";
import { iconButton } from "./pieces.js";
import { capital } from "./words.js";

let fading;

export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = capital(text);
  clearTimeout(fading);
  fading = setTimeout(() => element.replaceChildren(), 3000 + 50 * text.length);
}

/** A handler that ignores further taps until `work` ends, and toasts its words or its failure. */
export const acting = (work) => async (event) => {
  const control = event.submitter ?? event.currentTarget;
  event.preventDefault();
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", true);
  const outcome = await work().catch((error) => error.message);
  control.removeAttribute("aria-busy");
  if (outcome) toast(outcome);
};

export function sheet(title, ...content) {
  const top = h(
    ".row",
    h("h2.grow", title),
    iconButton("close", "Close", () => dialog.close()),
  );
  const onclick = (event) => event.target === dialog && dialog.close();
  const onclose = () => (stopVideos(dialog), dialog.remove());
  const dialog = h("dialog", { "aria-label": title, onclick, onclose }, h(".stack", top, content));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to the value of the chosen pair of text and value, or to undefined. */
export const choose = (title, explanation, choices) =>
  new Promise((resolve) => {
    const button = ([text, value]) =>
      h("button", { onclick: () => (resolve(value), dialog.close()) }, text);
    const dialog = sheet(title, h("p.muted", explanation), choices.map(button));
    dialog.addEventListener("close", () => resolve());
  });
