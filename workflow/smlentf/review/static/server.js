// Call the server, and wait for its tasks.

import { $, pause } from "./dom.js";
import { worded } from "./wording.js";

const token = new URLSearchParams(location.search).get("token");

export const address = (path) => `${path}?token=${encodeURIComponent(token)}`;

const failure = (notice) => Object.assign(new Error(worded(notice)), { code: notice.code });

async function fetched(path, options) {
  const response = await fetch(address(path), options).catch(() => {
    throw failure({ code: "no_server" });
  });
  const unreadable = { error: { message: "That failed, and the terminal says why." } };
  const body = await response.json().catch(() => unreadable);
  if (body.error) throw failure(body.error);
  return body;
}

export function showTask(task) {
  $("busy").hidden = !task;
  if (!task) return;
  const bar = $("busy").querySelector("progress");
  const count = task.total && [task.done, task.total].map((each) => each.toLocaleString("en"));
  const text = count ? `${task.doing}: ${count.join(" of ")}` : `${task.doing}…`;
  if ($("doing").textContent !== text) $("doing").textContent = text;
  if (task.total) Object.assign(bar, { max: task.total, value: task.done });
  else bar.removeAttribute("value");
}

async function finished(number) {
  try {
    for (let delay = 40;; delay = Math.min(2 * delay, 300)) {
      const state = await fetched(`work/${number}`);
      if ("result" in state) return { ...state.result, warnings: state.warnings };
      showTask(state);
      await pause(delay);
    }
  } finally {
    showTask(null);
  }
}

// Return a route's reply, or the result of the task that it starts, with its warnings as text.
export async function api(name, body = {}) {
  const headers = { "Content-Type": "application/json" };
  let reply = await fetched(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
  if ("work" in reply) reply = await finished(reply.work);
  return { ...reply, warnings: reply.warnings.map(worded).filter(Boolean) };
}

// Train, and return a true sentence about the model.
export async function learn(replace = false) {
  const { note } = await api("learn", { replace });
  return note || `The model has learned ${replace ? "your tags and" : "all your"} answers.`;
}
