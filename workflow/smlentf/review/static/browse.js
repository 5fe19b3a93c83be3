// Browse by tags and likeness, and save a playlist.
"use strict";

const query = { tags: [], without: [], like: [] };
let browsing = 0;

function browsed(text = "") {
  const tracks = query.like.map((each) => each.track);
  return api("browse", { tags: query.tags, without: query.without, tracks, count: Number($("count").value), text });
}

async function listMatches() {
  const chip = (list, item, text) => {
    const remove = () => {
      list.splice(list.indexOf(item), 1);
      $("with").focus();
      return listMatches();
    };
    return button(`${text} ×`, remove, `Remove ${text}`, "");
  };
  $("chips").replaceChildren(
    ...query.tags.map((tag) => chip(query.tags, tag, tag)),
    ...query.without.map((tag) => chip(query.without, tag, `not ${tag}`)),
    ...query.like.map((track) => chip(query.like, track, `like ${track.title}`)),
  );
  const mine = ++browsing;
  const hasQuery = $("chips").children.length > 0;
  const { tracks } = await (hasQuery ? browsed() : api("find"));
  if (mine !== browsing) return;
  const row = (track) => {
    const more = () => {
      if (!query.like.some((each) => each.track === track.track)) query.like.push(track);
      $("browse").querySelector("h2").focus();
      return listMatches();
    };
    const score = hasQuery && !query.like.length ? [element("span", { className: "quiet" }, percent(track.score))] : [];
    return trackRow(track, ...score, button("More like it", more, `More like ${named(track)}`));
  };
  $("matches").replaceChildren(...tracks.map(row));
  $("save-form").hidden = !hasQuery || !tracks.length;
  note(hasQuery ? "" : "Choose a tag, or a track to find more like.");
}

async function showBrowse() {
  show("browse");
  const { tags } = await api("overview");
  for (const [id, list] of [["with", query.tags], ["without", query.without]]) {
    $(id).replaceChildren(element("option", { value: "" }, tags.length ? "Add a tag" : "No tags yet"), ...tags.map((tag) => element("option", { value: tag }, tag)));
    $(id).onchange = reported(() => {
      if ($(id).value && !list.includes($(id).value)) list.push($(id).value);
      $(id).value = "";
      return listMatches();
    });
  }
  await listMatches();
}

$("count").onchange = reported(listMatches);
$("save-form").onsubmit = reported(async () => note(`Saved ${(await browsed($("playlist").value.trim())).saved}`));
