// Browse by names, tags and likeness. The list on the screen is the playlist.
"use strict";

const FACTS = ["bpm", "key", "seconds", "year"];
let listed = [];

// Change the query. The list is then the query's result again, without any edits.
function changeQuery(change, move = goTo) {
  const { state } = place();
  state.delete("list");
  change(state);
  return move("browse", state);
}

function queryOf(state) {
  const number = (name) => (state.get(name) ? Number(state.get(name)) : null);
  const where = FACTS.filter((name) => state.get(name)).map((name) => `${name}=${state.get(name)}`);
  return {
    text: state.get("text") ?? "",
    tags: state.getAll("tag"),
    without: state.getAll("not"),
    tracks: state.getAll("like").map(Number),
    where: [...where, ...state.getAll("column")],
    only_new: state.has("new"),
    count: number("count"),
    minutes: number("minutes"),
    per_artist: number("per_artist"),
    min_probability: number("chance") && number("chance") / 100,
  };
}

// Return the tags of a track, each of which can be corrected where it stands.
function editableTags(track, box) {
  const redraw = ({ tracks: [{ own, guesses }] }) => {
    const row = box.closest("li");
    row.querySelector(".editable").replaceWith(editableTags(Object.assign(track, { own, guesses }), box));
    row.querySelector(".add-tag").focus();
  };
  const answer = (tag, word) =>
    once(box, async () => {
      const asked = { track: track.track, tag: tag(), answer: word };
      const reply = await api("answer", asked);
      redraw(reply);
      if (!reply.isNew) return say(box, "You had said so already.");
      const undo = once(box, async () => redraw(await api("take_back", asked)));
      say(box, element("p", {}, `Saved: ${word === "yes" ? "" : "not "}“${asked.tag}”. `, button("Undo", undo)));
    });
  const right = (tag) => button("✓", answer(() => tag, "yes"), { label: `${tag} is right` });
  const wrong = (tag) => button("×", answer(() => tag, "no"), { label: `${tag} is wrong` });
  const input = element("input", { ariaLabel: `A tag for ${named(track)}`, maxLength: 100, autocomplete: "off" });
  input.setAttribute("list", "tag-names");
  const form = element("form", { className: "row", hidden: true, onsubmit: answer(() => input.value.trim(), "yes") }, input, element("button", {}, "Add"));
  const open = () => {
    form.hidden = !form.hidden;
    input.focus();
  };
  const add = element("li", { className: "bare" }, button("+ tag", open, { label: `+ tag for ${named(track)}`, className: "plain add-tag" }));
  const chips = [...track.own.map((tag) => tagChip(tag, false, wrong(tag))), ...track.guesses.map((tag) => tagChip(tag, true, right(tag), wrong(tag)))];
  return element("div", { className: "editable" }, element("ul", { className: "tags", ariaLabel: "Its tags" }, ...chips, add), form);
}

// Make the list on the screen a given one, and put the focus on a control of the row at `index`.
function editList(tracks, index, control) {
  const { state } = place();
  state.set("list", tracks.map((each) => each.track).join("."));
  history.pushState(null, "", hashOf("browse", state));
  showList(tracks);
  const row = $("matches").children[Math.min(index, tracks.length - 1)];
  (row?.querySelector(`.${control}:enabled`) ?? row?.querySelector("button") ?? $("browse").querySelector("h2")).focus();
}

function listRow(track, index) {
  const moved = (step, control) => () => editList(listed.toSpliced(index, 1).toSpliced(index + step, 0, track), index + step, control);
  const edit = (text, name, control, action, disabled = false) =>
    Object.assign(button(text, action, { label: `${name}: ${named(track)}`, className: `plain ${control}` }), { disabled, title: name });
  const like = () => changeQuery((state) => state.has("like", String(track.track)) || state.append("like", track.track));
  const fill = (box) => ({
    below: [editableTags(track, box)],
    beside: [
      ...(track.chance === undefined ? [] : [element("span", { className: "quiet small chance" }, percent(track.chance))]),
      button("More like it", like, { label: `More like it: ${named(track)}` }),
      edit("↑", "Move up", "up", moved(-1, "up"), index === 0),
      edit("↓", "Move down", "down", moved(1, "down"), index === listed.length - 1),
      edit("×", "Take off the list", "remove", () => editList(listed.toSpliced(index, 1), index, "remove")),
    ],
  });
  return trackRow(track, fill, () => listed);
}

function showList(tracks, total) {
  listed = tracks;
  const isEdited = place().state.has("list");
  const length = clock(tracks.reduce((sum, each) => sum + each.seconds, 0));
  const size = total > tracks.length ? `${tracks.length} of ${plural(total, "track")}` : plural(tracks.length, "track");
  $("list-size").textContent = tracks.length ? `${size}, ${length}` : "No track matches.";
  $("matches").replaceChildren(...tracks.map(listRow));
  $("save-form").hidden = $("play-all").hidden = !tracks.length;
  $("reset-list").hidden = !isEdited;
  $("browse-more").hidden = isEdited || place().state.has("minutes") || !(total > tracks.length) || tracks.length >= 500;
  say($("save-message"));
  showPlayer();
}

function showQuery(state, examples) {
  const chip = (name, value, text) => {
    const remove = async () => {
      $("browse").querySelector("h2").focus();
      await changeQuery((changed) => changed.delete(name, String(value)));
    };
    return tagChip(text, false, button("×", remove, { label: `Remove ${text}` }));
  };
  $("chips").replaceChildren(
    ...state.getAll("tag").map((tag) => chip("tag", tag, tag)),
    ...state.getAll("not").map((tag) => chip("not", tag, `not ${tag}`)),
    ...state.getAll("like").map((track) => chip("like", track, `like ${examples.find((each) => each.track === Number(track))?.title ?? "a track"}`)),
  );
  if (document.activeElement !== $("words")) $("words").value = state.get("text") ?? "";
  for (const input of $("filter-form").querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = state.has(input.name);
    else input.value = state.get(input.name) ?? "";
    if (state.has(input.name) && input.name !== "count") $("filters").open = true;
  }
}

async function showBrowse(state) {
  const isNew = $("browse").hidden;
  const isCurrent = show("browse");
  const query = queryOf(state);
  say($("browse-message"));
  showQuery(state, []);
  try {
    const edited = state.get("list")?.split(".").filter(Boolean).map(Number);
    const found = await (edited ? api("describe", { tracks: edited }) : api("browse", query));
    const examples = query.tracks.length ? (await api("describe", { tracks: query.tracks })).tracks : [];
    if (!isCurrent()) return;
    const hasChances = query.tags.length + query.without.length > 0 && !query.tracks.length;
    const isChance = (score) => hasChances && score >= 0 && score <= 1;
    showQuery(state, examples);
    showList(found.tracks.map((each) => (isChance(each.score) ? { ...each, chance: each.score } : each)), found.total);
    say($("browse-message"), ...found.warnings.filter((each) => each !== "Nothing matches."));
  } catch (error) {
    if (!isCurrent()) return;
    showList([]); // The old list is no answer to this query.
    $("list-size").textContent = "";
    throw error;
  }
  if (isNew) await knownTags();
}

$("words").oninput = () => {
  changeQuery((state) => ($("words").value ? state.set("text", $("words").value) : state.delete("text")), remember);
  draw();
};
$("tag-form").onsubmit = (event) => {
  event.preventDefault();
  const [tag, side] = [$("browse-tag").value.trim(), event.submitter === $("without") ? "not" : "tag"];
  if (!tag) return complain($("browse-message"), "Type a tag first, or choose one from the list.");
  $("browse-tag").value = "";
  changeQuery((state) => {
    for (const name of ["tag", "not"]) state.delete(name, tag);
    state.append(side, tag);
  });
};
$("filter-form").onsubmit = (event) => {
  event.preventDefault();
  changeQuery((state) => {
    for (const input of $("filter-form").querySelectorAll("input")) {
      const value = input.type === "checkbox" ? input.checked && "yes" : input.value.trim();
      if (value) state.set(input.name, value);
      else state.delete(input.name);
    }
  });
};
$("browse-more").onclick = () => changeQuery((state) => state.set("count", Math.min(500, listed.length + 40)));
$("reset-list").onclick = () => changeQuery(() => {});
$("play-all").onclick = () => play(listed[0], () => listed);

async function savePlaylist(text, tracks, replace = false) {
  const { exists, saved } = await api("save_playlist", { text, tracks, replace });
  if (exists) confirmIn($("save-message"), `${exists} exists already.`, "Replace it", () => savePlaylist(text, tracks, true));
  else say($("save-message"), `Saved ${plural(tracks.length, "track")} as ${saved}`);
}

$("save-form").onsubmit = once($("save-message"), () => savePlaylist($("playlist").value, listed.map((each) => each.track)));
