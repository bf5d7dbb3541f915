"use strict";
// Making elements. Text from a model reaches the page only through `make`, as text nodes.
const byId = (id) => document.getElementById(id);
const SVG_TAGS = ["svg", "line", "rect", "circle", "text"];
// Control characters are invisible, and bidi marks would reorder a line.
const UNPRINTABLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const escaped = (mark) => "\\u" + mark.charCodeAt(0).toString(16).padStart(4, "0");
const counted = (number, one, many = `${one}s`) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

function make(tag, attributes, ...children) {
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(Boolean)) {
    element.append(typeof child === "string" ? child.replace(UNPRINTABLE, escaped) : child);
  }
  return element;
}

const withCode = (sentence) => sentence.split("`").map((text, index) => (index % 2 ? make("code", {}, text) : text));
const swatch = ({ kind, verdict }) =>
  verdict === "right" && !data.colours[kind]
    ? make("i", { class: "tick" }, "✓")
    : make("i", { class: "swatch", style: `background: ${data.colours[kind] ?? "transparent"}` });
