import { ask } from "./api.js";
import { h } from "./dom.js";
import { acting } from "./feedback.js";
import { field, revise } from "./pieces.js";
import { day } from "./words.js";

const PAGE = 30;

/** An operation's records, newest first, under a heading for each day and a page at a time. */
export async function listing(op, values, { group, show, time = "time", empty }) {
  const days = h(".stack");
  const more = h("button", { onclick: acting(load) }, "Show older");
  let cursor, current;

  async function load() {
    const page = await ask(op, { ...values, limit: PAGE, cursor });
    for (const item of page.items) {
      if (current !== (current = day(item[time]))) days.append(h("h2", current), h(group));
      days.lastChild.append(show(item));
    }
    cursor = page.next;
    more.hidden = !cursor;
  }

  await load();
  return current ? [days, more] : h("p.empty", empty);
}

/** The field that starts a listing at an earlier day, and the `until` that it stands for. */
export function fromDay(values) {
  const onchange = (event) => revise({ ...values, day: event.target.value });
  const end = new Date(`${values.day}T23:59:59.999`);
  return {
    picker: field("Go back to", { type: "date", value: values.day, onchange }),
    until: Number.isNaN(end.getTime()) ? undefined : end.toISOString(),
  };
}
