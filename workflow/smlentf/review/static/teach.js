// Name a tag, pick examples, and answer questions.
"use strict";

function progressText({ yes, no, roc_auc: area }) {
  const counts = `${yes} found, ${no} ruled out.`;
  if (area === null) return `${counts} After ten questions, there is an estimate of how good the tag is.`;
  return `${counts} How well it ranks tracks is roughly ${area.toFixed(1)}, where 0.5 is chance and 1 is perfect.`;
}

async function begin(word) {
  const tag = (await knownTags()).find((each) => each.tag.toLowerCase() === word.toLowerCase())?.tag ?? word;
  const { canAsk } = await api("find", { tag, count: 1 });
  $("tag-name").value = "";
  await goTo(canAsk ? "ask" : "examples", { tag });
}

async function showTeach() {
  const isCurrent = show("teach");
  const tags = (await knownTags()).filter((each) => each.answers);
  if (!isCurrent()) return;
  const row = ({ tag, tracks, answers }) => {
    const name = element("div", { className: "name" }, element("bdi", {}, tag), element("small", {}, `${plural(tracks, "track")}, ${plural(answers, "answer")}`));
    const goOn = button("Go on", once($("teach-message"), () => begin(tag)), { label: `Go on with ${tag}` });
    return element("li", {}, name, goOn, button("Edit", () => goTo("tag", { tag }), { label: `Edit ${tag}` }));
  };
  $("taught").replaceChildren(...tags.map(row));
}

async function showExamples(state) {
  const isCurrent = show("examples");
  const [tag, like, text, count] = [state.get("tag") ?? "", numberIn(state, "like"), state.get("text") ?? "", numberIn(state, "count") ?? 12];
  $("examples").querySelector(".tag-name").textContent = tag;
  if (document.activeElement !== $("find")) $("find").value = text;
  const found = await api("find", { tag, text, count, tracks: like === null ? [] : [like] });
  if (!isCurrent()) return;
  const pick = (track, isPicked, box) =>
    once(box, async () => {
      await api(isPicked ? "forget" : "answer", { tag, track: track.track, answer: "yes" });
      await draw();
      ($("found").querySelector(`[data-track="${track.track}"] [aria-pressed]`) ?? $("examples").querySelector("h2")).focus();
    });
  const row = (track) =>
    trackRow(track, (box) => {
      const isPicked = found.pickedTracks.includes(track.track);
      const example = button("Example", pick(track, isPicked, box), { label: `Example: ${named(track)}`, className: "" });
      example.ariaPressed = isPicked;
      return { beside: [button("More like it", () => goTo("examples", { tag, like: track.track }), { label: `More like it: ${named(track)}` }), example] };
    });
  const chip = (track) => tagChip(named(track), false, button("×", pick(track, true, $("examples-message")), { label: `Remove ${named(track)}` }));
  $("picked").replaceChildren(...found.picked.map(chip));
  $("found").replaceChildren(...found.tracks.map(row));
  $("found-count").textContent = found.total ? `Showing ${found.tracks.length} of ${plural(found.total, "track")}.` : "No track has those words. Try fewer.";
  $("find-more").hidden = found.tracks.length < count || found.total <= count || count >= 500;
  $("find-more").onclick = () => goTo("examples", { ...Object.fromEntries(state), count: Math.min(500, 3 * count) });
  $("ask").disabled = !found.canAsk;
}

async function showQuestions(state) {
  const isCurrent = show("asking");
  const tag = state.get("tag") ?? "";
  const next = async ({ track = null } = {}) => {
    const { question, progress, canAsk, last } = await api("question", { tag, track });
    if (!isCurrent()) return;
    if (!canAsk) {
      remember("examples", { tag });
      return draw();
    }
    remember("ask", question ? { tag, track: question.track } : { tag });
    $("standing").textContent = progressText(progress);
    showCard(question, last, next);
  };
  $("leaving").hidden = false;
  clearCard();
  await next({ track: numberIn(state, "track") });
}

const taughtTag = () => place().state.get("tag");

$("name-form").onsubmit = once($("teach-message"), () => begin($("tag-name").value.trim()));
$("find").oninput = () => {
  remember("examples", { tag: taughtTag(), text: $("find").value });
  draw();
};
$("ask").onclick = () => goTo("ask", { tag: taughtTag() });
$("more").onclick = () => goTo("examples", { tag: taughtTag() });
$("done").onclick = async () => {
  const tag = taughtTag();
  player.pause();
  await goTo("teach");
  const browse = element("p", {}, element("a", { href: hashOf("browse", { tag }) }, `Browse “${tag}”`));
  say($("teach-message"), browse);
  // Browse knows the answers at once, so nobody has to wait for the training.
  const note = await learn().catch((error) => error.message);
  if (browse.isConnected) say($("teach-message"), note, browse);
};
