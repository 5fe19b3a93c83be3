// Name a tag, pick examples, and answer questions.

import { draw, goTo, numberIn, place, remember, show } from "./address.js";
import { clearCard, showCard } from "./asking.js";
import { $, button, element, iconButton, isSame, named, plural, showProgress } from "./dom.js";
import { complain, once, say } from "./messages.js";
import { showPlayer } from "./player.js";
import { api, learn } from "./server.js";
import { chip, knownTags, trackRow } from "./tracks.js";

const ENOUGH = 40; // After so many answers a tag is good for searching; see docs/tables.md.
const ENOUGH_IF_CLEAR = 20;
const [CLEAR, POOR] = [0.9, 0.65]; // Of the estimated ROC-AUC, which tends to be too low.
const MOST_LISTED = 500;
const RANDOM = "This track was picked at random, to find out what the tag is missing.";

const taughtTag = () => place().state.get("tag");

// Return how many answers are enough, and a sentence that says whether to stop.
function advice({ tag, answers, roc_auc: area }) {
  const goal = area >= CLEAR ? ENOUGH_IF_CLEAR : ENOUGH;
  if (answers < goal) {
    return [
      goal,
      `About ${plural(goal - answers, "more answer")} should make “${tag}” good for searching.`,
    ];
  }
  if (area !== null && area < POOR) {
    return [goal, `“${tag}” is still hard to hear, so stop here or add clearer examples.`];
  }
  return [goal, `“${tag}” should now be good for searching, so you can stop here.`];
}

async function begin(word) {
  const tag = (await knownTags()).tags.find((each) => isSame(each.tag, word))?.tag ?? word;
  const { canAsk } = await api("find", { tag, count: 1 });
  $("tag-name").value = "";
  await goTo(canAsk ? "ask" : "examples", { tag });
}

function taughtRow({ tag, tracks, answers }) {
  const counts = element("small", {}, `${plural(tracks, "track")}, ${plural(answers, "answer")}`);
  return element(
    "li",
    {},
    element("div", { className: "name" }, element("bdi", {}, tag), counts),
    button("Go on", once($("teach-message"), () => begin(tag)), { label: `Go on with ${tag}` }),
    button("Edit", () => goTo("tag", { tag }), { label: `Edit ${tag}` }),
  );
}

export async function showTeach() {
  const isCurrent = show("teach");
  const { tags } = await knownTags();
  if (isCurrent()) {
    $("taught").replaceChildren(...tags.filter((each) => each.answers).map(taughtRow));
  }
}

function picking(tag, track, isPicked, box) {
  return once(box, async () => {
    await api(isPicked ? "forget" : "answer", { tag, track: track.track, answer: "yes" });
    await draw();
    const same = $("found").querySelector(`[data-track="${track.track}"] [aria-pressed]`);
    (same ?? $("examples").querySelector("h2")).focus();
  });
}

function exampleRow(tag, track) {
  const showAlike = async () => {
    await goTo("examples", { tag, like: track.track });
    scrollTo(0, 0);
  };
  return trackRow(track, (box) => {
    const label = `Example: ${named(track)}`;
    const pick = button("Example", picking(tag, track, track.isPicked, box), {
      label,
      className: "",
    });
    pick.ariaPressed = track.isPicked;
    return [iconButton("alike", "More like it", named(track), showAlike), pick];
  });
}

export async function showExamples(state) {
  const isCurrent = show("examples");
  const [tag, text] = [state.get("tag") ?? "", state.get("text") ?? ""];
  const count = numberIn(state, "count") ?? 12;
  $("examples").querySelector(".tag-name").textContent = tag;
  if (document.activeElement !== $("find")) $("find").value = text;
  const { tracks, total, picked, canAsk } = await api("find", {
    tag,
    text,
    count,
    tracks: state.getAll("like"),
  });
  if (!isCurrent()) return;
  const pickedChip = (track) => {
    const remove = picking(tag, track, true, $("examples-message"));
    return chip(named(track), "own", iconButton("close", "Remove", named(track), remove));
  };
  $("picked").replaceChildren(...picked.map(pickedChip));
  $("found").replaceChildren(...tracks.map((track) => exampleRow(tag, track)));
  $("found-count").textContent = total
    ? `Showing ${tracks.length} of ${plural(total, "track")}.`
    : "No track has those words. Try fewer.";
  $("find-more").hidden = tracks.length < count || total <= count || count >= MOST_LISTED;
  $("find-more").onclick = () =>
    goTo("examples", { ...Object.fromEntries(state), count: 3 * count });
  $("ask").onclick = () =>
    canAsk ? goTo("ask", { tag }) : complain($("examples-message"), "Pick an example first.");
  showPlayer();
}

export async function showQuestions(state) {
  const isCurrent = show("asking");
  const tag = state.get("tag") ?? "";
  const next = async ({ track = "" }) => {
    const { question, progress, canAsk, last } = await api("question", { tag, track });
    if (!isCurrent()) return;
    if (!canAsk) {
      remember("examples", { tag });
      return draw();
    }
    remember("ask", question ? { tag, track: question.track } : { tag });
    showCard(question, last, next);
    const [goal, sentence] = question
      ? advice(progress)
      : [progress.answers, "Every track has its answer."];
    showProgress("standing", progress.answers, goal, sentence);
    $("done").className = progress.answers >= goal ? "main" : "";
    $("why").textContent = question?.is_random ? RANDOM : "";
  };
  $("leaving").hidden = false;
  clearCard();
  await next({ track: state.get("track") ?? "" });
}

async function showNewFinds() {
  const tag = taughtTag();
  await goTo("browse", { tag, new: "yes" });
  const said = element(
    "p",
    {},
    `These tracks seem to be “${tag}”, and you have not said so yourself.`,
  );
  $("browse-message").prepend(said);
  // Browse knows the answers at once, so nobody has to wait for the training.
  const note = await learn().catch((error) => error.message);
  if (said.isConnected) said.append(` ${note}`);
}

$("name-form").onsubmit = once($("teach-message"), () => begin($("tag-name").value.trim()));
$("find").oninput = () => {
  say($("examples-message"));
  remember("examples", { tag: taughtTag(), text: $("find").value });
  draw();
};
$("more").onclick = () => goTo("examples", { tag: taughtTag() });
$("done").onclick = showNewFinds;
