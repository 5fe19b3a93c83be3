// List the tags, and rename, merge or delete one, or change its answers.
"use strict";

let tagHolders = 0;

async function showTags() {
  const isCurrent = show("tags");
  const tags = await knownTags();
  if (!isCurrent()) return;
  const row = ({ tag, tracks, answers }) => {
    const counts = tracks || answers ? `${plural(tracks, "track")}, ${plural(answers, "answer")}` : "Only guessed so far";
    const link = element("a", { href: hashOf("tag", { tag }), dir: "auto" }, tag);
    const browse = element("a", { href: hashOf("browse", { tag }), ariaLabel: `Browse ${tag}` }, "Browse");
    return element("li", {}, element("div", { className: "name" }, link, element("small", {}, counts)), browse);
  };
  $("all-tags").replaceChildren(...(tags.length ? tags.map(row) : [element("li", {}, "There are no tags yet. Teach one.")]));
}

async function showTag(state) {
  const isCurrent = show("tag");
  const tag = state.get("tag") ?? "";
  if ($("tag").querySelector(".tag-name").textContent !== tag) $("answers").replaceChildren();
  $("tag").querySelector(".tag-name").textContent = tag;
  const { answers, total, progress } = await api("tag_answers", { tag });
  if (!isCurrent()) return;
  const row = (track) =>
    trackRow(track, (box) => {
      const change = (route, answer, label) =>
        once(box, async () => {
          await api(route, { tag, track: track.track, answer });
          await draw();
          const controls = [...$("answers").querySelectorAll("button")];
          (controls.find((each) => each.ariaLabel === label) ?? $("tag").querySelector("h2")).focus();
        });
      const choice = (text, route, answer) => {
        const label = `${text}: ${named(track)}`;
        const made = button(text, change(route, answer, label), { label, className: answer ? "" : "plain" });
        if (answer) made.ariaPressed = track.answer === answer;
        return made;
      };
      const below = track.answer === "skip" ? [element("small", {}, "You said not now.")] : [];
      return { below, beside: [choice("Yes", "answer", "yes"), choice("No", "answer", "no"), choice("Forget", "forget")] };
    });
  // A row that was just changed keeps its place, so that the next click lands where it is aimed.
  const order = [...$("answers").children].map((each) => Number(each.dataset.track));
  answers.sort((one, other) => order.indexOf(one.track) - order.indexOf(other.track));
  $("answers").replaceChildren(...answers.map(row));
  $("answer-count").textContent = total > answers.length ? `Your newest ${answers.length} of ${plural(total, "answer")}` : plural(total, "answer");
  $("tag-progress").textContent = progress.roc_auc !== null ? progressText(progress) : `You have given it to ${plural(progress.yes, "track")}.`;
  tagHolders = progress.yes;
  await knownTags();
}

async function changeTag(route, body, done) {
  const { files } = await api(route, body);
  remember("tags");
  await draw();
  const said = element("p", {}, done + (files ? ` ${plural(files, "track")} had it, and Apply shows what that changes.` : ""));
  say($("tags-message"), said);
  const { model } = await api("status");
  if (model === "behind") learn().catch((error) => error.message).then((note) => said.isConnected && say($("tags-message"), said, note));
}

$("rename-form").onsubmit = once($("tag-message"), async () => {
  const [tag, text] = [place().state.get("tag"), $("new-name").value.trim()];
  const isSame = (one, other) => one.toLowerCase() === other.toLowerCase();
  const other = (await knownTags()).find((each) => isSame(each.tag, text) && !isSame(each.tag, tag));
  const rename = (done) => changeTag("rename_tag", { tag, text }, done).then(() => ($("new-name").value = ""));
  if (!other) return rename(`“${tag}” is now “${text}”.`);
  confirmIn($("tag-message"), `“${other.tag}” exists. Once merged, the two cannot be parted again.`, "Merge them", () => rename(`“${tag}” is merged into “${other.tag}”.`));
});

$("delete").onclick = () => {
  const tag = place().state.get("tag");
  const question = `This takes “${tag}” off ${plural(tagHolders, "track")}, and removes your answers on it for good. Your files change only at Apply.`;
  confirmIn($("tag-message"), question, "Delete the tag", () => changeTag("delete_tag", { tag }, `Your answers on “${tag}” are deleted.`));
};
