// Name a tag, pick examples, and answer questions.
"use strict";

let taughtTag = "";

function progressText({ yes, no, roc_auc: area, more }) {
  const counts = `${yes} found, ${no} ruled out.`;
  if (!area.length) return `${counts} After ten questions, there is an estimate of how good the tag is.`;
  const [low, middle, high] = area.map((each) => each.toFixed(2));
  return (
    `${counts} Its ROC-AUC is about ${middle} (${low} to ${high}), where 0.5 is chance and 1 is perfect. ` +
    `Perhaps ${more[0]} to ${more[2]} more tracks have it.`
  );
}

async function showTeach() {
  show("teach");
  const { tracks, unusable, tags, taught } = await api("overview");
  $("summary").textContent =
    `Name a word, pick a few of your ${plural(tracks, "track")} that suit it, and answer yes or no for some more.` +
    (unusable ? ` ${plural(unusable, "file")} cannot be used; \`smlentf check\` says why.` : "");
  $("tag-names").replaceChildren(...tags.map((value) => element("option", { value })));
  const row = (each) => {
    const name = element("span", { className: "name", dir: "auto" }, each.tag, element("small", {}, progressText(each)));
    return element("li", {}, name, button("Go on", () => begin(each.tag), `Go on with ${each.tag}`));
  };
  $("taught").replaceChildren(...taught.map(row));
}

async function begin(tag) {
  taughtTag = tag;
  const { canAsk } = await api("questions", { tag });
  await (canAsk ? showQuestions() : showExamples());
}

async function countExamples() {
  const { progress, canAsk } = await api("questions", { tag: taughtTag });
  $("picked").textContent = `${plural(progress.yes, "example")} so far.`;
  $("ask").disabled = !canAsk;
}

let finding = 0;

async function findExamples(like = []) {
  const mine = ++finding;
  const { tracks } = await api("find", { tag: taughtTag, text: $("find").value, tracks: like });
  if (mine !== finding) return;
  const row = (track) => {
    const toggle = async () => {
      await api(track.isExample ? "take_back" : "answer", { tag: taughtTag, track: track.track, answer: "yes" });
      pick.ariaPressed = track.isExample = !track.isExample;
      await countExamples();
    };
    const pick = button("Example", toggle, `Example: ${named(track)}`, "");
    pick.ariaPressed = track.isExample;
    const more = async () => {
      await findExamples([track.track]);
      $("found").querySelector("button")?.focus();
    };
    return trackRow(track, button("More like it", more, `More like ${named(track)}`), pick);
  };
  $("found").replaceChildren(...tracks.map(row));
  note(tracks.length ? "" : "No track has those words. Try fewer.");
}

async function showExamples() {
  document.querySelector("#examples .tag").textContent = taughtTag;
  $("find").value = "";
  show("examples");
  await Promise.all([findExamples(), countExamples()]);
}

async function showQuestions() {
  const tag = taughtTag;
  const withTag = (items) => items.map((item) => ({ ...item, tag }));
  const first = await api("questions", { tag, count: 2 });
  const queue = withTag(first.questions);
  const history = withTag(first.answered);
  const changed = async () => {
    const tracks = [...queue, ...history.slice(-5)].map((item) => item.track);
    const { progress, questions } = await api("questions", { tag, count: Math.max(0, 2 - queue.length), tracks });
    queue.push(...withTag(questions));
    $("standing").textContent = progressText(progress);
  };
  $("standing").textContent = progressText(first.progress);
  $("leaving").hidden = false;
  ask({ queue, history, present: play, changed });
  show("asking");
}

$("name-form").onsubmit = reported(() => begin($("tag-name").value.trim()));
$("find").oninput = reported(() => findExamples());
$("ask").onclick = reported(showQuestions);
$("more").onclick = reported(showExamples);
$("done").onclick = reported(async () => {
  $("player").pause();
  await saving;
  await showTeach();
  note((await work("learn")).note || "The model is up to date. Browse and Apply now know this tag.");
});
