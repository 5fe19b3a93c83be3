// Draw the screen that the address names, and follow what the server is doing.

import { draw, drawWith, place } from "./address.js";
import { showApply } from "./apply.js";
import { showBrowse } from "./browse.js";
import { forgetQueue, showReview } from "./check.js";
import { $, button, element, pause, plural } from "./dom.js";
import { showStart } from "./home.js";
import "./keys.js";
import { complain, say } from "./messages.js";
import { resumeList } from "./player.js";
import { loadPlaylist, showPlaylist } from "./playlist.js";
import { api, showTask } from "./server.js";
import { showTag, showTags } from "./tags.js";
import { showExamples, showQuestions, showTeach } from "./teach.js";
import { worded } from "./wording.js";

// Each screen has the function that draws it, its link in the header, and its box for errors.
const SCREENS = {
  start: [showStart, "start", "start-message"],
  teach: [showTeach, "teach", "teach-message"],
  examples: [showExamples, "teach", "examples-message"],
  ask: [showQuestions, "teach", "asking-message"],
  review: [showReview, "review", "review-message"],
  browse: [showBrowse, "browse", "browse-message"],
  playlist: [showPlaylist, "playlist", "playlist-message"],
  tags: [showTags, "tags", "tags-message"],
  tag: [showTag, "tags", "tag-message"],
  apply: [showApply, "apply", "apply-message"],
};
const NOT_OPEN =
  "Each track is analysed once. The page is ready as soon as the first ones are done.";
const screenNow = () => (Object.hasOwn(SCREENS, place().screen) ? place().screen : "start");
let draws = 0;
let isWatching = false;
let hasPlaylist = false;

async function drawScreen() {
  const [mine, { state }] = [++draws, place()];
  const [showScreen, link, boxId] = SCREENS[screenNow()];
  for (const each of document.querySelectorAll("nav a")) {
    each.ariaCurrent = each.hash.split("?")[0] === `#${link}` ? "page" : null;
  }
  if (!["ask", "review"].includes(screenNow())) resumeList();
  const bar = element("progress", { ariaLabel: "Working" });
  let box = $("page-message");
  const timer = setTimeout(() => $("busy").hidden && box.append(bar), 300);
  try {
    const status = await api("status");
    if (mine !== draws) return;
    watch(status);
    if (status.problem) complain(box, worded(status.problem));
    else say(box, !status.isOpen && NOT_OPEN);
    if (!status.isOpen) return;
    if (!hasPlaylist) loadPlaylist(); // The header shows its length on every screen.
    hasPlaylist = true;
    box = $(boxId);
    box.querySelector(".error")?.remove();
    await showScreen(state, status);
  } catch (error) {
    if (mine === draws) complain(box, error.message);
  } finally {
    clearTimeout(timer);
    bar.remove();
  }
}

// A list must not change while someone is working on it, so the newer tracks are only offered.
function offerTheRest(tracks) {
  loadPlaylist();
  if (!["examples", "review", "browse", "tags"].includes(screenNow())) return;
  const update = button("Update this screen", () => {
    forgetQueue();
    draw();
  });
  const text = `The analysis is done, and ${plural(tracks, "track")} can be used. `;
  say($("page-message"), element("p", {}, text, update));
}

// Show the progress of a task that this page did not start, such as the first analysis.
async function watch(first) {
  if (isWatching || !first.task) return;
  isWatching = true;
  for (let before = first; before.task;) {
    showTask(before.task);
    await pause(before.isOpen ? 1000 : 300);
    const now = await api("status").catch(() => ({}));
    const isNews = now.tracks !== before.tracks || now.model !== before.model || !now.task;
    if (!before.isOpen || (isNews && screenNow() === "start")) await draw();
    else if (before.isListening && now.isListening === false) offerTheRest(now.tracks);
    before = now;
  }
  showTask(null);
  isWatching = false;
}

drawWith(drawScreen);
addEventListener("popstate", draw);
draw();
