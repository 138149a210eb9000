import { videoFile } from "./api.js";
import { fill, h } from "./dom.js";
import { chip } from "./pieces.js";
import { joined, second } from "./words.js";

/** Muted and inline, or phones would refuse to start it. */
export function silentVideo(attributes) {
  const video = h("video", { autoplay: "", playsinline: "", ...attributes });
  video.muted = true;
  return video;
}

/** Original clips, with the time of day over them. One that ends leads into its camera's next. */
export function clipPlayer(first, at, poster) {
  const stamp = h("span.stamp");
  const choices = h(".chips.scrolling", { role: "group", "aria-label": "Clips" });
  const video = silentVideo({
    controls: "",
    poster,
    "aria-label": "Original footage",
    ontimeupdate: () => say(second(Date.parse(playing.start) + 1000 * video.currentTime)),
    onerror: () => say("this clip cannot be played"),
    onended: () => {
      const next = clips.find(
        (clip) => clip.camera === playing.camera && clip.start > playing.start,
      );
      if (next) play(next, Math.max(0, (Date.parse(playing.end) - Date.parse(next.start)) / 1000));
    },
  });
  const say = (text) => (stamp.textContent = joined(`Camera ${playing.camera}`, text));
  let playing;
  let clips = [];

  function play(clip, position) {
    playing = clip;
    video.src = `${videoFile(clip.id)}#t=${position.toFixed(2)}`;
    offer(clips);
  }

  /** All the clips that there are to choose from, oldest first. */
  function offer(all) {
    clips = all;
    const name = (clip) => joined(`Camera ${clip.camera}`, second(clip.start));
    fill(
      choices,
      all.length > 1 &&
        all.map((clip) => chip(name(clip), clip.id === playing.id, () => play(clip, 0))),
    );
  }

  play(first, at);
  return { element: h(".stack", h(".stage", video, stamp), choices), offer };
}
