// What the views share. Users' text only ever goes into textContent.
"use strict";

const $ = (id) => document.getElementById(id);
const token = new URLSearchParams(location.search).get("token");
const address = (path) => `${path}?token=${encodeURIComponent(token)}`;
const percent = (share) => `${Math.round(100 * share)}%`;
const plural = (count, word) => `${count.toLocaleString("en")} ${word}${count === 1 ? "" : "s"}`;
const named = (track) => [track.artist, track.title].filter(Boolean).join(" – ");
const note = (text) => ($("note").textContent = text);

function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

// For an event's handler: a failure is shown on the page.
const reported = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  $("error").textContent = "";
  try {
    await action(event);
  } catch (error) {
    $("error").textContent = error.message;
  }
};

function button(text, action, label = text, className = "plain") {
  return element("button", { type: "button", className, ariaLabel: label, onclick: reported(action) }, text);
}

async function fetched(path, options) {
  const response = await fetch(address(path), options).catch(() => {
    throw new Error("smlentf does not answer. Start `smlentf review` again, and open its new address.");
  });
  const body = await response.json();
  if (body.error) throw new Error(body.error);
  return body;
}

async function waitFor(number) {
  const bar = document.querySelector("progress");
  try {
    for (;;) {
      const state = await fetched(`work/${number}`);
      if ("result" in state) return state.result;
      $("busy").hidden = false;
      if ($("doing").textContent !== `${state.doing}…`) $("doing").textContent = `${state.doing}…`;
      if (state.total) Object.assign(bar, { max: state.total, value: state.done });
      else bar.removeAttribute("value");
      await new Promise((resolve) => setTimeout(resolve, 250));
    }
  } finally {
    $("busy").hidden = true;
  }
}

// Long work runs one piece at a time, so a second piece waits for the first.
let working = Promise.resolve();

async function api(name, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return fetched(`api/${name}`, options);
}

function work(name, body) {
  working = working.catch(() => {}).then(async () => waitFor((await api(name, body)).work));
  return working;
}

let shown = 0; // Counts the changes of view, so that a slow reply does not draw over a later one.

function show(...ids) {
  for (const section of document.querySelectorAll("section")) section.hidden = !ids.includes(section.id);
  note("");
  $(ids[0]).querySelector("h2").focus();
  const mine = ++shown;
  return () => mine === shown;
}

// A format that the browser refuses is asked for again, converted.
function load(audio, track, converted = false) {
  audio.src = `${address(`audio/${track.track}`)}${converted ? "&convert" : ""}#t=${track.start ?? 0}`;
  audio.onerror = () => {
    if (!converted) load(audio, track, true);
    else if (audio.isConnected) $("error").textContent = `${named(track)} cannot be played. It may have been moved; skip it.`;
  };
}

let spare = { track: null, audio: null };

function prepare(track) {
  if (!track || spare.track === track.track) return;
  spare = { track: track.track, audio: element("audio", { preload: "auto", controls: true }) };
  load(spare.audio, track);
}

function play(track) {
  const old = $("player");
  prepare(track);
  const { audio } = spare;
  spare = { track: null, audio: null };
  old.onerror = null;
  old.pause();
  Object.assign(audio, { id: "player", volume: old.volume, muted: old.muted, autoplay: true });
  audio.setAttribute("aria-labelledby", "playing");
  old.replaceWith(audio);
  old.removeAttribute("src");
  old.load(); // Or it would keep its connection.
  $("playing").textContent = named(track);
  document.querySelector("footer").hidden = false;
  audio.play().catch(() => {}); // A browser may wait for the first click.
}

function trackRow(track, ...more) {
  const name = element("span", { className: "name", dir: "auto" }, track.title, element("small", {}, track.artist || track.album));
  return element("li", {}, button("Play", () => play(track), `Play ${named(track)}`), name, ...more);
}
