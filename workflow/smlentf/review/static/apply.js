// Review what would be written, write it, and preview and undo any earlier write.

import { draw, goTo, isShowing, numberIn, place, remember, show } from "./address.js";
import { albumOf, wordTick } from "./changes.js";
import { $, button, element, plural } from "./dom.js";
import { complain, failureList, foldedList, inTurn, once, say } from "./messages.js";
import { releaseFile } from "./player.js";
import { api } from "./server.js";

const TAGGERS = {
  starter: "the starter words",
  "learned from the library": "the tagger learned from your library",
};
const NOTHING = "There is nothing new to write. Teach a tag, or review some guesses.";
const nextInTurn = inTurn();
// The list on the screen: its number on the server, its table or run if it has one, and its version.
let shown = null;

function showOutcome({ saved, changed, restored, failures }) {
  const done = [
    saved && `Wrote ${saved}`,
    changed >= 0 && `Changed ${plural(changed, "file")}.`,
    restored >= 0 && `Restored ${plural(restored, "file")}.`,
  ];
  say(
    $("outcome"),
    ...done,
    failureList(`${plural(failures?.length ?? 0, "file")} left alone`, failures),
  );
}

function whatItDid({ files, tags, words }) {
  const verbs = ["added", "changed", "removed"].filter((verb) => tags[verb]);
  const steps = new Intl.ListFormat("en").format(
    verbs.map((verb) => `${verb} ${plural(tags[verb], "tag")}`),
  );
  const examples = words.length ? ` It wrote mostly ${words.join(", ")}.` : "";
  return `In ${plural(files, "file")}, it ${steps || "recorded your answers"}.${examples}`;
}

function runRow(write) {
  const { run, time, tagger, state } = write;
  const about = [
    `Run ${run}`,
    time,
    `with ${Object.hasOwn(TAGGERS, tagger) ? TAGGERS[tagger] : tagger}`,
    state,
  ];
  const name = element(
    "div",
    { className: "name" },
    whatItDid(write),
    element("small", {}, about.filter(Boolean).join(" · ")),
  );
  const undo = button("Undo…", () => goTo("apply", { undo: run }), {
    label: `Undo write ${run}, of ${time}`,
    className: "",
  });
  return element("li", {}, name, state !== "undone" && undo);
}

async function showWrites() {
  const { runs, outcome } = await api("writes");
  $("earlier").hidden = !runs.length;
  $("earlier").querySelector("summary").textContent = plural(runs.length, "earlier write");
  $("runs").replaceChildren(...runs.map(runRow));
  if (Object.keys(outcome).length) $("earlier").open = true;
  showOutcome(place().state.has("undo") ? {} : outcome);
}

function hideList() {
  shown = null;
  $("review-list").hidden = $("write").hidden = true;
  say($("apply-message"));
}

function showControls(page) {
  const { isWhole, table, run } = shown;
  const files = plural(page.toWrite, "file");
  $("write").hidden = !isWhole || !page.toWrite;
  $("write").textContent = run
    ? `Restore ${files}`
    : table
    ? `Write ${table}`
    : `Write to ${files}`;
  const out = page.total - page.toWrite;
  const whole = `${plural(page.total, "track")} would change${
    out ? `, and you have left out ${out.toLocaleString("en")}` : ""
  }.`;
  const found = page.found < page.total
    ? ` This shows ${page.found.toLocaleString("en")} of them.`
    : "";
  $("change-count").textContent = isWhole
    ? whole + found
    : "These are the first changes. The list is still being made, and may change.";
  $("list-controls").hidden = !isWhole;
  $("shown").hidden = $("change-words").hidden = Boolean(run);
  $("pager").hidden = page.pages < 2;
  Object.assign($("page"), { value: page.page, max: page.pages });
  $("pages").textContent = `of ${page.pages}`;
  [$("page-before").disabled, $("page-after").disabled] = [
    page.page === 1,
    page.page === page.pages,
  ];
}

async function showPage() {
  const [list, { state }] = [shown, place()];
  if (!list) return;
  const view = list.isWhole
    ? {
      text: state.get("text") ?? "",
      shown: state.get("shown") ?? "all",
      page: numberIn(state, "page") ?? 1,
    }
    : {};
  const page = await api("changes", { number: list.number, ...view });
  if (list !== shown) return;
  list.version = page.version;
  const focused = document.activeElement.dataset.tick;
  const options = { isUndo: Boolean(list.run), leaveOut: list.isWhole && !list.run && leaveOut };
  $("review-list").hidden = !page.total;
  $("changes").replaceChildren(...page.albums.map((album) => albumOf(album, options)));
  $("word-ticks").replaceChildren(...page.words.map((word) => wordTick(word, leaveOut)));
  const out = page.words.filter((word) => word.isLeftOut).length;
  $("change-words").querySelector("summary").textContent =
    `Leave out a word (${out} of ${page.words.length} left out)`;
  showControls(page);
  if (focused) {
    $("apply").querySelector(`[data-tick="${CSS.escape(focused)}"]`)?.focus({
      preventScroll: true,
    });
  }
  return page;
}

function inOrder(action) {
  return nextInTurn(action).catch((error) => complain($("apply-message"), error.message));
}

let ticksWaiting = 0;

function leaveOut(kind, text, isLeftOut) {
  const { number } = shown;
  ticksWaiting++;
  inOrder(async () => {
    await api("leave_out", { number, kind, text, is_left_out: isLeftOut }).finally(() =>
      ticksWaiting--
    );
    if (!ticksWaiting) await showPage(); // An earlier page would undo the later ticks on screen.
  });
}

// Show other tracks of the same list.
function changeView(changes) {
  const { state } = place();
  for (const [name, value] of Object.entries(changes)) state.set(name, value);
  remember("apply", state);
  return inOrder(showPage);
}

async function turnTo(page) {
  await changeView({ page });
  $("change-count").scrollIntoView({ block: "start" });
}

async function showUndo(run, isCurrent) {
  const { list, failures } = await api("plan_undo", { number: run });
  if (!isCurrent()) return;
  shown = { number: list, isWhole: true, run };
  const { total } = await showPage();
  const left = failureList(`${plural(failures.length, "file")} will be left alone`, failures);
  say($("apply-message"), !total && "This undo would change no file.", left);
}

async function showPlan(field, status, isCurrent) {
  if (status.isListening) {
    say($("apply-message"), "The list is made when all tracks have been analysed.");
  } else {
    const { list } = await api("first_changes", { field });
    if (!isCurrent()) return;
    shown = list ? { number: list } : null;
    await showPage();
  }
  const writes = showWrites();
  const { list, table, failures, note, warnings } = await api("plan", { field });
  await writes;
  if (!isCurrent()) return;
  hideList();
  shown = list ? { number: list, isWhole: true, table } : null;
  const page = await showPage();
  const left = failureList(`${plural(failures.length, "file")} will be left alone`, failures);
  say(
    $("apply-message"),
    note,
    page?.total === 0 && NOTHING,
    left,
    foldedList(plural(warnings.length, "note"), warnings),
  );
  await showWrites(); // A write may have been running when the page was loaded.
}

export async function showApply(state, status) {
  const isCurrent = show("apply");
  const run = numberIn(state, "undo");
  hideList();
  $("apply").querySelector("h2").textContent = run ? `Undo run ${run}` : "Apply";
  $("apply-intro").hidden = $("plan-again").hidden = Boolean(run);
  $("undo-intro").hidden = $("cancel-undo").hidden = !run;
  $("field-choice").hidden = status.isTable || Boolean(run);
  $("field").value = state.get("field") ?? "";
  $("find-change").value = state.get("text") ?? "";
  $("shown").value = state.get("shown") ?? "all";
  if (!run) return showPlan($("field").value || null, status, isCurrent);
  $("earlier").hidden = true;
  say($("outcome"));
  await showUndo(run, isCurrent);
}

$("write").onclick = once($("outcome"), async () => {
  await nextInTurn(() => {}); // Any tick that is still on its way belongs to this list.
  const { number, version, run } = shown;
  hideList();
  releaseFile();
  await (run ? api("undo", { number: run }) : api("apply", { number, version }));
  if (!isShowing("apply")) return;
  if (run) {
    remember("apply");
    return draw();
  }
  await showWrites();
  $("apply").querySelector("h2").focus();
});
$("field").onchange = () => goTo("apply", { field: $("field").value });
$("plan-again").onclick = () => draw();
$("cancel-undo").onclick = () => goTo("apply");
$("find-change").oninput = (event) => changeView({ text: event.target.value, page: 1 });
$("shown").onchange = () => changeView({ shown: $("shown").value, page: 1 });
$("page").onchange = () => turnTo($("page").valueAsNumber || 1);
$("page-before").onclick = () => turnTo($("page").valueAsNumber - 1);
$("page-after").onclick = () => turnTo($("page").valueAsNumber + 1);
