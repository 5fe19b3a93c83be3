// Browse by names, tags, likeness and facts.

import { draw, goTo, hashOf, isShowing, numberIn, place, remember, show } from "./address.js";
import { tagEditor } from "./correcting.js";
import { $, clock, element, iconButton, named, percent, plural } from "./dom.js";
import { complain, say } from "./messages.js";
import { play, showPlayer } from "./player.js";
import { addButton, addTracks, loadPlaylist } from "./playlist.js";
import { api } from "./server.js";
import { chip, knownTags, trackRow } from "./tracks.js";
import { factName } from "./wording.js";

const FACTS = ["bpm", "key", "seconds", "year"];
const [SHOWN, MOST_SHOWN] = [20, 500];
// This words each part of the query as its chip.
const CHIPS = {
  tag: (tag) => tag,
  not: (tag) => `not ${tag}`,
  like: (key) => `like ${listed.find((each) => each.track === key)?.title ?? "a track"}`,
  minutes: (value) => `${value} minutes`,
  count: (value) => `at most ${value} tracks`,
  per_artist: (value) => `${value} per artist`,
  chance: (value) => `a chance of ${value}% or more`,
  ...Object.fromEntries(FACTS.map((fact) => [fact, (value) => `${factName(fact)} ${value}`])),
  column: (value) => value,
  new: () => "not my own",
};
const fields = [...$("filter-form").querySelectorAll("input")];
let listed = [];

function queryOf(state) {
  const number = (name) => (state.get(name) ? Number(state.get(name)) : null);
  const where = FACTS.filter((name) => state.get(name)).map((name) => `${name}=${state.get(name)}`);
  return {
    text: state.get("text") ?? "",
    tags: state.getAll("tag"),
    without: state.getAll("not"),
    tracks: state.getAll("like"),
    where: [...where, ...state.getAll("column")],
    only_new: state.has("new"),
    count: number("count") ?? (state.has("minutes") ? null : numberIn(state, "shown") ?? SHOWN),
    minutes: number("minutes"),
    per_artist: number("per_artist"),
    min_probability: number("chance") && number("chance") / 100,
  };
}

// Change the query. Whatever has been typed among the filters becomes part of it.
function changeQuery(change, move = goTo) {
  if (!$("filter-form").reportValidity()) return;
  const { state } = place();
  state.delete("shown");
  for (const field of fields.filter((each) => each.dataset.isTyped)) {
    const value = field.type === "checkbox" ? field.checked && "yes" : field.value.trim();
    if (value) state.set(field.name, value);
    else state.delete(field.name);
    delete field.dataset.isTyped;
  }
  change(state);
  return move("browse", state);
}

async function showAlike(track) {
  await changeQuery((state) => {
    state.delete("text"); // Those words found the example, and its like may have other names.
    state.set("like", track.track);
  });
  scrollTo(0, 0);
  $("browse").querySelector("h2").focus({ preventScroll: true });
}

function factsOf({ facts, chance }) {
  const texts = facts.map(([name, value]) => (name === "bpm" && value ? `${value} bpm` : value));
  const spans = texts.map((text) => element("span", { className: "fact" }, text));
  const likely = chance !== undefined && element("span", { className: "chance" }, percent(chance));
  return element("div", { className: "facts" }, ...spans, likely);
}

function resultRow(track, tracks) {
  const editor = tagEditor(track);
  const actions = () => [
    editor.opener,
    iconButton("alike", "More like it", named(track), () => showAlike(track)),
    addButton(track),
  ];
  const row = trackRow(track, actions, () => tracks);
  row.querySelector(".name").after(editor.summary, factsOf(track));
  row.append(editor.panel);
  return row;
}

function showList(tracks, total, state) {
  listed = tracks;
  const length = clock(tracks.reduce((sum, each) => sum + each.seconds, 0));
  const size = total > tracks.length
    ? `${tracks.length} of ${plural(total, "track")}`
    : plural(tracks.length, "track");
  $("list-size").textContent = tracks.length ? `${size}, ${length}` : "No track matches.";
  $("matches").replaceChildren(...tracks.map((track) => resultRow(track, tracks)));
  $("play-all").hidden = $("add-all").hidden = !tracks.length;
  const isCut = tracks.length === (numberIn(state, "shown") ?? SHOWN) && total > tracks.length;
  $("browse-more").hidden = !isCut || state.has("minutes") || state.has("count") ||
    tracks.length >= MOST_SHOWN;
  showPlayer();
}

function showQuery(state) {
  const chipFor = ([name, value]) => {
    const text = CHIPS[name](value);
    const remove = () => {
      $("browse").querySelector("h2").focus({ preventScroll: true });
      changeQuery((changed) => changed.delete(name, value));
    };
    return chip(text, "own", iconButton("close", "Remove", text, remove));
  };
  $("chips").replaceChildren(
    ...[...state].filter(([name]) => Object.hasOwn(CHIPS, name)).map(chipFor),
  );
  if (document.activeElement !== $("words")) $("words").value = state.get("text") ?? "";
  for (const field of fields.filter((each) => !each.dataset.isTyped)) {
    if (field.type === "checkbox") field.checked = state.has(field.name);
    else field.value = state.get(field.name) ?? "";
  }
}

export async function showBrowse(state) {
  const isNew = !isShowing("browse");
  const isCurrent = show("browse", "playlist");
  const query = queryOf(state);
  $("browse-link").href = hashOf("browse", state); // The search is still there after another screen.
  say($("browse-message"));
  showQuery(state);
  if (isNew) loadPlaylist();
  try {
    const { tracks, total, warnings } = await api("browse", query);
    if (!isCurrent()) return;
    const hasChances = query.tags.length + query.without.length > 0 && !query.tracks.length;
    for (const track of tracks) {
      if (hasChances && track.score >= 0 && track.score <= 1) track.chance = track.score;
    }
    showList(tracks, total, state);
    showQuery(state);
    say($("browse-message"), ...warnings);
  } catch (error) {
    if (!isCurrent()) return;
    showList([], 0, state); // The old list is no answer to this query.
    $("list-size").textContent = "";
    throw error;
  } finally {
    if (isNew) knownTags().catch(() => {}); // They are only suggestions.
  }
}

function showFilters(areShown) {
  $("filter-form").hidden = !areShown;
  $("filters").ariaExpanded = areShown;
}

$("words").oninput = () => {
  const text = $("words").value;
  changeQuery((state) => (text ? state.set("text", text) : state.delete("text")), remember);
  draw();
};
$("tag-form").onsubmit = (event) => {
  event.preventDefault();
  const tag = $("browse-tag").value.trim();
  if (!tag) return complain($("browse-message"), "Type a tag first, or choose one from the list.");
  changeQuery((state) => {
    $("browse-tag").value = "";
    for (const name of ["tag", "not"]) state.delete(name, tag);
    state.append(event.submitter === $("without") ? "not" : "tag", tag);
  });
};
$("filters").onclick = () => showFilters($("filter-form").hidden);
$("filter-form").oninput = (event) => (event.target.dataset.isTyped = "true");
$("filter-form").addEventListener("invalid", () => showFilters(true), true);
$("filter-form").onsubmit = (event) => {
  event.preventDefault();
  changeQuery(() => {});
  showFilters(false);
  $("filters").focus();
};
$("browse-more").onclick = () => {
  changeQuery((state) => state.set("shown", Math.min(MOST_SHOWN, listed.length + 2 * SHOWN)));
};
$("play-all").onclick = () => {
  const tracks = listed;
  play(tracks[0], () => tracks);
};
$("add-all").onclick = () => addTracks(listed);
