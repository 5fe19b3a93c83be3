// Draw the screen that the address names, and follow what the server is doing.
"use strict";

// Each screen has the function that draws it, its link in the header, and its box for errors.
const SCREENS = {
  start: [showStart, "start", "start-message"],
  teach: [showTeach, "teach", "teach-message"],
  examples: [showExamples, "teach", "examples-message"],
  ask: [showQuestions, "teach", "asking-message"],
  review: [showReview, "review", "review-message"],
  browse: [showBrowse, "browse", "browse-message"],
  tags: [showTags, "tags", "tags-message"],
  tag: [showTag, "tags", "tag-message"],
  apply: [showApply, "apply", "apply-message"],
};
const screenNow = () => (Object.hasOwn(SCREENS, place().screen) ? place().screen : "start");
let draws = 0;
let isWatching = false;

async function draw() {
  const [mine, { state }] = [++draws, place()];
  const [drawScreen, link, boxId] = SCREENS[screenNow()];
  for (const each of document.querySelectorAll("nav a")) each.ariaCurrent = each.hash === `#${link}` ? "page" : null;
  const bar = element("progress", { ariaLabel: "Working" });
  let box = $("page-message");
  const timer = setTimeout(() => $("busy").hidden && box.append(bar), 300);
  drawn++; // Whatever is still being drawn is out of date.
  try {
    const status = await api("status");
    if (mine !== draws) return;
    watch(status);
    if (status.problem) complain(box, status.problem);
    else say(box, !status.isOpen && "Each track is analysed once. The page is ready as soon as the first ones are done.");
    if (!status.isOpen) return;
    box = $(boxId);
    box.querySelector(".error")?.remove();
    await drawScreen(state, status);
  } catch (error) {
    if (mine === draws) complain(box, error.message);
  } finally {
    clearTimeout(timer);
    bar.remove();
  }
}

// A list must not change while someone is working on it, so the newer tracks are only offered.
function offerTheRest(tracks) {
  if (!["examples", "review", "browse", "tags"].includes(screenNow())) return;
  const update = () => {
    hasQueue = false;
    draw();
  };
  say($("page-message"), element("p", {}, `The analysis is done, and ${plural(tracks, "track")} can be used. `, button("Update this screen", update)));
}

// Show the progress of a task that this page did not start, such as the first analysis.
async function watch(first) {
  if (isWatching || !first.task) return;
  isWatching = true;
  for (let before = first; before.task; ) {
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

window.onpopstate = draw;
draw();
