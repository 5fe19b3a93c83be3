// Show a row's tags on one line, and open them for correction when asked.

import { element, iconButton, named } from "./dom.js";
import { messageBox, once, say, withUndo } from "./messages.js";
import { api } from "./server.js";
import { chip } from "./tracks.js";

export function tagEditor(track) {
  const summary = element("div", { className: "tag-line" });
  const [chips, box] = [element("ul", { className: "tags", ariaLabel: "Its tags" }), messageBox()];
  const field = element("input", {
    ariaLabel: `A tag for ${named(track)}`,
    placeholder: "Another tag",
    maxLength: 100,
    autocomplete: "off",
  });
  field.setAttribute("list", "tag-names");

  const change = async (route, asked) => {
    const reply = await api(route, asked);
    const { tracks: [now] } = await api("describe", { tracks: [track.track] });
    Object.assign(track, now);
    showTags();
    field.focus();
    return reply;
  };
  const answer = async (tag, word) => {
    const asked = { track: track.track, tag, answer: word };
    const { isNew } = await change("answer", asked);
    const undo = once(box, () => change("take_back", asked));
    say(
      box,
      isNew
        ? withUndo(`Saved: ${word === "yes" ? "" : "not "}“${tag}”.`, undo)
        : "You had said so already.",
    );
  };
  const add = once(box, async () => {
    await answer(field.value.trim(), "yes");
    field.value = "";
  });
  const form = element(
    "form",
    { className: "row", onsubmit: add },
    field,
    element("button", {}, "Add"),
  );
  const panel = element("div", { className: "editor", hidden: true }, chips, form, box);

  function showTags() {
    const { own, guesses } = track;
    const guessed = guesses.map((tag) => `${tag}?`);
    summary.title = [...own, ...guessed].join(", ");
    summary.replaceChildren(
      own.join(", "),
      own.length && guesses.length ? ", " : "",
      element("i", {}, guessed.join(", ")),
    );
    if (panel.hidden) return;
    const right = (tag) => iconButton("check", "Right", tag, once(box, () => answer(tag, "yes")));
    const wrong = (tag) => iconButton("close", "Wrong", tag, once(box, () => answer(tag, "no")));
    chips.replaceChildren(
      ...own.map((tag) => chip(tag, "own", wrong(tag))),
      ...guesses.map((tag) => chip(tag, "guess", right(tag), wrong(tag))),
    );
  }

  const opener = iconButton("tag", "Correct the tags", named(track), () => {
    opener.ariaExpanded = panel.hidden;
    panel.hidden = !panel.hidden;
    showTags();
  });
  opener.ariaExpanded = false;
  showTags();
  return { summary, opener, panel };
}
