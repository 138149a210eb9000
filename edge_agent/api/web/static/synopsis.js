import { ask, request, videoFile } from "./api.js";
import { fill, h } from "./dom.js";
import { sheet } from "./feedback.js";
import { icon } from "./icons.js";
import { box, overlay, pointOf, scale } from "./overlay.js";
import { failure, heading, iconButton } from "./pieces.js";
import { clipPlayer, silentVideo } from "./player.js";
import { figureNear, figuresAt } from "./sidecar.js";
import { capital, joined, length, period, second, when } from "./words.js";

const FINGER = 24;

const nameOf = ({ label, rules }) => joined(label === "other" ? "Mover" : capital(label), rules);

async function openFootage(figure) {
  const absent = new Error("no clip of this moment is stored");
  const content = await ask("footage", { tube: figure.tube, time: figure.time.toISOString() }).then(
    (clip) => clipPlayer(clip, clip.at).element,
    (error) => failure(error.status === 404 ? absent : error),
  );
  sheet(joined(nameOf(figure), when(figure.time, second)), content);
}

/** The browser's own controls would lie over the picture and take the taps meant for people. */
function transport(video, toggle, { frames, rate }) {
  const button = iconButton("play", "Play", toggle);
  const clock = h("small.clock");
  const oninput = () => (video.pause(), (video.currentTime = (slider.valueAsNumber + 0.5) / rate));
  const slider = h("input", {
    type: "range",
    max: frames - 1,
    value: 0,
    "aria-label": "Position",
    oninput,
  });

  function show() {
    fill(button, icon(video.paused ? "play" : "pause"));
    button.setAttribute("aria-label", video.paused ? "Play" : "Pause");
  }

  function follow() {
    slider.value = Math.floor(video.currentTime * rate);
    clock.textContent = `${length(video.currentTime)} / ${length(frames / rate)}`;
    slider.setAttribute("aria-valuetext", clock.textContent);
  }

  video.addEventListener("play", show);
  video.addEventListener("pause", show);
  video.addEventListener("timeupdate", follow);
  follow();
  return h(".row", button, slider, clock);
}

export async function synopsisView({ id, signal }) {
  const sidecar = await (await request(videoFile(id, "json"), { signal })).json();
  const [width, height] = sidecar.size;
  const video = silentVideo({
    src: videoFile(id),
    loop: "",
    "aria-label": "The synopsis",
    onplay: mark,
    onpause: mark,
    onseeked: mark,
  });
  const layer = overlay(sidecar.size, { class: "tappable", "aria-hidden": true, onclick: tap });
  const people = h(".chips", { role: "group", "aria-label": "In this frame" });
  const toggle = () => (video.paused ? video.play() : video.pause());
  video.style.aspectRatio = `${width} / ${height}`;

  /** While paused, everyone is outlined, and also listed for keyboards and screen readers. */
  function mark() {
    const figures = video.paused ? figuresAt(sidecar, video.currentTime) : [];
    const button = (figure) =>
      h(
        figure.rules.length ? "button.bad" : "button",
        { onclick: () => openFootage(figure), title: nameOf(figure) },
        joined(`#${figure.tube}`, second(figure.time)),
      );
    fill(
      layer,
      figures.map((figure) => box(figure.rules.length ? "alarm" : "plain", figure.box)),
    );
    fill(people, figures.sort((a, b) => a.box[0] - b.box[0]).map(button));
  }

  function tap(event) {
    const figure = figureNear(
      figuresAt(sidecar, video.currentTime),
      pointOf(event, layer),
      FINGER * scale(layer),
    );
    if (!figure) return toggle();
    video.pause();
    openFootage(figure);
  }

  return [
    heading("Synopsis", period(...sidecar.period.map((micros) => micros / 1000)), "#/synopses"),
    [h(".stage", video, layer), transport(video, toggle, sidecar)],
    [h("p.muted", "Tap anyone to see the original footage of that moment."), people],
    h(
      "a.button",
      { href: videoFile(id), download: `synopsis-${id}.mp4` },
      icon("download"),
      "Save the video",
    ),
  ];
}
