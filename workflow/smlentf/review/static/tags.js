// List the tags, and rename, merge or delete one, or change its answers.

import { draw, hashOf, place, remember, show } from "./address.js";
import { $, button, element, named, plural } from "./dom.js";
import { announce, confirmIn, once, say, withUndo } from "./messages.js";
import { showPlayer } from "./player.js";
import { api, learn } from "./server.js";
import { knownTags, trackRow } from "./tracks.js";

const openTag = () => place().state.get("tag");

function tagRow({ tag, tracks, answers }) {
  const counts = tracks || answers
    ? `${plural(tracks, "track")}, ${plural(answers, "answer")}`
    : "Only guessed so far";
  const link = element("a", { href: hashOf("tag", { tag }), dir: "auto" }, tag);
  const browse = element(
    "a",
    { href: hashOf("browse", { tag }), ariaLabel: `Browse ${tag}` },
    "Browse",
  );
  return element(
    "li",
    {},
    element("div", { className: "name" }, link, element("small", {}, counts)),
    browse,
  );
}

// Show the tags with what has been done to them, and train the model if that has put it behind.
async function report(said) {
  if (!["tag", "tags"].includes(place().screen)) return announce(said.firstChild.textContent);
  remember("tags");
  await draw();
  say($("tags-message"), said);
  const { model } = await api("status");
  if (model !== "behind") return;
  const add = (note) => said.isConnected && say($("tags-message"), said, note);
  learn().then(add, (error) => add(error.message));
}

function undoing(number, tag) {
  return once($("tags-message"), async () => {
    await api("undo_renaming", { number });
    await report(element("p", {}, `“${tag}” is back, with all its answers.`));
  });
}

function editRow({ number, tag, into, time }) {
  const text = into ? `“${tag}” became “${into}”` : `“${tag}” was deleted`;
  const about = element("div", { className: "name" }, text, element("small", {}, time));
  return element(
    "li",
    {},
    about,
    button("Undo", undoing(number, tag), { label: `Undo: ${text}`, className: "" }),
  );
}

export async function showTags() {
  const isCurrent = show("tags");
  const { tags, edits } = await knownTags();
  if (!isCurrent()) return;
  const none = element("li", {}, "There are no tags yet. Teach one.");
  $("all-tags").replaceChildren(...(tags.length ? tags.map(tagRow) : [none]));
  $("tag-history").hidden = !edits.length;
  $("edits").replaceChildren(...edits.map(editRow));
}

function answerRow(tag, track) {
  const change = async (route, answer, label) => {
    await api(route, { tag, track: track.track, answer });
    await draw();
    const same = [...$("answers").querySelectorAll("button")].find((each) =>
      each.ariaLabel === label
    );
    (same ?? $("tag").querySelector("h2")).focus();
    if (route !== "forget") return;
    const undo = once($("tag-message"), () => change("answer", track.answer));
    say($("tag-message"), withUndo(`Your answer on ${named(track)} is forgotten.`, undo));
  };
  const row = trackRow(track, (box) => {
    const choice = (text, route, answer) => {
      const label = `${text}: ${named(track)}`;
      const made = button(text, once(box, () => change(route, answer, label)), {
        label,
        className: answer ? "" : "plain",
      });
      if (answer) made.ariaPressed = track.answer === answer;
      return made;
    };
    return [
      choice("Yes", "answer", "yes"),
      choice("No", "answer", "no"),
      choice("Forget", "forget"),
    ];
  });
  if (track.answer === "skip") {
    row.querySelector(".name").append(element("small", {}, "You said not now."));
  }
  return row;
}

export async function showTag(state) {
  const isCurrent = show("tag");
  const [tag, heading] = [state.get("tag") ?? "", $("tag").querySelector(".tag-name")];
  if (heading.textContent !== tag) $("answers").replaceChildren();
  heading.textContent = tag;
  const { answers, total, progress } = await api("tag_answers", { tag });
  if (!isCurrent()) return;
  // A row that was just changed keeps its place, so that the next click lands where it is aimed.
  const order = [...$("answers").children].map((each) => each.dataset.track);
  answers.sort((one, other) => order.indexOf(one.track) - order.indexOf(other.track));
  $("answers").replaceChildren(...answers.map((track) => answerRow(tag, track)));
  const all = plural(total, "answer");
  $("answer-count").textContent = total > answers.length
    ? `Your newest ${answers.length} of ${all}`
    : all;
  $("tag-progress").textContent = `You have given it to ${plural(progress.yes, "track")}.`;
  showPlayer();
  await knownTags();
}

// Say all that a renaming, a merge or a deletion does to the answers and to the files.
function effects({ into, moved, dropped, overruled, unguessed, files }) {
  const why = into && ` on tracks that you have given “${into}”`;
  return [
    moved && `It moves ${plural(moved, "answer")} to “${into}”.`,
    dropped &&
    `It deletes ${into ? plural(dropped, "no", "noes") : plural(dropped, "answer")}${why}.`,
    overruled && `It gives “${into}” to ${plural(overruled, "track")} for which you had said no.`,
    unguessed && `Those noes take the guess “${into}” out of ${plural(unguessed, "track")}.`,
    files && `Apply then shows what it changes in ${plural(files, "track")} with the old word.`,
  ].filter(Boolean).join(" ");
}

async function changeTag(route, asked) {
  const done = await api(route, asked);
  const fate = done.into ? `${done.is_merge ? "merged into" : "now"} “${done.into}”` : "deleted";
  $("new-name").value = "";
  await report(withUndo(`“${asked.tag}” is ${fate}.`, undoing(done.edit, asked.tag)));
}

$("rename-form").onsubmit = once($("tag-message"), async () => {
  const asked = { tag: openTag(), text: $("new-name").value.trim() };
  const planned = await api("rename_tag", { ...asked, dry_run: true });
  if (!planned.is_merge) return changeTag("rename_tag", asked);
  const question = `“${planned.into}” exists, so this is a merge. ${
    effects(planned)
  } You can undo it.`;
  confirmIn($("tag-message"), question, "Merge them", () => changeTag("rename_tag", asked));
});

$("delete").onclick = once($("tag-message"), async () => {
  const asked = { tag: openTag() };
  const planned = await api("delete_tag", { ...asked, dry_run: true });
  const question = `This takes “${asked.tag}” off every track. ${
    effects(planned)
  } You can undo it.`;
  confirmIn($("tag-message"), question, "Delete the tag", () => changeTag("delete_tag", asked));
});
