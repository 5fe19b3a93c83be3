// Show what would be written, write it, and undo it.
"use strict";

const MOST_ROWS = 500;

function listFailures(failures = []) {
  $("failures").replaceChildren(...failures.map(([path, cause]) => element("li", { className: "quiet" }, `${path}: ${cause}.`)));
}

async function showApply() {
  const isCurrent = show("apply");
  $("write").hidden = $("changes").hidden = true;
  const { isTable } = await api("overview");
  $("field-choice").hidden = isTable;
  await saving;
  const { note: text, rows, failures } = await work("plan", { field: $("field").value });
  if (!isCurrent()) return;
  const row = ([path, ...cells]) =>
    element("tr", {}, element("td", { title: path }, path.split("/").slice(-2).join("/")), ...cells.map((cell) => element("td", {}, cell)));
  $("changes").tBodies[0].replaceChildren(...rows.slice(0, MOST_ROWS).map(row));
  $("write").hidden = $("changes").hidden = !rows.length;
  $("write").textContent = isTable ? "Write a new table" : `Write to ${plural(new Set(rows.map(([path]) => path)).size, "file")}`;
  listFailures(failures);
  const rest = rows.length > MOST_ROWS ? `${rows.length - MOST_ROWS} more changes are not shown. ` : "";
  note(rest + (text || (rows.length ? "" : "There is nothing new to write. Teach a tag, or review some guesses.")));
}

$("field").onchange = reported(showApply);
$("write").onclick = reported(async () => {
  $("write").hidden = true;
  const { saved, files, failures } = await work("apply");
  $("changes").hidden = true;
  listFailures(failures);
  note(saved ? `Wrote ${saved}` : `Changed ${plural(files, "file")}.`);
  if (!($("undo").hidden = Boolean(saved))) $("undo").focus();
});
$("undo").onclick = reported(async () => {
  $("undo").hidden = true;
  const { files, failures } = await work("undo");
  listFailures(failures);
  $("apply").querySelector("h2").focus();
  note(`Put back ${plural(files, "file")}.`);
});
