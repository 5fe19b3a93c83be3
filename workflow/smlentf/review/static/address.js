// The address holds the screen and all that it shows, as in #browse?tag=calm&tag=piano.

import { $ } from "./dom.js";
import { say } from "./messages.js";

let drawScreen;
let drawings = 0; // This counts them, so that a slow reply does not draw over a later one.

export const drawWith = (action) => (drawScreen = action);

export function draw() {
  drawings++;
  return drawScreen();
}

export function place() {
  const [screen, query] = location.hash.slice(1).split("?");
  return { screen, state: new URLSearchParams(query) };
}

export function hashOf(screen, state = {}) {
  const query = String(new URLSearchParams(state));
  return `#${screen}${query && `?${query}`}`;
}

export function goTo(screen, state) {
  if (location.hash !== hashOf(screen, state)) history.pushState(null, "", hashOf(screen, state));
  return draw();
}

export const remember = (screen, state) => history.replaceState(null, "", hashOf(screen, state));

export function numberIn(state, name) {
  return /^\d+$/.test(state.get(name)) ? Number(state.get(name)) : null;
}

// Show some sections, and return a function that tells whether they are still the ones to fill.
export function show(...ids) {
  if (document.body.dataset.screen !== ids[0]) {
    document.body.dataset.screen = ids[0];
    for (const section of document.querySelectorAll("section")) {
      section.hidden = !ids.includes(section.id);
      if (!section.hidden) section.querySelectorAll(".message").forEach((box) => say(box));
    }
    scrollTo(0, 0);
    $(ids[0]).querySelector("h2").focus({ preventScroll: true });
  }
  const mine = ++drawings;
  return () => mine === drawings;
}

export const isShowing = (id) => document.body.dataset.screen === id;
