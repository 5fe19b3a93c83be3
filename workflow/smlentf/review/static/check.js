// Review the guesses, and the tags that seem missing or wrong.

import { goTo, isShowing, numberIn, place, remember, show } from "./address.js";
import { clearCard, showCard } from "./asking.js";
import { $, button, clock, element, named, percent, plural, showProgress } from "./dom.js";
import { reporting, say } from "./messages.js";
import { api } from "./server.js";

const KINDS = {
  guess: "Guesses",
  "probably missing": "Probably missing",
  "looks wrong": "Looks wrong",
};
const ROUND = 20; // The questions come in order of worth, so a short round has most of the gain.
let hasQueue = false; // Changing the kind, or going back, need not train the model again.

let done = numberIn(place().state, "done") ?? 0; // The answers of this sitting, of any kind.

export const forgetQueue = () => (hasQueue = false);

function reason({ kind, probability }) {
  const chance = probability === null ? "" : ` (a chance of ${percent(probability)})`;
  if (kind === "probably missing") {
    return `You did not give it this tag, but it seems to suit it${chance}.`;
  }
  if (kind === "looks wrong") {
    return `You gave it this tag, but it sounds unlike your other tracks that have it${chance}.`;
  }
  return kind === "guess" && chance ? `The model guesses so${chance}.` : "";
}

// Say what the plan does with the tag if the question gets no answer.
function fateOf({ fate, changes, isBehind }) {
  if (!changes) return "";
  const { change, field, by } = fate ?? { change: "absent" };
  const fates = {
    absent: "As things stand, Apply does not write it.",
    kept: `It is in ${field} now, and as things stand Apply leaves it there.`,
    added: `As things stand, Apply writes it into ${field}${by === "guess" ? " as a guess" : ""}.`,
    removed: `It is in ${field} now, and as things stand Apply takes it out.`,
    accepted: `It is a guess in ${field} now, and as things stand Apply makes it yours.`,
  };
  return fates[change] +
    (isBehind ? " That may change, since Apply first learns your newest answers." : "");
}

// The bars are drawn against the highest, so they show where the tag is and not how likely it is.
function timeline(question, windows) {
  const length = windows.at(-1)[1];
  const scores = windows.map((each) => each[2]);
  const [low, high] = [Math.min(0, ...scores), Math.max(...scores)];
  const bars = windows.map(([start, end, score]) => {
    const bar = element("span", { onclick: () => ($("player").currentTime = start) });
    const size = {
      left: start / length,
      width: (end - start) / length,
      height: (score - low) / (high - low || 1),
    };
    for (const name in size) bar.style[name] = `${100 * size[name]}%`;
    return bar;
  });
  const strongest = clock(windows[scores.indexOf(high)][0]);
  const ariaLabel = `“${question.tag}” over time. It is strongest from ${strongest}`;
  const picture = element("div", { className: "timeline", role: "img", ariaLabel }, ...bars);
  return [picture, element("small", { ariaHidden: true }, ariaLabel)];
}

async function showReasons(question) {
  const box = element("div");
  $("reasons").replaceChildren(box);
  await reporting(box, async () => {
    const { track, tag, kind } = question;
    const { because, clues, windows } = await api("reasons", { track, tag, kind });
    const gains = Object.entries(clues).filter(([name, gain]) =>
      name !== "sound" && Math.abs(gain) >= 0.01
    );
    const added = gains.map(([name, gain]) =>
      `its ${name === "tags" ? "other tags" : name} ${gain > 0 ? "+" : ""}${percent(gain)}`
    );
    say(
      box,
      because.length &&
        `Nearest with this tag: ${because.map((each) => named(each) || each.track).join("; ")}.`,
      gains.length && `By sound alone ${percent(clues.sound)}; ${added.join("; ")}.`,
      ...(windows.length > 2 ? timeline(question, windows) : []),
    );
  });
}

function showRound(open) {
  const goal = Math.min(ROUND, done + open);
  let sentence = `The questions that matter most come first, so you can stop after ${
    plural(goal - done, "more answer")
  }.`;
  if (done >= goal) {
    sentence = "You have answered the questions that matter most, so you can stop here.";
  }
  if (!open) sentence = "There is no open guess, and no doubt about your tags.";
  showProgress("standing", open ? done : 1, open ? goal : 1, sentence);
}

function showKinds(counts, present) {
  const choice = (kind) => {
    const made = button(KINDS[kind], () => goTo("review", { kind }), { className: "" });
    made.ariaPressed = kind === present;
    return made;
  };
  $("kinds").replaceChildren(...Object.keys(KINDS).filter((kind) => counts[kind]).map(choice));
}

export async function showReview(state) {
  hasQueue &&= isShowing("review");
  const isCurrent = show("review", "asking");
  $("leaving").hidden = true;
  clearCard();
  if (!hasQueue) {
    $("kinds").replaceChildren();
    const { note } = await api("review_queue");
    if (!isCurrent()) return;
    say($("review-message"), note);
    hasQueue = true;
  }
  const next = async ({ track = "", tag = "" }, answered = 0) => {
    const now = place().state;
    const { question, kind, counts, last } = await api("review_question", {
      kind: now.get("kind") ?? "",
      track,
      tag,
    });
    if (!isCurrent()) return;
    done = Math.max(0, done + answered);
    remember(
      "review",
      question ? { kind, done, track: question.track, tag: question.tag } : { done },
    );
    showKinds(counts, kind);
    showCard(question, last, next);
    showRound(question ? Math.max(1, counts[kind] ?? 0) : 0);
    if (!question) return;
    $("why").textContent = `${reason(question)} ${fateOf(question)}`.trim();
    if (question.kind) showReasons(question);
  };
  await next({ track: state.get("track") ?? "", tag: state.get("tag") ?? "" });
}
