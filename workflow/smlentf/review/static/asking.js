// The card that asks yes or no. It moves on only when the server has saved the answer.
"use strict";

let card = null; // The question on the screen.
let lastAnswer = null;
let nextCard = async () => {}; // This draws the next question, or a given one again.

const MILLISECONDS_TO_HEAR = 350; // No one can judge a new track sooner.
const SAID = { yes: "Yes to", no: "No to", skip: "Not now for" };

function showCard(question, last, next) {
  [card, lastAnswer, nextCard] = [question, last, next];
  for (const id of ["yes", "no", "skip"]) $(id).disabled = !card;
  $("question").textContent = card ? `Is this “${card.tag}”?` : "Nothing is left to ask";
  $("why").textContent = "";
  $("reasons").replaceChildren();
  // The tag in question is left out of the guesses, since the card is about just that.
  const shown = card && { ...card, guesses: card.guesses.filter((tag) => tag.toLowerCase() !== card.tag.toLowerCase()) };
  $("asked").replaceChildren(...(card ? trackParts(card, undefined, tagList(shown)) : []));
  $("album-choice").hidden = $("whole-album").disabled = !(card?.albumTracks > 1);
  $("whole-album").checked = false;
  $("album-choice").querySelector("span").textContent = `Answer for ${card?.albumTracks} tracks of this album`;
  $("last").hidden = $("back").disabled = !last;
  const others = last?.tracks > 1 ? ` and ${plural(last.tracks - 1, "other track")}` : "";
  $("last").querySelector("span").textContent = last ? `${SAID[last.answer]} “${last.tag}” on ${named(last)}${others}.` : "";
  if (card && (playing?.track !== card.track || playing.tag !== card.tag || player.error)) play(card);
}

for (const answer of ["yes", "no", "skip"]) {
  $(answer).onclick = once($("asking-message"), async () => {
    const { tag, track, percentile } = card;
    const next = nextCard;
    await api("answer", { tag, track, answer, percentile, whole_album: $("whole-album").checked });
    await next();
  }, MILLISECONDS_TO_HEAR);
}

$("back").onclick = once($("asking-message"), async () => {
  const { tag, track, answer, tracks } = lastAnswer;
  const next = nextCard;
  await api("take_back", { tag, track, answer, whole_album: tracks > 1 });
  await next({ tag, track });
});

// Empty the card while its first question is fetched, so that no key can answer an old one.
function clearCard() {
  showCard(null, null, async () => {});
  $("question").textContent = "Choosing a question…";
  $("standing").textContent = "";
}
