// The card that asks yes or no. It moves on only when the server has saved the answer.

import { $, element, isSame, named, pause, plural } from "./dom.js";
import { announce, inTurn, reporting } from "./messages.js";
import { playQuestion, showPlayer } from "./player.js";
import { api } from "./server.js";
import { chip, coverButton, names } from "./tracks.js";

const MILLISECONDS_TO_HEAR = 350; // No one can judge a new track sooner.
const SAID = { yes: "Yes to", no: "No to", skip: "Not now for" };
const box = $("asking-message");
const nextInTurn = inTurn();
let card = null; // The question on the screen.
let lastAnswer = null;
let nextCard = null; // This draws the next question, or a given one again.
let actions = 0; // Those that are running or waiting.

export const isAsking = () => !$("asking").hidden;

// Say what the plan does with a track's answers. Its guesses may change when the model learns them.
function outcome({ changes, answer }) {
  if (!changes || answer === "skip") return "";
  const verbs = { added: ["add", "to"], removed: ["take", "out of"], accepted: ["accept", "in"] };
  const steps = changes.flatMap(({ field, words }) =>
    words.filter(({ by }) => by === "answer").map(({ text, change }) =>
      `${verbs[change][0]} “${text}” ${verbs[change][1]} ${field}`
    )
  );
  if (steps.length) return ` Apply will ${new Intl.ListFormat("en").format(steps)}.`;
  return changes.length ? " Apply will only record that." : " Apply has nothing to do for it.";
}

function showAlbum(others) {
  $("album").hidden = !others.length;
  $("whole-album").checked = false;
  $("album-size").textContent = `Also for ${plural(others.length, "other track")} of this album`;
  $("album-tracks").textContent = others.map((each) => each.title).join(" · ");
}

function showLast(last) {
  $("last").hidden = !last;
  if (!last) return;
  const others = last.tracks > 1 ? ` and ${plural(last.tracks - 1, "other track")}` : "";
  const said = `${SAID[last.answer]} “${last.tag}” on ${named(last)}${others}.`;
  $("last").querySelector("span").textContent = said + outcome(last);
}

// `next` gets the question to ask again, if any, and by how many the answers have grown.
export function showCard(question, last, next) {
  [card, lastAnswer, nextCard] = [question, last, next];
  $("answers-row").hidden = !card;
  $("question").textContent = card ? `Is this “${card.tag}”?` : "Nothing is left to ask";
  $("why").textContent = "";
  $("reasons").replaceChildren();
  $("asked").replaceChildren();
  showAlbum(card?.others ?? []);
  showLast(last);
  if (!card) return;
  // The tag in question is left out of the guesses, since the card is about just that.
  const guesses = card.guesses.filter((tag) => !isSame(tag, card.tag));
  const chips = [
    ...card.own.map((tag) => chip(tag, "own")),
    ...guesses.map((tag) => chip(tag, "guess")),
  ];
  const about = names(card);
  about.append(element("ul", { className: "tags", ariaLabel: "Its tags" }, ...chips));
  $("asked").append(coverButton(card), about);
  playQuestion(card);
  showPlayer();
}

// Empty the card while its first question is fetched, so that no key can answer an old one.
export function clearCard() {
  showCard(null, null, null);
  $("question").textContent = "Choosing a question…";
  $("standing").hidden = true;
}

async function act(action) {
  actions++;
  box.dataset.busy = "true";
  await nextInTurn(() => reporting(box, action));
  await pause(MILLISECONDS_TO_HEAR);
  if (!--actions) delete box.dataset.busy;
}

export function answerWith(answer) {
  if (!card) return announce("There is no question to answer.");
  if (actions) {
    return announce("That came before the next track could be heard, so it is not counted.");
  }
  const [{ tag, track, percentile, others }, next] = [card, nextCard];
  announce(""); // An earlier refusal is not about this answer.
  const tracks = $("whole-album").checked ? others.map((each) => each.track) : [];
  act(async () => {
    await api("answer", { tag, track, tracks, answer, percentile });
    await next({}, 1);
  });
}

// This waits for an answer that is still being saved, and then takes back that one.
export function takeBack() {
  act(async () => {
    if (!lastAnswer) return announce("There is no answer to take back.");
    const [{ tag, track, answer }, next] = [lastAnswer, nextCard];
    await api("take_back", { tag, track, answer });
    await next({ tag, track }, -1);
  });
}

export function toggleAlbum() {
  if ($("album").hidden) announce("No other track of this album is open to this answer.");
  else $("whole-album").click();
}

for (const answer of Object.keys(SAID)) $(answer).onclick = () => answerWith(answer);
$("back").onclick = takeBack;
