import { picture, request } from "./api.js";
import { h } from "./dom.js";
import { poll } from "./polling.js";
import { second } from "./words.js";

const PAUSE = 700;

/**
 * The panorama or one camera, kept fresh. A picture that is no longer live is greyed, and says why.
 * `annotate` is asked along with each picture, and resolves to what redraws the overlay for it.
 */
export function livePicture(signal, { camera, overlay, annotate } = {}) {
  const image = h("img", {
    alt: camera === undefined ? "The panorama now" : `Camera ${camera} now`,
  });
  const stamp = h("span.stamp");
  const stage = h(".stage", image, overlay, stamp);

  async function refresh() {
    const fetching = request(picture({ camera })).then((response) => response.blob());
    const [blob, draw] = await Promise.all([fetching, annotate?.()]);
    URL.revokeObjectURL(image.src);
    if (signal.aborted) return;
    image.src = URL.createObjectURL(blob);
    draw?.();
    mark(false, `Live · ${second(Date.now())}`);
  }

  function mark(stale, text) {
    stage.classList.toggle("stale", stale);
    stamp.textContent = text;
  }

  document.addEventListener("visibilitychange", () => mark(true, "Not live"), { signal });
  poll(signal, PAUSE, refresh, (error) => mark(true, `Not live: ${error.message}`));
  return stage;
}
