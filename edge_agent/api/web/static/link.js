// The page that a text's link opens: one alert, to look at.

import { alertView } from "./alert.js";
import { fill, h } from "./dom.js";
import { failure } from "./pieces.js";

const signIn = (alert) =>
  h("a.button", { href: `../../#/alerts/${alert.id}` }, "Sign in to keep, export or snooze");

const content = await alertView({ signal: new AbortController().signal, actions: signIn }).catch(
  failure,
);
fill(document.querySelector("main"), h(".stack", content));
