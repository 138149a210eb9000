import { h } from "./dom.js";
import { chip, heading } from "./pieces.js";

const PARTS = [
  ["Aiming", "#/setup"],
  ["Zones and masks", "#/setup/areas"],
];

/** The top of both of the installer's views. */
export const setupHeading = (current) => [
  heading("Set up"),
  h(
    ".chips",
    PARTS.map(([name, place]) => chip(name, name === current, () => location.assign(place))),
  ),
];

export const swatch = (ink) => h(`span.swatch.ink-${ink}`);
