// Review the guesses, and the tags that seem missing or wrong.
"use strict";

const KINDS = {
  guess: ["Guesses", "The model guesses so"],
  "probably missing": ["Probably missing", "It lacks this tag, but seems to suit it"],
  "looks wrong": ["Looks wrong", "It has this tag, but does not sound like it"],
};

function timeline(item, windows) {
  const length = windows.at(-1)[1];
  const bars = windows.map(([start, end, score]) => {
    const bar = element("span", { title: percent(score), onclick: () => ($("player").currentTime = start) });
    const size = { left: start / length, width: (end - start) / length, height: Math.min(1, Math.max(0, score)) };
    for (const name in size) bar.style[name] = `${100 * size[name]}%`;
    return bar;
  });
  const scores = windows.map((each) => each[2]);
  const ariaLabel = `“${item.tag}” over time: from ${percent(Math.min(...scores))} to ${percent(Math.max(...scores))}`;
  return [element("div", { className: "timeline", role: "img", ariaLabel }, ...bars), element("small", { ariaHidden: true }, ariaLabel)];
}

async function presentDoubt(item) {
  const say = (text) => $("reasons").append(element("p", {}, text));
  say(`${KINDS[item.kind][1]}${item.probability === null ? "" : ` (${percent(item.probability)})`}.`);
  const asked = { track: item.track, tag: item.tag };
  const { start } = await api("start", asked);
  if (lesson.current !== item) return;
  play({ ...item, start });
  const { because, clues, windows } = await api("reasons", asked);
  if (lesson.current !== item) return;
  if (because.length) say(`Nearest with this tag: ${because.map((each) => named(each) || each.track).join("; ")}.`);
  const counted = Object.entries(clues).filter(([name, gain]) => name !== "sound" && Math.abs(gain) >= 0.01);
  if (counted.length) say(`Beside the sound: ${counted.map(([name, gain]) => `${name} ${gain > 0 ? "+" : ""}${percent(gain)}`).join(", ")}.`);
  if (windows.length) $("reasons").append(...timeline(item, windows));
}

async function showReview() {
  const isCurrent = show("review");
  $("kind").parentElement.hidden = true;
  const { note: text, items } = await work("review_queue");
  if (!isCurrent()) return;
  note(text || (items.length ? "" : "There is nothing to check: the model has no guess that it trusts, and no doubt about your tags. Teach it more."));
  const queues = Object.keys(KINDS).map((kind) => ({ kind, queue: items.filter((item) => item.kind === kind), history: [] }));
  const offered = queues.filter(({ queue }) => queue.length);
  if (!offered.length) return;
  $("kind").replaceChildren(...offered.map(({ kind, queue }) => element("option", {}, `${KINDS[kind][0]} (${queue.length})`)));
  $("kind").parentElement.hidden = $("asking").hidden = false;
  $("leaving").hidden = true;
  $("kind").onchange = () => {
    const { queue, history } = offered[$("kind").selectedIndex];
    const changed = () => ($("standing").textContent = `${queue.length} left.`);
    changed();
    ask({ queue, history, changed, present: (item) => presentDoubt(item).catch((error) => note(error.message)) });
  };
  $("kind").onchange();
}
