// Show a track: its cover, its names, its length and its tags.

import { $, button, clock, element, icon, named } from "./dom.js";
import { messageBox } from "./messages.js";
import { coverOf, toggle } from "./player.js";
import { api } from "./server.js";

// The cover is also the button that plays the track, and then the rest of a list.
export function coverButton(track, list) {
  const label = `Play ${named(track)}`;
  const made = button(icon("play"), () => toggle(track, list), { label, className: "cover" });
  made.prepend(coverOf(track.track));
  Object.assign(made.dataset, { cover: track.track, repeats: "" });
  return made;
}

export function names(track, about = [track.artist, track.album, clock(track.seconds)]) {
  const line = (name, className, text) =>
    element(name, { className, dir: "auto", title: text }, text);
  const below = line("small", "", about.filter(Boolean).join(" · "));
  return element("div", { className: "name" }, line("span", "title", track.title), below);
}

export function chip(text, className, ...controls) {
  const mark = className === "guess" && element("small", {}, " guess");
  return element(
    "li",
    { className },
    element("span", {}, element("bdi", {}, text), mark),
    ...controls,
  );
}

// Return a row of a list. `fill` gets the row's message box, and returns its buttons.
export function trackRow(track, fill, list) {
  const box = messageBox();
  const actions = element("div", { className: "actions" }, ...fill(box));
  const row = element(
    "li",
    { className: "track" },
    coverButton(track, list),
    names(track),
    actions,
    box,
  );
  row.dataset.track = track.track;
  return row;
}

// Fetch the tags, and offer their names in the fields that take one.
export async function knownTags() {
  const found = await api("tags");
  $("tag-names").replaceChildren(...found.tags.map(({ tag }) => element("option", { value: tag })));
  return found;
}
