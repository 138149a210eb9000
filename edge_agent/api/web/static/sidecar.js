// Reading a synopsis's sidecar: who is where in a frame, and when that really was.

/** Each figure on screen so many seconds in: its placement, with its `box` and its real `time`. */
export function figuresAt({ placements, rate, frames }, seconds) {
  const frame = Math.min(frames, Math.floor(seconds * rate + 0.01) + 1);
  const isShown = ({ keys }) => keys[0][0] <= frame && frame <= keys.at(-1)[0];
  return placements.filter(isShown).map((placement) => {
    const next = placement.keys.findIndex(([key]) => key >= frame);
    const [from, to] = [placement.keys[Math.max(0, next - 1)], placement.keys[next]];
    const share = (frame - from[0]) / (to[0] - from[0] || 1);
    const [, left, top, right, bottom, milliseconds] = from.map(
      (value, i) => value + share * (to[i] - value),
    );
    return {
      ...placement,
      box: [left, top, right, bottom],
      time: new Date(placement.time / 1000 + milliseconds),
    };
  });
}

/** The figure under a finger, or else the nearest within its reach. Of several, the best centred. */
export function figureNear(figures, [x, y], reach) {
  const measured = figures.map((figure) => {
    const [left, top, right, bottom] = figure.box;
    const gap = Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
    return { figure, gap, offCentre: Math.hypot((left + right) / 2 - x, (top + bottom) / 2 - y) };
  });
  const [best] = measured.sort((a, b) => a.gap - b.gap || a.offCentre - b.offCentre);
  return best?.gap <= reach ? best.figure : undefined;
}
