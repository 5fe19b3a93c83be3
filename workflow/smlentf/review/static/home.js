// The first screen, which says what to do next.
"use strict";

function step(text, action, explanation, isMain = false) {
  return element("li", {}, button(text, action, { className: isMain ? "main" : "" }), element("span", { className: "quiet" }, explanation));
}

// Train, and return a true sentence about the model.
async function learn(replace = false) {
  const { note } = await api("learn", { replace });
  return note || `The model has learned ${replace ? "your tags and" : "all your"} answers.`;
}

function nextSteps({ model, tagged, hasStarter, isTable }) {
  const train = (text, explanation, isMain = true) => {
    const action = async () => {
      const note = await learn(true);
      if (place().screen === "start" || !place().screen) await draw();
      say($("start-message"), note);
    };
    return step(text, once($("start-message"), action), explanation, isMain);
  };
  const teach = (isMain) => step("Teach a word", () => goTo("teach"), "Pick a few examples, and answer some questions by ear.", isMain);
  const browse = (isMain) => step("Browse", () => goTo("browse"), "Listen, search by tags or by likeness, and make playlists.", isMain);
  const review = (isMain) => step("Review guesses", () => goTo("review"), "Check the guesses on which your answer matters most.", isMain);
  const apply = step("Apply", () => goTo("apply"), isTable ? "Write the tags into a new table." : "Write the tags into your files. You can undo it.");
  const withModel = hasStarter ? [review(), apply] : [];
  if (model === "none" && tagged) return [train("Learn my tags", "It then guesses them for the other tracks."), teach(), browse(), ...withModel];
  if (model === "none") return hasStarter ? [browse(true), teach(), ...withModel] : [teach(true), browse()];
  if (model === "behind") return [train("Learn my newest answers", "The model has not read them yet."), review(), browse(), teach(), apply];
  return [review(true), browse(), teach(), apply, train("Learn again", "Do this after changing tags in another program.", false)];
}

async function showStart(_, status) {
  show("start");
  const { model, modelTags, tracks, tagged, hasStarter, isListening, unusable, failures } = status;
  const counts = `${plural(tracks, "track")} can be used${isListening ? " so far" : ""}, and ${tagged ? tagged.toLocaleString("en") : "none"} of them ${tagged === 1 ? "has" : "have"} your own tags.`;
  const starter = hasStarter ? " The starter words, such as jazz, calm and piano, work at once." : "";
  $("state").textContent = model !== "none" ? "Your library is ready" : tagged ? "Your tags are not learned yet" : "Your library has no tags yet";
  $("summary").textContent = counts + (model === "none" ? "" : ` The model knows ${plural(modelTags, "tag")}.`) + starter;
  // While tracks are coming in, the buttons stay as they are, so that none moves under the pointer.
  const steps = nextSteps(status);
  if (steps.map((each) => each.textContent).join("") !== $("next-steps").textContent) $("next-steps").replaceChildren(...steps);
  $("unusable").hidden = !unusable;
  $("unusable").querySelector("summary").textContent = `${plural(unusable, "file")} cannot be used`;
  $("unusable").querySelector("ul").replaceChildren(...failures.map(([path, cause]) => element("li", {}, `${path}: ${cause}.`)));
  $("kept").textContent = `Your answers are kept in ${status.answersFile}.`;
}
