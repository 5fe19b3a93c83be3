// The playlist. The server keeps it, and this shows each edit at once, so that quick ones all count.

import { show } from "./address.js";
import { $, clock, element, iconButton, named, plural } from "./dom.js";
import { announce, complain, confirmIn, foldedList, inTurn, once, say } from "./messages.js";
import { play, showPlayer } from "./player.js";
import { api } from "./server.js";
import { coverButton, names } from "./tracks.js";

const box = $("playlist-message");
const nextInTurn = inTurn();
let tracks = [];
let name = "";
let waiting = 0; // The edits that the server has yet to answer.

const current = () => tracks;
const has = (key) => tracks.some((each) => each.track === key);
const rowOf = (key) => $("playlist-tracks").querySelector(`[data-track="${key}"]`);

// Send an edit, and show the server's list once the last edit is in it.
function send(edit) {
  waiting++;
  if (edit.kind) say(box);
  return nextInTurn(async () => {
    try {
      const reply = await api("playlist", edit);
      if (waiting === 1) showReply(reply);
      return reply;
    } catch (error) {
      complain(box, error.message);
      if (!box.checkVisibility()) announce(error.message);
      if (edit.kind && error.code !== "no_server") loadPlaylist();
    } finally {
      waiting--;
    }
  });
}

export const loadPlaylist = () => send({});

function showReply(reply) {
  if (reply.name !== name) $("playlist-name").value = name = reply.name;
  $("playlist-undo").disabled = !reply.canUndo;
  showTracks(reply.tracks);
}

function showAdded(control) {
  const isAdded = has(control.dataset.adds);
  control.ariaPressed = isAdded;
  control.firstChild.firstChild.setAttribute("href", isAdded ? "#icon-check" : "#icon-plus");
}

function showTracks(now) {
  const stateOf = (list) => list.map((each) => `${each.track} ${Boolean(each.isMissing)}`).join();
  const isChanged = stateOf(now) !== stateOf(tracks);
  tracks = now;
  if (isChanged) $("playlist-tracks").replaceChildren(...tracks.map(trackRow));
  const length = clock(tracks.reduce((sum, each) => sum + (each.seconds ?? 0), 0));
  $("playlist-size").textContent = tracks.length
    ? `${plural(tracks.length, "track")}, ${length}`
    : "It is empty. Add tracks in Browse, or open a saved playlist.";
  $("playlist-count").textContent = tracks.length || "";
  for (const id of ["playlist-play", "playlist-clear", "save-form"]) $(id).hidden = !tracks.length;
  document.querySelectorAll("[data-adds]").forEach(showAdded);
  showPlayer();
}

export async function addTracks(more) {
  showTracks([...tracks, ...more.filter((each) => !has(each.track))]);
  const reply = await send({ kind: "add", tracks: more.map((each) => each.track) });
  if (!reply || more.length === 1) return;
  const rest = more.length - reply.added;
  announce(
    `Added ${plural(reply.added, "track")}.${
      rest ? ` The playlist had ${rest} of these already.` : ""
    }`,
  );
}

function remove(key) {
  showTracks(tracks.filter((each) => each.track !== key));
  send({ kind: "remove", track: key });
}

function move(track, place) {
  if (place < 0 || place >= tracks.length) return announce("It is at the end of the playlist.");
  if (tracks[place].track === track.track) return;
  showTracks(tracks.filter((each) => each.track !== track.track).toSpliced(place, 0, track));
  rowOf(track.track).querySelector(".grip").focus();
  send({ kind: "move", track: track.track, number: place });
}

// Return the button by which a row of another list is put on the playlist, or taken off it.
export function addButton(track) {
  const toggle = () => (has(track.track) ? remove(track.track) : addTracks([track]));
  const made = iconButton("plus", "In the playlist", named(track), toggle);
  made.dataset.adds = track.track;
  showAdded(made);
  return made;
}

// The neighbours move past the row, since moving the row itself would lose hold of the pointer.
function drag(event, track, row) {
  const grip = event.currentTarget;
  const middle = (other) => other.getBoundingClientRect().top + other.offsetHeight / 2;
  grip.setPointerCapture(event.pointerId);
  row.classList.add("dragged");
  grip.onpointermove = ({ clientY }) => {
    while (row.previousSibling && clientY < middle(row.previousSibling)) {
      row.after(row.previousSibling);
    }
    while (row.nextSibling && clientY > middle(row.nextSibling)) row.before(row.nextSibling);
    row.scrollIntoView({ block: "nearest" });
  };
  grip.onlostpointercapture = () => {
    grip.onpointermove = null;
    row.classList.remove("dragged");
    const place = [...row.parentNode.children].indexOf(row);
    if (tracks[place].track === track.track) {
      announce("Drag this, or press ↑ or ↓, to move the track.");
    } else move(track, place);
  };
}

function trackRow(track) {
  const place = () => tracks.findIndex((each) => each.track === track.track);
  const grip = iconButton("grip", "Move by dragging, or with the arrow keys", named(track));
  const takeOff = iconButton("close", "Take off the list", named(track), () => {
    const at = place();
    remove(track.track);
    const next = $("playlist-tracks").children[Math.min(at, tracks.length - 1)];
    (next?.querySelector(".close") ?? $("playlist-undo")).focus();
  });
  const about = names(
    track,
    track.isMissing ? ["Missing from the library"] : [track.artist, clock(track.seconds)],
  );
  const cover = track.isMissing
    ? element("span", { className: "cover" })
    : coverButton(track, current);
  const row = element("li", { className: "track" }, grip, cover, about, takeOff);
  row.dataset.track = track.track;
  grip.onpointerdown = (event) => drag(event, track, row);
  grip.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    move(track, place() + step);
  };
  return row;
}

export async function showPlaylist() {
  show("playlist");
  await loadPlaylist();
}

async function save(text, replace = false) {
  const { exists, saved } = await nextInTurn(() => api("save_playlist", { text, replace }));
  if (exists) confirmIn(box, `${exists} exists already.`, "Replace it", () => save(text, true));
  else say(box, `Saved ${plural(tracks.length, "track")} as ${saved}`);
}

async function open(text) {
  const reply = await send({ kind: "open", text });
  if (!reply) return;
  const lacking = foldedList(
    `${plural(reply.lacking.length, "entry", "entries")} of it cannot be used here`,
    reply.lacking,
    true,
  );
  say(box, `Opened ${text}. Undo brings back the list that was here.`, lacking);
}

$("playlist-open").onclick = once(box, async () => {
  const { names } = await api("saved_playlists");
  const choice = (text) =>
    element("li", {}, element("button", { className: "plain", onclick: () => open(text) }, text));
  const choices = element(
    "ul",
    { className: "choices", ariaLabel: "Saved playlists" },
    ...names.map(choice),
  );
  say(box, names.length ? choices : "The library's folder has no saved playlist.");
});
$("playlist-play").onclick = () => {
  const first = tracks.find((each) => !each.isMissing);
  if (first) play(first, current);
  else announce("All of these tracks are missing.");
};
$("playlist-clear").onclick = () => send({ kind: "clear" });
$("playlist-undo").onclick = () => send({ kind: "undo" });
$("save-form").onsubmit = once(box, () => save($("playlist-name").value));
