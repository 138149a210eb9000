// Shapes over a picture, in the picture's own pixels.

import { svg } from "./dom.js";

const PHONE_WIDTH = 360;

export function overlay([width, height], attributes = {}) {
  const sizes = { viewBox: `0 0 ${width} ${height}`, "font-size": (13 * width) / PHONE_WIDTH };
  return svg("svg", { ...sizes, ...attributes });
}

export const polygon = (ink, points) => svg(`polygon.ink-${ink}`, { points: points.join(" ") });
export const label = (text, [x, y]) => svg("text", { x, y }, text);

export const box = (ink, [left, top, right, bottom]) =>
  svg(`rect.ink-${ink}`, { x: left, y: top, width: right - left, height: bottom - top });

/** How many of the picture's pixels one of the screen's covers. */
export const scale = (layer) => 1 / layer.getScreenCTM().a;

export function pointOf(event, layer) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(
    layer.getScreenCTM().inverse(),
  );
  return [x, y];
}
