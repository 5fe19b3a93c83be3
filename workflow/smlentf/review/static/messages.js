// Say what has happened, beside its subject. Whatever a person does has an effect or a reply.

import { $, button, element } from "./dom.js";

const MILLISECONDS_TO_READ = 4000;
const MOST_LISTED = 200;
let announcementTimer;

export const messageBox = () => element("div", { className: "message", role: "status" });

// Replace what a message box says. Each part is a paragraph, and empty ones are left out.
export function say(box, ...parts) {
  const paragraph = (part) => (part.nodeType ? part : element("p", {}, part));
  box.replaceChildren(...parts.filter(Boolean).map(paragraph));
}

export function complain(box, text) {
  say(box, element("p", { className: "error", role: "alert" }, text));
  box.scrollIntoView({ block: "nearest" });
}

// Say something that soon ceases to matter, such as why a key did nothing.
export function announce(text) {
  $("announcement").textContent = text;
  clearTimeout(announcementTimer);
  announcementTimer = setTimeout(() => ($("announcement").textContent = ""), MILLISECONDS_TO_READ);
}

// Run an action whose progress and failure appear in a box, in place of what the box said before.
export async function reporting(box, action) {
  say(box);
  const bar = element("progress", { ariaLabel: "Working" });
  const timer = setTimeout(() => box.append(bar), 300);
  try {
    await action();
  } catch (error) {
    complain(box, error.message);
  } finally {
    clearTimeout(timer);
    bar.remove();
  }
}

// Return an event handler that refuses to act while an earlier action of the same box is running.
export function once(box, action) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (box.dataset.busy) {
      return announce("Your last action is still running. Try again in a moment.");
    }
    box.dataset.busy = "true";
    await reporting(box, () => action(event));
    delete box.dataset.busy;
  };
}

// Return a function that runs actions one after another, so that quick ones all count, in order.
export function inTurn() {
  let last = Promise.resolve();
  return (action) => (last = last.then(action, action));
}

export function confirmIn(box, question, verb, action) {
  const yes = button(verb, once(box, action), { className: "" });
  say(box, question, element("p", {}, yes, " ", button("Cancel", () => say(box))));
  box.scrollIntoView({ block: "nearest" });
}

export function withUndo(text, undo) {
  return element("p", {}, `${text} `, button("Undo", undo));
}

export function foldedList(heading, lines, isOpen = false) {
  if (!lines.length) return "";
  const items = lines.slice(0, MOST_LISTED).map((line) => element("li", {}, line));
  const rest = lines.length - items.length;
  const list = element(
    "ul",
    { className: "plain-list" },
    ...items,
    rest && element("li", {}, `And ${rest} more.`),
  );
  return element("details", { open: isOpen }, element("summary", {}, heading), list);
}

export function failureList(heading, failures = []) {
  const lines = failures.map(([path, cause]) => `${path}: ${cause}.`);
  return foldedList(heading, lines, failures.length < 4);
}

// The second click of a double click would land on whatever has taken the first one's place.
function countOnce(event) {
  const control = event.target.closest("button, a");
  if (event.detail < 2 || !control || control.closest("[data-repeats]")) return;
  event.preventDefault();
  event.stopPropagation();
  announce("A double click counts once.");
}

document.addEventListener("click", countOnce, true);
