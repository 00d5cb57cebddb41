// Requests to the server, and making elements. Text only ever enters the page as text nodes.
"use strict";

const TOKEN = new URLSearchParams(location.search).get("token");
const PATIENCE = 10_000; // milliseconds, for all but a search
const GONE = "The server does not answer. If it has stopped, give the same command again and open the new link.";

// It outlives a reload. A tab that is duplicated copies the storage, but does not count as reloaded.
const wasReloaded = performance.getEntriesByType("navigation")[0]?.type === "reload";
const TAB = (wasReloaded && sessionStorage.getItem("tab")) || crypto.randomUUID();
sessionStorage.setItem("tab", TAB);

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const isolated = (text) => `\u2068${text}\u2069`; // so that right-to-left words do not turn the sentence round
const percent = (share) => `${Math.round(100 * share)}%`;

async function request(name, fields = {}) {
  let response, reply;
  try {
    response = await fetch(`api/${name}?token=${encodeURIComponent(TOKEN)}`, {
      method: "POST",
      body: JSON.stringify({ tab: TAB, ...fields }),
      signal: name === "search" ? null : AbortSignal.timeout(PATIENCE),
    });
    reply = response.headers.get("Content-Type") === "application/json" ? await response.json() : {};
  } catch {
    throw new Error(GONE);
  }
  if (response.status === 403) throw new Error("This link is from an earlier sitting. Open the new one.");
  if (!response.ok) throw new Error(reply.error ?? "The server has failed. Its terminal says why.");
  return reply;
}

// Attributes that are null or false are left out, and those that are functions listen for an event.
function element(tag, attributes = {}, ...children) {
  const isDrawn = ["line", "path", "circle", "text"].includes(tag);
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== null && value !== false) made.setAttribute(name, value);
  }
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

// Screen readers announce a live region whenever it is written to, and a rebuilt element loses the focus.
function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function rebuild(id, children) {
  const parent = byId(id);
  if (children.length === parent.children.length && children.every((one, at) => one.isEqualNode(parent.children[at]))) return;
  const focused = parent.contains(document.activeElement) && document.activeElement.id;
  parent.replaceChildren(...children);
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

let state = { classes: [] }; // what the server last said of the sitting

function colourOf(name) {
  return `hue-${(state.classes.find((one) => one.name === name)?.number ?? 0) % 8}`;
}
