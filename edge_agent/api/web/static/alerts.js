import { picture } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { fromDay, listing } from "./listing.js";
import { heading, revise, select } from "./pieces.js";
import { alertTitle, alertTone, capital, joined, percent, when } from "./words.js";

export const RULES = ["weapon", "intrusion", "loitering", "activity"];

export function alertRow(alert) {
  const thumbnail = alert.pictures.includes("crop")
    ? h("img.tile", {
        loading: "lazy",
        alt: "",
        src: picture({ alert: alert.id, picture: "crop" }),
      })
    : h(`span.tile.${alertTone(alert)}`, icon("warning"));
  const detail = joined(
    when(alert.time),
    alert.zones,
    alert.kept && "Kept",
    alert.false_alarm && "False alarm",
  );
  const score = h(`span.badge.${alertTone(alert)}`, { title: "Score" }, percent(alert.score));
  return h(
    "a.row",
    { href: `#/alerts/${alert.id}` },
    [thumbnail, h(".grow", h("strong", alertTitle(alert)), h("small", detail))],
    [alert.rule !== "health" && score, icon("next")],
  );
}

export async function alertsView({ values }) {
  const { picker, until } = fromDay(values);
  const kinds = select("Show", "rule", [
    ["All", ""],
    ...[...RULES, "health"].map((rule) => [capital(rule), rule]),
  ]);
  kinds.control.value = values.rule ?? "";
  kinds.control.onchange = () => revise({ ...values, rule: kinds.control.value });
  const looks = {
    group: ".list",
    show: alertRow,
    empty: values.rule || until ? "No alert matches." : "No alerts so far.",
  };
  return [
    heading("Alerts"),
    h(".pair", kinds, picker),
    await listing("alerts", { rule: values.rule, until }, looks),
  ];
}
