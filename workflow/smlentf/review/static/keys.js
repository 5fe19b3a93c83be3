// The keys, which work everywhere except in a field.

import { answerWith, isAsking, takeBack, toggleAlbum } from "./asking.js";
import { announce } from "./messages.js";
import { playOrPause, seekBy } from "./player.js";

const ON_A_QUESTION = {
  y: () => answerWith("yes"),
  n: () => answerWith("no"),
  s: () => answerWith("skip"),
  u: takeBack,
  a: toggleAlbum,
};
const STEPS = { arrowleft: -10, arrowright: 10 };

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const isTyping = target.matches("select, input:not([type=range], [type=checkbox])");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  const key = event.key.toLowerCase();
  const hasOwnUseForSpace = target.matches("button, summary, [type=checkbox]");
  if (Object.hasOwn(ON_A_QUESTION, key)) {
    if (!isAsking()) {
      announce(`The key ${key.toUpperCase()} works on the questions of Teach and Review.`);
    } else if (event.repeat) announce("A key that is held down counts once.");
    else ON_A_QUESTION[key]();
  } else if (key === "p" || (key === " " && !hasOwnUseForSpace)) playOrPause();
  else if (Object.hasOwn(STEPS, key) && target.id !== "volume") seekBy(STEPS[key]);
  else return;
  event.preventDefault();
});
