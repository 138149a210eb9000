import { alertRow } from "./alerts.js";
import { ask, command, request } from "./api.js";
import { h, redrawing } from "./dom.js";
import { acting } from "./feedback.js";
import { healthRows } from "./health.js";
import { icon } from "./icons.js";
import { livePicture } from "./live.js";
import { facts, heading, notice } from "./pieces.js";
import { poll } from "./polling.js";
import { joined, when } from "./words.js";

const PAUSE = 2000;
const LATEST = 3;

export async function homeView({ signal }) {
  const [state, notices, latest, health] = [
    h(".stack", { "aria-live": "polite" }),
    h(".stack"),
    h(".list"),
    h(""),
  ];
  const order = (op, values) => acting(() => command(op, values).then(refresh));

  const showState = redrawing(state, ({ armed, changed, error }) => {
    if (error) return notice("bad", error, "whether it is armed is not known; trying again");
    const since = h("small", joined(when(changed.time), changed.source));
    return h(
      armed ? ".card.row.state.good" : ".card.row.state",
      icon(armed ? "armed" : "disarmed"),
      h(".grow", h("strong", armed ? "Armed" : "Disarmed"), since),
      h(
        armed ? "button" : "button.primary",
        { onclick: order(armed ? "disarm" : "arm") },
        armed ? "Disarm" : "Arm",
      ),
    );
  });
  const resume = h("button", { onclick: order("snooze", { minutes: 0 }) }, "Resume");
  const showNotices = redrawing(notices, ({ snoozed, problems }) => [
    snoozed && notice("warn", "texts are snoozed", `until ${when(snoozed)}`, resume),
    Object.entries(problems).map(([name, text]) => notice("warn", name, text)),
  ]);
  const showLatest = redrawing(latest, (alerts) =>
    alerts.length ? alerts.map(alertRow) : h("p.row.muted", "None so far."),
  );
  const showHealth = redrawing(health, facts);

  function showStatus(status) {
    showState({ armed: status.armed, changed: status.armed_changed });
    showNotices({ snoozed: status.snoozed_until, problems: status.problems });
    showHealth(healthRows(status));
  }

  // A failed disk loses the list of alerts, but must not take the switch with it.
  const refresh = async () => showStatus(await ask("status"));
  const refreshLatest = async () => showLatest((await ask("alerts", { limit: LATEST })).items);
  const signOut = acting(() =>
    request("sign-out", { method: "POST" }).then(() => location.reload()),
  );

  const panorama = livePicture(signal);
  poll(signal, PAUSE, refreshLatest);
  const status = await ask("status");
  showStatus(status);
  poll(signal, PAUSE, refresh, (error) => showState({ error: error.message }));
  return [
    [heading(status.device), panorama, state, notices],
    [h("h2", "Latest alerts"), latest, h("h2", "Health"), health],
    h("button", { onclick: signOut }, "Sign out"),
  ];
}
