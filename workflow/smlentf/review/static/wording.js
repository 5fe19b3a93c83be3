// Word the errors and warnings that have a code. The command line has its own words for them.

import { percent, plural } from "./dom.js";

const FACTS = { bpm: "tempo", seconds: "length" };
const EXAMPLES = { bpm: "90..110", seconds: "1:40..2:20", year: "1990..1999" };

export const factName = (fact) => FACTS[fact] ?? fact;

const WORDING = {
  no_server: () =>
    "smlentf does not answer. Start `smlentf review` again, and open its new address.",
  out_of_date: ({ message }) => `Nothing was written. ${message}`,
  file_is_kept: ({ name }) =>
    `${name} is read-only, or is not as smlentf wrote it, so it is left alone. Choose another name.`,
  model_would_shrink: ({ earlier, tracks }) =>
    `The model has learned from ${
      plural(earlier, "track")
    }, and only ${tracks} are left, so it stays as it is. Open the page with all of its sources.`,
  reversed_range: ({ fact }) => `Put the lower end of the ${factName(fact)} first.`,
  bad_number: ({ fact }) =>
    `Give the ${factName(fact)} as a number, or as a range such as ${EXAMPLES[fact] ?? "1..5"}.`,
  bad_key: () => "Write a key as Am, F# major, 8A or 1m, and several with commas.",
  bad_condition: () => "Write the column's name and its value, as in label=Warp or rating=4..5.",
  lacking_fact: ({ tracks, fact }) =>
    `This leaves out ${plural(tracks, "track")} with no ${factName(fact)}.`,
  weak_matches: ({ tracks, chance }) =>
    `The chance is under ${percent(chance)} for ${
      plural(tracks, "track")
    } here. A minimum chance leaves such tracks out.`,
  system_error: ({ file, cause }) =>
    `${file ? `${file}: ` : ""}${cause}. Check its permissions and the free space.`,
  no_match: () => "", // The empty list says so itself.
};

export const worded = (notice) => WORDING[notice.code]?.(notice) ?? notice.message;
