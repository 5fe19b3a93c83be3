// Draw a page of changes, album by album. `leaveOut` is missing where nothing can be left out.

import { element, plural } from "./dom.js";
import { coverOf } from "./player.js";

const SOURCES = { answer: "your answer", guess: "guess" };

function tick(label, isTicked, onchange) {
  const made = element("input", { type: "checkbox", ariaLabel: label, checked: isTicked });
  made.onchange = () => onchange(!made.checked);
  return made;
}

function wordOf({ text, change, by, isLeftOut }, isUndo) {
  const word = element("bdi", {}, text);
  if (change === "kept") return element("span", { className: "word" }, word);
  if (isLeftOut) {
    return element(
      "span",
      { className: "word left-out" },
      word,
      element("small", {}, change === "removed" ? " stays" : " left out"),
    );
  }
  const source = !isUndo && (change !== "removed" || by === "answer") && SOURCES[by];
  const note = source && element("small", {}, change === "accepted" ? " now yours" : ` ${source}`);
  if (change === "removed") {
    return element("span", { className: "word" }, element("del", {}, word), note);
  }
  return element("ins", { className: `word ${isUndo ? "" : by}` }, word, note);
}

function fieldOf({ field, words }, isUndo) {
  const unseen = isUndo
    ? "Only smlentf's own note in the file changes."
    : "Your answer is recorded.";
  const note = words.every(({ by }) => !by) && element("small", {}, unseen);
  const name = element("span", { className: "field" }, field);
  return element("div", {}, name, ...words.map((word) => wordOf(word, isUndo)), note);
}

function trackRow(track, album, { leaveOut, isUndo }) {
  const box = leaveOut &&
    tick(
      `Write ${track.title}`,
      !track.isLeftOut,
      (isOut) => leaveOut("track", track.track, isOut),
    );
  const artist = !album.artist && track.artist && element("small", { dir: "auto" }, track.artist);
  const title = element(
    "span",
    { className: "title", dir: "auto", title: track.path },
    track.title,
  );
  const fields = element(
    "div",
    { className: "fields" },
    ...track.fields.map((each) => fieldOf(each, isUndo)),
  );
  const about = element(
    "label",
    { className: "check" },
    box,
    element("span", { className: "name" }, title, artist),
  );
  const row = element("li", { className: track.isLeftOut ? "left-out" : "" }, about, fields);
  if (box) box.dataset.tick = track.track;
  return row;
}

export function albumOf(album, options) {
  const { title, artist, size, leftOut } = album;
  const leaveOut = (isOut) => options.leaveOut("album", String(album.album), isOut);
  const box = options.leaveOut && tick(`Write the album ${title}`, leftOut < size, leaveOut);
  if (box) {
    box.indeterminate = leftOut > 0 && leftOut < size;
    box.dataset.tick = `album-${album.album}`;
  }
  const about = [artist, plural(size, "track"), leftOut && `${leftOut} left out`].filter(Boolean)
    .join(" · ");
  const name = element(
    "div",
    { className: "name" },
    element("h3", { className: "title", dir: "auto" }, title),
    element("small", { dir: "auto" }, about),
  );
  const cover = element("span", { className: "cover" }, coverOf(album.cover));
  const rows = album.tracks.map((track) => trackRow(track, album, options));
  return element(
    "li",
    { className: "album" },
    element("div", { className: "album-head" }, box, cover, name),
    element("ul", {}, ...rows),
  );
}

export function wordTick({ word, tracks, isLeftOut }, leaveOut) {
  const box = tick(`Write the word ${word}`, !isLeftOut, (isOut) => leaveOut("word", word, isOut));
  box.dataset.tick = `word-${word}`;
  const text = element(
    "span",
    {},
    element("bdi", {}, word),
    element("small", {}, ` ${tracks.toLocaleString("en")}`),
  );
  return element("li", {}, element("label", { className: "check" }, box, text));
}
