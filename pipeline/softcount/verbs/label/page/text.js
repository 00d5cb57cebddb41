// The row's text, with its marks and its selection. Offsets here are JavaScript's, in UTF-16 units.
"use strict";

// The server counts characters, of which an emoji is one and not two.
const inCharacters = (text, units) => [...text.slice(0, units)].length;
const inUnits = (text, characters) => [...text].slice(0, characters).join("").length;

function converted(spans, text, convert) {
  return spans.map(([start, end, name]) => [convert(text, start), convert(text, end), name]);
}

// `marks` are [start, end, attributes], and do not overlap. The `selection`, if any, is [start, end].
function drawText(text, marks, selection) {
  const shown = text.replaceAll("\f", "\u200b"); // A form feed parts two columns of text.
  const pieces = (start, end) => {
    const [from, to] = (selection ?? [end, end]).map((offset) => Math.min(Math.max(offset, start), end));
    const selected = from < to && element("span", { class: "selected" }, shown.slice(from, to));
    return [shown.slice(start, from), selected, shown.slice(to, end)];
  };
  const parts = document.createDocumentFragment();
  let done = 0;
  for (const [start, end, attributes] of marks.toSorted((one, other) => one[0] - other[0])) {
    if (start < done) continue;
    parts.append(...pieces(done, start).filter(Boolean), element("mark", attributes, ...pieces(start, end)));
    done = end;
  }
  parts.append(...pieces(done, text.length).filter(Boolean));
  byId("text").replaceChildren(parts);
}

// Where any of these words are. A whole word is one with no letter beside it, in scripts that have spaces.
function placesOf(text, words, whole) {
  if (!words.length) return [];
  const any = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")).join("|");
  const letter = "[[\\p{L}\\p{N}]--[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}]]";
  const pattern = whole ? new RegExp(`(?<!${letter})(?:${any})(?!${letter})`, "giv") : new RegExp(any, "giu");
  return [...text.matchAll(pattern)].map((found) => [found.index, found.index + found[0].length]);
}

// What has been selected with a mouse or a finger, as far as it lies within the text.
function selectedInText() {
  const selection = getSelection(), holder = byId("text");
  if (selection.isCollapsed || !selection.getRangeAt(0).intersectsNode(holder)) return null;
  const range = selection.getRangeAt(0);
  const offsetOf = (node, offset, outside) => {
    if (!holder.contains(node)) return outside;
    const before = new Range();
    before.setStart(holder, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  };
  const start = offsetOf(range.startContainer, range.startOffset, 0);
  const end = offsetOf(range.endContainer, range.endOffset, holder.textContent.length);
  return start < end ? [start, end] : null;
}

// An arrow selects the next word. With Shift it moves the selection's end by a word, and with Alt by a character.
// With both, it moves the start by a character.
function movedSelection(text, selection, onward, { shiftKey, altKey }) {
  const segments = new Intl.Segmenter(undefined, { granularity: altKey ? "grapheme" : "word" }).segment(text);
  const next = (offset) => {
    for (let found; (found = segments.containing(onward ? offset : offset - 1)); ) {
      const place = [found.index, found.index + found.segment.length];
      if (altKey || found.segment.trim()) return place;
      offset = place[onward ? 1 : 0];
    }
    return null;
  };
  if (!selection) return next(onward ? 0 : text.length);
  let [start, end] = selection;
  if (!shiftKey && !altKey) return next(onward ? end : start) ?? selection;
  if (shiftKey && altKey) start = next(start)?.[onward ? 1 : 0] ?? start;
  else end = next(end)?.[onward ? 1 : 0] ?? end;
  if (!altKey) end = start + text.slice(start, end).trimEnd().length;
  return start < end ? [start, end] : selection;
}
