import { h } from "./dom.js";
import { acting } from "./feedback.js";
import { outline } from "./outline.js";
import { field, select } from "./pieces.js";

export const KINDS = {
  zone: {
    title: "Zone",
    meaning: "Names a place in alerts and filters. The configuration can limit a rule to it.",
  },
  ignore: {
    title: "Ignore mask",
    meaning: "What moves here is ignored, but still shows in pictures and clips.",
  },
  privacy: {
    title: "Privacy mask",
    meaning: "Blacked out from now on: never watched, stored or shown.",
  },
};

export const kindOf = (area) => area.kind ?? "zone";

/** Draws or changes one area. `save` takes it in the service's form, and `leave` ends the drawing. */
export function areaForm(layer, size, area, { save, leave, signal }) {
  const kind = select(
    "Kind",
    "kind",
    Object.entries(KINDS).map(([value, { title }]) => [title, value]),
  );
  const name = field("Name", {
    name: "name",
    value: area.name,
    maxlength: 40,
    required: "",
    autocapitalize: "off",
  });
  const meaning = h("small");
  kind.control.value = kindOf(area);
  const shape = outline(layer, size, area.points, () => kind.control.value, signal);
  const button = (text, onclick) => h("button", { type: "button", onclick }, text);

  function explain() {
    name.hidden = name.control.disabled = kind.control.value !== "zone";
    meaning.textContent = KINDS[kind.control.value].meaning;
    shape.draw();
  }

  async function submit() {
    if (shape.points().length < 3) return "Tap at least three corners on the picture";
    const own = name.hidden ? { kind: kind.control.value } : { name: name.control.value.trim() };
    return save({ camera: area.camera, points: shape.points(), ...own });
  }

  kind.control.onchange = explain;
  explain();
  return h(
    "form.card.stack",
    { onsubmit: acting(submit) },
    h("p", "Tap the picture at each corner. Drag a corner to move it."),
    [
      h(".pair", button("Undo", shape.undo), button("Rectangle", shape.square)),
      h(".pair", kind, name),
      meaning,
    ],
    h(".pair", button("Cancel", leave), h("button.primary", "Save")),
  );
}
