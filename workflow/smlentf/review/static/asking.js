// The card that asks yes or no. A lesson has `queue`, `history`, `present(item)` and `changed()`.
"use strict";

let lesson = null;
let saving = Promise.resolve(); // Answers are saved in the order in which they are given.

function presentNext() {
  const [item, next] = lesson.queue;
  for (const id of ["yes", "no", "skip"]) $(id).disabled = !item;
  $("back").disabled = !lesson.history.length;
  prepare(item === lesson.current ? next : item);
  if (item === lesson.current) return;
  lesson.current = item;
  $("reasons").replaceChildren();
  $("title").textContent = item?.title ?? "";
  $("artist").textContent = item ? [item.artist, item.album].filter(Boolean).join(" · ") : "";
  $("question").textContent = item ? `Is this “${item.tag}”?` : "Nothing is left to ask";
  if (item) lesson.present(item);
  prepare(next);
}

function ask(newLesson) {
  lesson = { current: null, ...newLesson };
  presentNext();
}

// The card moves on at once, and moves back if the change cannot be saved.
function save(name, body, revert) {
  const own = lesson;
  if (own.queue.length) presentNext();
  const done = saving.then(async () => {
    try {
      await api(name, body);
    } catch (error) {
      revert();
      if (own === lesson) presentNext();
      throw error;
    }
    await own.changed();
    if (own === lesson) presentNext();
  });
  saving = done.catch(() => {});
  return done;
}

async function answer(word) {
  const { queue, history } = lesson;
  if (!queue.length || queue[0] !== lesson.current) return;
  const item = queue.shift();
  history.push(item);
  const body = { tag: item.tag, track: item.track, answer: word, percentile: item.percentile };
  await save("answer", body, () => queue.unshift(...history.splice(history.indexOf(item), 1)));
}

async function takeBack() {
  const { queue, history } = lesson;
  const item = history.pop();
  if (!item) return;
  queue.unshift(item);
  await save("take_back", { tag: item.tag, track: item.track }, () => history.push(...queue.splice(queue.indexOf(item), 1)));
}

for (const word of ["yes", "no", "skip"]) $(word).onclick = reported(() => answer(word));
$("back").onclick = reported(takeBack);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const player = $("player");
  const answers = $("asking").hidden || event.repeat ? {} : { y: "yes", n: "no", s: "skip", u: "back" };
  const key = event.key.toLowerCase();
  const step = { arrowleft: -10, arrowright: 10 }[key];
  if (key in answers) $(answers[key]).click();
  else if (key === "p" && player.src) player.paused ? player.play() : player.pause();
  else if (step && player.src && event.target !== player) player.currentTime += step;
  else return;
  event.preventDefault();
});
