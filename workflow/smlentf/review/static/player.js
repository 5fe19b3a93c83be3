// The player. It has controls of its own, since a browser's would keep the keys to themselves.
"use strict";

const player = $("player");
let playing = null;
let position = 0;
let playlist = () => []; // This gives the list that is being played through, as it is now.

function play(track, list = () => [], converted = false) {
  [playing, playlist] = [track, list];
  say($("player-message"));
  player.src = `${address(`audio/${track.track}`)}${converted ? "&convert" : ""}#t=${track.start ?? 0}`;
  // A format that the browser refuses is asked for again, converted.
  player.onerror = () => {
    if (!converted) return play(track, list, true);
    const text = `${named(track)} cannot be played. Its file may have been moved or deleted.`;
    const isAsked = !$("asking").hidden && card?.track === track.track;
    if (!playNext(1)) showPlayer();
    complain($(isAsked ? "asking-message" : "player-message"), text);
  };
  $("playing").textContent = named(track);
  document.querySelector("footer").hidden = false;
  player.play().catch(() => {}); // A browser may wait for the first click.
  showPlayer();
}

function neighbour(step) {
  const at = playlist().findIndex((each) => each.track === playing.track);
  if (at >= 0) position = at;
  // If the playing track has been taken off the list, the next one has moved into its place.
  return playlist()[at < 0 && step > 0 ? position : position + step];
}

function playNext(step) {
  const track = neighbour(step);
  if (track) play(track, playlist);
  return Boolean(track);
}

function showPlayer() {
  if (!playing) return;
  const length = player.duration || playing.seconds;
  const isLoading = !player.paused && !player.error && player.readyState < player.HAVE_FUTURE_DATA;
  $("pause").textContent = player.paused || player.error ? "Play" : "Pause";
  Object.assign($("seek"), { max: length, value: player.currentTime, ariaValueText: clock(player.currentTime) });
  $("clock").textContent = isLoading ? "Loading…" : `${clock(player.currentTime)} / ${clock(length)}`;
  [$("previous").disabled, $("next").disabled] = [!neighbour(-1), !neighbour(1)];
  for (const row of document.querySelectorAll("[data-track]")) row.classList.toggle("playing", Number(row.dataset.track) === playing.track);
}

// Windows lets nobody replace a file that is open, even for playing it here.
function releaseFile() {
  if (!playing || !navigator.platform.startsWith("Win")) return;
  playing = player.onerror = null;
  player.removeAttribute("src");
  player.load();
  document.querySelector("footer").hidden = true;
}

function playOrPause() {
  if (player.error) play(playing, playlist);
  else if (player.paused) player.play().catch(() => {});
  else player.pause();
}

for (const name of ["timeupdate", "play", "pause", "playing", "waiting", "durationchange"]) player.addEventListener(name, showPlayer);
player.onended = () => playNext(1);
$("pause").onclick = playOrPause;
$("previous").onclick = () => playNext(-1);
$("next").onclick = () => playNext(1);
$("seek").oninput = () => (player.currentTime = $("seek").valueAsNumber);
$("volume").oninput = () => (player.volume = $("volume").valueAsNumber);

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=range], [type=checkbox])");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  const key = event.key.toLowerCase();
  const control = $("asking").hidden ? null : $({ y: "yes", n: "no", s: "skip", u: "back", a: "whole-album" }[key]);
  const step = event.target === $("volume") ? 0 : { arrowleft: -10, arrowright: 10 }[key];
  if (control) {
    if (!event.repeat) control.click();
  } else if (key === "p" && playing) playOrPause();
  else if (step && playing) player.currentTime += step;
  else return;
  event.preventDefault();
});
