// Review the guesses, and the tags that seem missing or wrong.
"use strict";

const KINDS = { guess: "Guesses", "probably missing": "Probably missing", "looks wrong": "Looks wrong" };

function why({ kind, probability, is_trusted: isTrusted, is_written: isWritten }) {
  const chance = probability === null ? "" : ` (a chance of ${percent(probability)})`;
  if (kind === "probably missing") return `You did not give it this tag, but it seems to suit it${chance}.`;
  if (kind === "looks wrong") return `You gave it this tag, but it sounds unlike your other tracks that have it${chance}.`;
  if (isWritten) return `This guess has been written already${chance}. Apply takes it out if you say no.`;
  if (kind !== "guess" || (probability === null && !isTrusted)) return "";
  return `The model guesses so${chance}. ${isTrusted ? "Apply writes it unless you say no or not now." : "Apply writes it only if you say yes."}`;
}

// The bars are drawn against the highest, so they show where the tag is and not how likely it is.
function timeline(question, windows) {
  const length = windows.at(-1)[1];
  const scores = windows.map((each) => each[2]);
  const [low, high] = [Math.min(0, ...scores), Math.max(...scores)];
  const bars = windows.map(([start, end, score]) => {
    const bar = element("span", { onclick: () => (player.currentTime = start) });
    const size = { left: start / length, width: (end - start) / length, height: (score - low) / (high - low || 1) };
    for (const name in size) bar.style[name] = `${100 * size[name]}%`;
    return bar;
  });
  const ariaLabel = `“${question.tag}” over time. It is strongest from ${clock(windows[scores.indexOf(high)][0])}`;
  return [element("div", { className: "timeline", role: "img", ariaLabel }, ...bars), element("small", { ariaHidden: true }, ariaLabel)];
}

async function showReasons(question) {
  const box = element("div");
  $("reasons").replaceChildren(box);
  await reporting(box, async () => {
    const { because, clues, windows } = await api("reasons", { track: question.track, tag: question.tag, kind: question.kind });
    const gains = Object.entries(clues).filter(([name, gain]) => name !== "sound" && Math.abs(gain) >= 0.01);
    const added = gains.map(([name, gain]) => `its ${name === "tags" ? "other tags" : name} ${gain > 0 ? "+" : ""}${percent(gain)}`);
    say(
      box,
      because.length && `Nearest with this tag: ${because.map((each) => named(each) || each.track).join("; ")}.`,
      gains.length && `By sound alone ${percent(clues.sound)}; ${added.join("; ")}.`,
      ...(windows.length > 2 ? timeline(question, windows) : []),
    );
  });
}

let hasQueue = false; // Changing the kind, or going back, need not train the model again.

async function showReview(state) {
  hasQueue &&= !$("review").hidden;
  const isCurrent = show("review");
  if (!hasQueue) {
    $("kinds").replaceChildren();
    const { note } = await api("review_queue");
    if (!isCurrent()) return;
    say($("review-message"), note);
    hasQueue = true;
  }
  const next = async ({ track = null, tag = "" } = {}) => {
    const { question, kind, counts, last } = await api("review_question", { kind: place().state.get("kind") ?? "", track, tag });
    if (!isCurrent()) return;
    remember("review", question ? { kind, track: question.track, tag: question.tag } : {});
    const choice = (each) => {
      const made = button(`${KINDS[each]} (${counts[each].toLocaleString("en")})`, () => goTo("review", { kind: each }), { className: "" });
      made.ariaPressed = each === kind;
      return made;
    };
    $("kinds").replaceChildren(...Object.keys(KINDS).filter((each) => counts[each]).map(choice));
    [$("asking").hidden, $("leaving").hidden] = [false, true];
    showCard(question, last, next);
    $("standing").textContent = question ? "" : "There is no open guess, and no doubt about your tags. Teaching brings more.";
    if (!question) return;
    $("why").textContent = why(question);
    if (question.kind) showReasons(question);
  };
  await next({ track: numberIn(state, "track"), tag: state.get("tag") ?? "" });
}
