// What the screens share: requests, messages and the address. Users' text only ever becomes text.
"use strict";

const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const address = (path) => `${path}?token=${encodeURIComponent(token)}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
const named = (track) => [track.artist, track.title].filter(Boolean).join(" – ");
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function clock(seconds) {
  const whole = Math.round(seconds || 0);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

const messageBox = () => element("div", { className: "message", role: "status" });

// Replace what a message box says. Each part is a paragraph, and empty ones are left out.
function say(box, ...parts) {
  box.replaceChildren(...parts.filter(Boolean).map((part) => (part.nodeType ? part : element("p", {}, part))));
}

function complain(box, text) {
  say(box, element("p", { className: "error", role: "alert" }, text));
  box.scrollIntoView({ block: "nearest" });
}

// Run an action whose progress and failure appear in a box, in place of what the box said before.
async function reporting(box, action) {
  say(box);
  const bar = element("progress", { ariaLabel: "Working" });
  const timer = setTimeout(() => box.append(bar), 300);
  try {
    await action();
  } catch (error) {
    complain(box, error.message);
  } finally {
    clearTimeout(timer);
    bar.remove();
  }
}

// Return an event handler that does nothing while an earlier action of the same box is running.
// It then rests for some milliseconds, if a slip of the finger could otherwise act on something unseen.
function once(box, action, rest = 0) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (box.dataset.busy) return;
    box.dataset.busy = "true";
    await reporting(box, () => action(event));
    await pause(rest);
    delete box.dataset.busy;
  };
}

function button(text, onclick, { label, className = "plain" } = {}) {
  return element("button", { type: "button", className, ariaLabel: label ?? null, onclick }, text);
}

// Ask in a message box before doing something that cannot be taken back.
function confirmIn(box, question, verb, action) {
  const yes = button(verb, once(box, action), { className: "" });
  say(box, question, element("p", {}, yes, " ", button("Cancel", () => say(box))));
}

// The second click of a double click would land on whatever has taken the first one's place.
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest("footer") || !event.target.closest("button, a, input[type=checkbox]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

async function fetched(path, options) {
  const response = await fetch(address(path), options).catch(() => {
    throw new Error("smlentf does not answer. Start `smlentf review` again, and open its new address.");
  });
  const body = await response.json().catch(() => ({ error: "That failed, and the terminal says why." }));
  if (body.error) throw new Error(body.error);
  return body;
}

function showTask(task) {
  $("busy").hidden = !task;
  if (!task) return;
  const bar = $("busy").querySelector("progress");
  const text = task.total ? `${task.doing}: ${task.done.toLocaleString("en")} of ${task.total.toLocaleString("en")}` : `${task.doing}…`;
  if ($("doing").textContent !== text) $("doing").textContent = text;
  if (task.total) Object.assign(bar, { max: task.total, value: task.done });
  else bar.removeAttribute("value");
}

// Wait for a task on the server, and return its result with its warnings.
async function finished(number) {
  try {
    for (let delay = 40; ; delay = Math.min(2 * delay, 300)) {
      const state = await fetched(`work/${number}`);
      if ("result" in state) return { ...state.result, warnings: state.warnings };
      showTask(state);
      await pause(delay);
    }
  } finally {
    showTask(null);
  }
}

async function api(name, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetched(`api/${name}`, options);
  return "work" in reply ? finished(reply.work) : reply;
}

// The address holds the screen and all that it shows, as in #browse?tag=calm&tag=piano.
function place() {
  const [screen, query] = location.hash.slice(1).split("?");
  return { screen, state: new URLSearchParams(query) };
}

function hashOf(screen, state = {}) {
  const query = String(new URLSearchParams(state));
  return `#${screen}${query && `?${query}`}`;
}

function goTo(screen, state) {
  if (location.hash !== hashOf(screen, state)) history.pushState(null, "", hashOf(screen, state));
  return draw();
}

const remember = (screen, state) => history.replaceState(null, "", hashOf(screen, state));
const numberIn = (state, name) => (/^\d+$/.test(state.get(name)) ? Number(state.get(name)) : null);

let drawn = 0; // This counts the drawings, so that a slow reply does not draw over a later one.

// Show some sections, and return a function that tells whether they are still the ones to fill.
function show(...ids) {
  const isNew = $(ids[0]).hidden;
  for (const section of document.querySelectorAll("section")) section.hidden = !ids.includes(section.id);
  if (isNew) {
    for (const id of ids) for (const box of $(id).querySelectorAll(".message")) say(box);
    $(ids[0]).querySelector("h2").focus();
  }
  const mine = ++drawn;
  return () => mine === drawn;
}

async function knownTags() {
  const { tags } = await api("tags");
  $("tag-names").replaceChildren(...tags.map(({ tag }) => element("option", { value: tag })));
  return tags;
}

function failureList(heading, failures) {
  if (!failures?.length) return "";
  const items = failures.map(([path, cause]) => element("li", {}, `${path}: ${cause}.`));
  return element("details", { open: failures.length < 4 }, element("summary", {}, heading), element("ul", { className: "plain-list" }, ...items));
}
