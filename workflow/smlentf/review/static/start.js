// Wait for the library, and then follow the address's #step.
"use strict";

const STEPS = { "#teach": showTeach, "#review": showReview, "#browse": showBrowse, "#apply": showApply };

async function go() {
  const step = location.hash in STEPS ? location.hash : "#teach";
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === step ? "page" : null;
  await saving;
  await STEPS[step]();
}

reported(async () => {
  note("Each track is analysed once. You can close this page meanwhile.");
  await waitFor(1).finally(() => note(""));
  document.querySelector("nav").hidden = false;
  window.onhashchange = reported(go);
  for (const link of document.querySelectorAll("nav a")) link.onclick = reported(() => link.hash === location.hash && go());
  await go();
})();
