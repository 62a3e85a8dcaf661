// The trace's data, and what turns it into elements. Text enters the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// In the order of enum activity.
const ACTIVITIES = [
  { name: "Own code", color: "own" },
  { name: "Building", color: "building" },
  { name: "Other calls", color: "calling" },
  { name: "Waiting", color: "waiting" },
  { name: "Kernels", color: "kernel" },
  { name: "Transfers", color: "transfer" },
  { name: "Other commands", color: "other" },
];
const [OWN_CODE, BUILDING, CALLING, WAITING, KERNELS, TRANSFERS, OTHER_COMMANDS] = ACTIVITIES;
const IDLE = { name: "Idle", color: "idle" };

// `tag` may have a class, as in "p.remark". Children that are null or false are left out.
function make(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child || child === 0) element.append(child);
  return element;
}

function button(tag, text, onclick) {
  return Object.assign(make(tag, text), { type: "button", onclick });
}

function colored(tag, activity) {
  const element = make(tag);
  element.style.background = `var(--${activity.color})`;
  return element;
}

const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const count = (number) => number.toLocaleString("en-US");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

// With three significant digits.
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step - 0.5 && unit < units.length - 1; unit++) value /= step;
  return `${value.toFixed(unit === 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${units[unit]}`;
}

const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]);

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.05 ? "<0.1%" : `${share.toFixed(1)}%`;
}

// A time since the trace began, with the digits that tell it from one `stepNs` later.
function moment(ns, stepNs) {
  const [unitNs, unit] = data.span_ns >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  return `${(ns / unitNs).toFixed(clamp(Math.ceil(Math.log10(unitNs / Math.max(stepNs, 1)) - 1e-9), 0, 9))} ${unit}`;
}

function processName(process) {
  return `process ${process.pid}${process.rank === null ? "" : ` (rank ${process.rank})`}`;
}
