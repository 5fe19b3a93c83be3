// Show what would be written, write it, and undo any earlier write.
"use strict";

const MOST_ROWS = 500;
let plan = 0; // The server's number for the list on this screen.

function showOutcome({ saved, changed, restored, failures }) {
  const done = saved ? `Wrote ${saved}` : changed >= 0 ? `Changed ${plural(changed, "file")}.` : restored >= 0 ? `Restored ${plural(restored, "file")}.` : "";
  say($("outcome"), done, failureList(`${plural(failures?.length ?? 0, "file")} left alone`, failures));
}

function hideChanges() {
  $("write").hidden = $("changes").hidden = true;
  say($("apply-message"));
}

// Write or undo, and then show the earlier writes as they are now.
const changing = (route, number) =>
  once($("outcome"), async () => {
    hideChanges();
    await api(route, { number: number() });
    await showWrites();
    $("apply").querySelector("h2").focus();
  });

async function showWrites() {
  const { runs, outcome } = await api("writes");
  const row = ({ run, time, files, state }) => {
    const name = element("div", { className: "name" }, plural(files, "file"), element("small", {}, [time, state].filter(Boolean).join(" · ")));
    const undo = button("Undo", changing("undo", () => run), { label: `Undo write ${run}, of ${time}`, className: "" });
    return element("li", {}, name, ...(state === "undone" ? [] : [undo]));
  };
  $("earlier").hidden = !runs.length;
  $("runs").replaceChildren(...runs.map(row));
  showOutcome(outcome);
}

async function showApply(state, status) {
  const isCurrent = show("apply");
  hideChanges();
  releaseFile();
  $("field-choice").hidden = status.isTable;
  $("field").value = state.get("field") ?? "";
  await showWrites();
  if (status.isListening) say($("apply-message"), "The list is made when all tracks have been analysed.");
  const found = await api("plan", { field: $("field").value || null });
  if (!isCurrent()) return;
  await showWrites(); // A write may have been running when the page was loaded.
  const { rows, failures, note, table, warnings } = found;
  const row = ([path, field, before, after]) => {
    const cells = [field, before, before === after ? `${after} (your answer is recorded)` : after].map((text) => element("td", {}, text));
    return element("tr", {}, element("td", { title: path }, path.split(/[/\\]/).slice(-2).join("/")), ...cells);
  };
  plan = found.plan;
  $("changes").tBodies[0].replaceChildren(...rows.slice(0, MOST_ROWS).map(row));
  $("changes").caption.textContent = rows.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${plural(rows.length, "change")}` : plural(rows.length, "change");
  $("write").hidden = $("changes").hidden = !rows.length;
  $("write").textContent = table ? `Write ${table}` : `Write to ${plural(new Set(rows.map(([path]) => path)).size, "file")}`;
  const nothing = !rows.length && found.plan && "There is nothing new to write. Teach a tag, or review some guesses.";
  const items = warnings.map((each) => element("li", {}, each));
  const notes = items.length && element("details", {}, element("summary", {}, plural(items.length, "note")), element("ul", { className: "plain-list" }, ...items));
  say($("apply-message"), note, nothing, failureList(`${plural(failures.length, "file")} will be left alone`, failures), notes);
}

$("field").onchange = () => goTo("apply", { field: $("field").value });
$("plan-again").onclick = () => draw();
$("write").onclick = changing("apply", () => plan);
