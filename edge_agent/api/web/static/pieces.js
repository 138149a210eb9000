// Small things that several views show.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { capital } from "./words.js";

export function heading(title, detail, back) {
  document.title = title;
  const link = back && h("a.button.round", { href: back, "aria-label": "Back" }, icon("back"));
  return h("header.row", link, h(".grow", h("h1", title), detail && h("small", detail)));
}

export const notice = (tone, title, detail, action) =>
  h(
    `.notice.row.${tone}`,
    h(".grow", h("strong", capital(title)), detail && h("small", capital(detail))),
    action,
  );

export const failure = (error) => h(".notice.bad", { role: "alert" }, capital(error.message));

/** Rows of a name and a value. One without a value is left out. */
export const facts = (rows) =>
  h(
    "dl.list",
    rows.map(([name, value]) => value && h(".row", h("dt", name), h("dd", value))),
  );

/** `choices` are pairs of a text and its value. */
export const select = (label, name, choices) =>
  h(
    "label",
    label,
    h(
      "select",
      { name },
      choices.map(([text, value]) => h("option", { value }, text)),
    ),
  );

export const field = (label, attributes) => h("label", label, h("input", attributes));

export const chip = (text, pressed, onclick) =>
  h("button", { type: "button", "aria-pressed": String(pressed), onclick }, text);

export const iconButton = (name, label, onclick) =>
  h("button.round", { type: "button", "aria-label": label, onclick }, icon(name));

/** Show other values of this view's address, without a step in the history. */
export const revise = (values) =>
  location.replace(`${location.hash.split("?")[0]}?${new URLSearchParams(values)}`);
