// Build elements and format numbers. Users' text only ever becomes text.

export const $ = (id) => document.getElementById(id);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const named = (track) => [track.artist, track.title].filter(Boolean).join(" – ");
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const isSame = (one, other) => one.toLowerCase() === other.toLowerCase();

export function plural(count, one, several = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : several}`;
}

export function clock(seconds) {
  const whole = Math.round(seconds || 0);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

// Children that are empty, false or missing are left out.
export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(text, onclick, { label, className = "plain" } = {}) {
  return element("button", { type: "button", className, ariaLabel: label ?? null, onclick }, text);
}

// Return one of the drawings at the top of review.html.
export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag)
  );
  use.setAttribute("href", `#icon-${name}`);
  svg.ariaHidden = true;
  svg.append(use);
  return svg;
}

// `subject` tells a screen reader which of many such buttons this is.
export function iconButton(name, title, subject, onclick) {
  const made = button(icon(name), onclick, {
    label: `${title}: ${subject}`,
    className: `icon ${name}`,
  });
  made.title = title;
  return made;
}

export function showProgress(id, done, goal, sentence) {
  const [bar, text] = $(id).children;
  Object.assign(bar, { max: goal, value: Math.min(done, goal) });
  text.textContent = sentence;
  $(id).hidden = !sentence;
}
