// The player. It has controls of its own, since a browser's would keep the keys to themselves.

import { $, clock, element, icon, named } from "./dom.js";
import { announce, complain, say } from "./messages.js";
import { address, api } from "./server.js";

const player = $("player");
const NO_LIST = () => [];
const RESTART_AFTER = 3; // After so many seconds, Previous goes to the start of the track.
let playing = null;
let position = 0;
let list = NO_LIST; // This gives the tracks that are being played through, as they are now.
let interrupted = null; // What was playing when a question began.

// Return a cover, which stays blank if the track has none.
export function coverOf(track) {
  const picture = element("img", { alt: "", loading: "lazy", onerror: () => picture.remove() });
  picture.src = address(`cover/${track}`);
  return picture;
}

async function explainFailure(track) {
  const box = $(track.tag && !$("asking").hidden ? "asking-message" : "player-message");
  try {
    await api("status");
  } catch (error) {
    showPlayer();
    return complain(box, error.message); // No file is to blame, so none is passed over.
  }
  if (playing !== track) return;
  if (!playNext(1)) showPlayer();
  complain(box, `${named(track)} cannot be played. Its file may have been moved or deleted.`);
}

function load(track, isConverted) {
  const file = address(`audio/${track.track}`) + (isConverted ? "&convert" : "");
  player.src = `${file}#t=${track.start ?? 0}`;
  // A format that the browser refuses is asked for again, converted.
  player.onerror = () => (isConverted ? explainFailure(track) : load(track, true));
  player.play().catch(() => {}); // A browser may wait for the first click.
}

export function play(track, through = NO_LIST) {
  [playing, list] = [track, through];
  say($("player-message"));
  load(track, false);
  $("playing-title").textContent = track.title;
  $("playing-artist").textContent = track.artist;
  $("playing-cover").replaceChildren(icon("note"), coverOf(track.track));
  $("transport").hidden = false;
  if (navigator.mediaSession) {
    const { title, artist, album } = track;
    const artwork = [{ src: address(`cover/${track.track}`), type: "image/jpeg" }];
    navigator.mediaSession.metadata = new MediaMetadata({ title, artist, album, artwork });
  }
  showPlayer();
}

// Play a track, or pause it or go on with it if it is the present one.
export function toggle(track, through = NO_LIST) {
  if (playing?.track !== track.track) return play(track, through);
  list = through;
  playOrPause();
}

// A person must hear the track that they are judging, so a list waits until the questions end.
export function playQuestion(card) {
  if (playing?.track === card.track && playing.tag === card.tag && !player.error) return;
  if (list !== NO_LIST && !player.paused) {
    interrupted = [{ ...playing, start: player.currentTime }, list];
  }
  play(card);
}

export function resumeList() {
  if (interrupted) play(...interrupted);
  else if (playing?.tag) player.pause();
  interrupted = null;
}

function neighbour(step) {
  const tracks = list().filter((each) => !each.isMissing);
  const at = tracks.findIndex((each) => each.track === playing.track);
  if (at >= 0) position = at;
  // If the playing track has been taken off the list, the next one has moved into its place.
  return tracks[at < 0 && step > 0 ? position : position + step];
}

function playNext(step) {
  const track = neighbour(step);
  if (track) play(track, list);
  return Boolean(track);
}

function goBack() {
  if (player.currentTime > RESTART_AFTER || !playNext(-1)) player.currentTime = 0;
}

function goOn() {
  if (!playNext(1)) announce("This is the last track.");
}

function showButton(control, isRunning) {
  control.querySelector("use").setAttribute("href", isRunning ? "#icon-pause" : "#icon-play");
}

export function showPlayer() {
  if (!playing) return;
  const isRunning = !player.paused && !player.error;
  $("pause").ariaLabel = isRunning ? "Pause" : "Play";
  showButton($("pause"), isRunning);
  $("next").disabled = !neighbour(1);
  for (const cover of document.querySelectorAll("[data-cover]")) {
    const isPresent = cover.dataset.cover === playing.track;
    if (isPresent || cover.classList.contains("playing")) showButton(cover, isPresent && isRunning);
    cover.classList.toggle("playing", isPresent);
  }
  showTime();
}

function showTime() {
  if (!playing) return;
  const length = player.duration || playing.seconds;
  const isLoading = !player.paused && !player.error && player.readyState < player.HAVE_FUTURE_DATA;
  const now = clock(player.currentTime);
  Object.assign($("seek"), { max: length, value: player.currentTime, ariaValueText: now });
  $("clock").textContent = isLoading ? "Loading…" : `${now} / ${clock(length)}`;
}

// Windows lets nobody replace a file that is open, even for playing it here.
export function releaseFile() {
  if (!playing || !navigator.platform.startsWith("Win")) return;
  playing = player.onerror = null;
  player.removeAttribute("src");
  player.load();
  $("transport").hidden = true;
}

export function playOrPause() {
  if (!playing) announce("Nothing is playing. Press a track's cover to hear it.");
  else if (player.error) play(playing, list);
  else if (player.paused) player.play().catch(() => {});
  else player.pause();
}

export function seekBy(seconds) {
  if (playing) player.currentTime += seconds;
  else playOrPause();
}

const MEDIA_KEYS = {
  play: () => player.paused && playOrPause(),
  pause: () => player.pause(),
  previoustrack: goBack,
  nexttrack: goOn,
  seekbackward: () => seekBy(-10),
  seekforward: () => seekBy(10),
  seekto: ({ seekTime }) => (player.currentTime = seekTime),
};
for (const [key, action] of Object.entries(MEDIA_KEYS)) {
  navigator.mediaSession?.setActionHandler(key, action);
}
for (const name of ["play", "pause", "playing", "waiting", "durationchange"]) {
  player.addEventListener(name, showPlayer);
}
player.ontimeupdate = showTime;
player.onended = () => playNext(1);
$("pause").onclick = playOrPause;
$("previous").onclick = goBack;
$("next").onclick = goOn;
$("seek").oninput = () => (player.currentTime = $("seek").valueAsNumber);
$("volume").oninput = () => (player.volume = $("volume").valueAsNumber);
