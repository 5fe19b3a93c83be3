// How a track is shown: its cover, its names, its length and its tags.
"use strict";

const covers = new Map();
const coverLoader = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((each) => each.isIntersecting)) {
    coverLoader.unobserve(target);
    const track = Number(target.dataset.cover);
    if (!covers.has(track)) covers.set(track, api("cover", { track }).catch(() => ({})));
    covers.get(track).then(({ cover }) => cover && target.prepend(element("img", { src: cover, alt: "" })));
  }
});

// The cover is also the button that plays the track.
function coverButton(track, list) {
  const made = button(element("span", { ariaHidden: true }, "▶"), () => play(track, list), { label: `Play ${named(track)}`, className: "cover" });
  made.dataset.cover = track.track;
  coverLoader.observe(made);
  return made;
}

function tagChip(tag, isGuess, ...controls) {
  const mark = isGuess ? [element("small", {}, " guess")] : [];
  return element("li", { className: isGuess ? "guess" : "own" }, element("span", {}, element("bdi", {}, tag), ...mark), ...controls);
}

function tagList(track) {
  const chips = [...track.own.map((tag) => tagChip(tag, false)), ...track.guesses.map((tag) => tagChip(tag, true))];
  return element("ul", { className: "tags", ariaLabel: "Its tags" }, ...chips);
}

function trackParts(track, list, ...below) {
  const about = [track.artist, track.album, clock(track.seconds)].filter(Boolean).join(" · ");
  const title = element("span", { className: "title", dir: "auto" }, track.title);
  return [coverButton(track, list), element("div", { className: "name" }, title, element("small", { dir: "auto" }, about), ...below)];
}

// A row of a list. `fill` gets the row's message box, and returns what goes below and beside the names.
function trackRow(track, fill, list) {
  const box = messageBox();
  const { below = [], beside = [] } = fill(box);
  const actions = element("div", { className: "actions" }, ...beside);
  const row = element("li", { className: "track" }, ...trackParts(track, list, ...below), actions, box);
  row.dataset.track = track.track;
  return row;
}
