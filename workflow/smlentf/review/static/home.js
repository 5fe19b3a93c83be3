// The first screen, which says what to do next.

import { draw, goTo, isShowing, show } from "./address.js";
import { $, button, element, plural } from "./dom.js";
import { once, say } from "./messages.js";
import { learn } from "./server.js";

function step(text, action, explanation) {
  const about = element("span", { className: "quiet" }, explanation);
  return element("li", {}, button(text, action, { className: "" }), about);
}

function training(text, explanation) {
  const train = async () => {
    const note = await learn(true);
    if (isShowing("start")) await draw();
    say($("start-message"), note);
  };
  return step(text, once($("start-message"), train), explanation);
}

// Return the steps, of which the first is the one to take.
function nextSteps({ model, tagged, hasStarter, isTable }) {
  const link = (text, screen, explanation) => step(text, () => goTo(screen), explanation);
  const teach = link(
    "Teach a word",
    "teach",
    "Pick a few examples, and answer some questions by ear.",
  );
  const browse = link(
    "Browse",
    "browse",
    "Listen, search by tags or by likeness, and make playlists.",
  );
  const review = link(
    "Review guesses",
    "review",
    "Check the guesses on which your answer matters most.",
  );
  const apply = link(
    "Apply",
    "apply",
    isTable
      ? "Write the tags into a new table."
      : "Write the tags into your files. You can undo it.",
  );
  if (model === "current") {
    const again = training("Learn again", "Do this after changing tags in another program.");
    return [review, browse, teach, apply, again];
  }
  if (model === "behind") {
    const newest = training("Learn my newest answers", "The model has not read them yet.");
    return [newest, review, browse, teach, apply];
  }
  const withModel = hasStarter ? [review, apply] : [];
  if (!tagged) return hasStarter ? [browse, teach, ...withModel] : [teach, browse];
  return [
    training("Learn my tags", "It then guesses them for the other tracks."),
    teach,
    browse,
    ...withModel,
  ];
}

function summary({ model, modelTags, tracks, tagged, hasStarter, isListening }) {
  const own = `${tagged ? tagged.toLocaleString("en") : "none"} of them ${
    tagged === 1 ? "has" : "have"
  }`;
  return [
    `${plural(tracks, "track")} can be used${
      isListening ? " so far" : ""
    }, and ${own} your own tags.`,
    model !== "none" && `The model knows ${plural(modelTags, "tag")}.`,
    hasStarter && "The starter words, such as jazz, calm and piano, work at once.",
  ].filter(Boolean).join(" ");
}

export function showStart(_, status) {
  show("start");
  const { model, tagged, unusable, failures } = status;
  const unlearned = tagged ? "Your tags are not learned yet" : "Your library has no tags yet";
  $("state").textContent = model === "none" ? unlearned : "Your library is ready";
  $("summary").textContent = summary(status);
  // While tracks are coming in, the buttons stay as they are, so that none moves under the pointer.
  const steps = nextSteps(status);
  steps[0].firstChild.className = "main";
  if (steps.map((each) => each.textContent).join("") !== $("next-steps").textContent) {
    $("next-steps").replaceChildren(...steps);
  }
  const lines = failures.map(([path, cause]) => element("li", {}, `${path}: ${cause}.`));
  $("unusable").hidden = !unusable;
  $("unusable").querySelector("summary").textContent = `${plural(unusable, "file")} cannot be used`;
  $("unusable").querySelector("ul").replaceChildren(...lines);
  $("kept").textContent = `Your answers are kept in ${status.answersFile}.`;
}
