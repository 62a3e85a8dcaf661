// Paints the timeline. Only what is in view is painted, and what is thinner than a pixel only once for each pixel.

const AXIS_PX = 22;
const LABEL_PX = 140;
const wholeNs = Math.max(data.span_ns, 1);
const headPx = AXIS_PX + (memorySteps.length ? MEMORY_PX : 0);
const view = { from: 0, to: wholeNs, hovered: null, selected: null, highlight: "" };
let palette = {};

const plotWidth = () => Math.max(byId("lanes").clientWidth - LABEL_PX, 1);
const nsPerPixel = () => (view.to - view.from) / plotWidth();
const timeAt = (x) => view.from + (x - LABEL_PX) * nsPerPixel();
const rowTop = (row) => headPx + row.top - byId("lanes").scrollTop;
const itemTop = (item) => rowTop(item.lane) + LANE_PADDING_PX + item.level * ROW_PX;

// A function from a time to an x. Far outside the view the x is cut short, as a canvas has single precision.
function scaleOf(from, to) {
  const width = plotWidth();
  return (ns) => LABEL_PX + clamp(((ns - from) / (to - from)) * width, -4, width + 4);
}

function readPalette() {
  const style = getComputedStyle(document.body);
  const names = ["card", "stripe", "line", "ink", "faint", "accent", "bad", "memory", ...ACTIVITIES.map((a) => a.color)];
  palette = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
  palette.font = `12px ${style.fontFamily}`;
}

function prepare(canvas, height) {
  const width = LABEL_PX + plotWidth();
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: palette.font, textBaseline: "middle" });
}

function fill(pen, color, x, y, width, height, alpha = 1) {
  Object.assign(pen, { fillStyle: palette[color], globalAlpha: alpha });
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function write(pen, style, text, x, y, room = Infinity) {
  let shown = text.slice(0, Math.ceil(Math.min(room, 4000) / 4));
  while (shown.length > 2 && pen.measureText(shown).width > room - (shown === text ? 0 : 10))
    shown = shown.slice(0, Math.floor(shown.length * 0.9));
  pen.fillStyle = style;
  if (shown === text || shown.length > 2) pen.fillText(shown === text ? text : `${shown}…`, x, y);
}

function ticks() {
  const leastNs = Math.max(110 * nsPerPixel(), 1);
  const power = 10 ** Math.floor(Math.log10(leastNs));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= leastNs) * power;
  const first = Math.ceil(view.from / step);
  const length = Math.floor(view.to / step) - first + 1;
  return Array.from({ length }, (_, i) => ({ ns: (first + i) * step, step }));
}

const colorOf = (item) => (item.failure ? "bad" : ACTIVITIES[item.activity].color);
const isDimmed = (item) => view.highlight !== "" && !item.name?.toLowerCase().includes(view.highlight);

// A block is as strong as the share of its time that its calls took.
function paintBlocks(pen, lane, top, xOf) {
  eachBetween(lane.blocks, view.from, view.to, (block) => {
    const x = xOf(block.start);
    const strength = isDimmed(block) ? 0.1 : 0.3 + 0.55 * Math.min(block.busy / (block.end - block.start || 1), 1);
    fill(pen, colorOf(block), x, top + 4, Math.max(xOf(block.end) - x, 1), ROW_PX - 9, strength);
  });
}

function paintSpans(pen, lane, top, xOf) {
  const painted = [];
  const failures = [];
  eachBetween(lane.spans, view.from, view.to, (span) => {
    const [x, y] = [xOf(span.start), top + span.level * ROW_PX];
    const width = xOf(span.end) - x;
    const dimmed = isDimmed(span);
    if (span.failure && !dimmed) failures.push([x, y]);
    if (width < 1 && painted[2 * span.level + dimmed] === Math.floor(x)) return;
    painted[2 * span.level + dimmed] = Math.floor(x);
    const [left, shownWidth] = width < 1 ? [Math.floor(x), 1] : [x, width > 4 ? width - 1 : width];
    fill(pen, colorOf(span), left, y, shownWidth, ROW_PX - 1, dimmed ? 0.15 : 1);
    if (width > 30 && !dimmed) write(pen, "#10141f", span.name, Math.max(x, LABEL_PX) + 4, y + ROW_PX / 2, width - 10);
  });
  for (const [x, y] of failures) fill(pen, "bad", x - 1, y - 2, 3, ROW_PX + 3);
}

function paintRow(pen, row, index, xOf) {
  const top = rowTop(row);
  const width = LABEL_PX + plotWidth();
  if (row.title) {
    fill(pen, "line", 0, top, width, row.height);
    const title = `${processName(row.title)} on ${row.title.host}: ${row.title.command}`;
    return write(pen, palette.ink, title, 6, top + row.height / 2, width - 12);
  }
  paintBlocks(pen, row, top + LANE_PADDING_PX, xOf);
  paintSpans(pen, row, top + LANE_PADDING_PX, xOf);
  fill(pen, "card", 0, top, LABEL_PX, row.height);
  fill(pen, "line", 0, top + row.height - 1, width, 1, index === rows.length - 1 ? 1 : 0.6);
  fill(pen, row.isQueue ? "kernel" : "calling", 0, top + 7, 3, 12);
  write(pen, palette.ink, row.label, 10, top + LANE_PADDING_PX + ROW_PX / 2, LABEL_PX - 14);
}

function paintMemory(pen, xOf) {
  const base = headPx - 1;
  const yOf = (bytes) => base - (bytes / data.peak_device_bytes) * (MEMORY_PX - 8);
  const path = new Path2D();
  let y = base;
  path.moveTo(LABEL_PX - 4, y);
  for (const step of memorySteps) {
    path.lineTo(xOf(step.start), y);
    path.lineTo(xOf(step.start), yOf(step.peak));
    path.lineTo(xOf(step.end), yOf(step.peak));
    path.lineTo(xOf(step.end), (y = yOf(step.bytes)));
  }
  path.lineTo(xOf(Infinity), y);
  path.lineTo(xOf(Infinity), base);
  Object.assign(pen, { fillStyle: palette.memory, strokeStyle: palette.memory, lineWidth: 1.25, globalAlpha: 0.2 });
  pen.fill(path);
  pen.globalAlpha = 1;
  pen.stroke(path);
  fill(pen, "card", 0, AXIS_PX, LABEL_PX, MEMORY_PX);
  fill(pen, "memory", 0, AXIS_PX + 12, 3, 12);
  write(pen, palette.ink, "device memory", 10, AXIS_PX + 18);
  write(pen, palette.faint, `peak ${size(data.peak_device_bytes)}`, 10, AXIS_PX + 35);
}

// With a line from the call that enqueued a command to the command.
function paintChosen(pen, item, xOf) {
  const pair = [item, item.name && partnerOf(item)].filter(Boolean).sort((a, b) => a.lane.isQueue - b.lane.isQueue);
  Object.assign(pen, { strokeStyle: palette.ink, lineWidth: 1.5 });
  pen.save();
  pen.rect(LABEL_PX, 0, plotWidth(), pen.canvas.height);
  pen.clip();
  for (const each of pair)
    pen.strokeRect(xOf(each.start), itemTop(each), Math.max(xOf(each.end) - xOf(each.start), 1), ROW_PX - 1);
  if (pair.length === 2) {
    pen.beginPath();
    pen.moveTo(xOf(pair[0].start), itemTop(pair[0]) + ROW_PX - 1);
    pen.lineTo(xOf(pair[1].start), itemTop(pair[1]));
    pen.stroke();
  }
  pen.restore();
}

function paintChart() {
  const height = Math.min(headPx + rowsHeight, parseFloat(getComputedStyle(byId("lanes")).maxHeight));
  byId("lanes-height").style.height = `${headPx + rowsHeight - height}px`;
  const pen = prepare(byId("chart"), height);
  const xOf = scaleOf(view.from, view.to);
  const marks = ticks();
  for (const { ns } of marks) fill(pen, "line", Math.floor(xOf(ns)), headPx, 1, height, 0.6);
  const scrolled = byId("lanes").scrollTop;
  for (const [index, row] of rows.entries())
    if (row.top + row.height > scrolled && row.top < scrolled + height - headPx) paintRow(pen, row, index, xOf);
  for (const item of new Set([view.selected, view.hovered])) if (item) paintChosen(pen, item, xOf);
  fill(pen, "card", 0, 0, LABEL_PX + plotWidth(), headPx);
  for (const { ns, step } of marks) {
    fill(pen, "line", Math.floor(xOf(ns)), 5, 1, headPx - 5);
    const label = moment(ns, step);
    if (xOf(ns) + pen.measureText(label).width < xOf(view.to) - 5) write(pen, palette.faint, label, xOf(ns) + 5, 12);
  }
  if (memorySteps.length) paintMemory(pen, xOf);
  fill(pen, "line", 0, headPx - 1, LABEL_PX + plotWidth(), 1);
}

// For each pixel of the whole run, the activity that took most of it: on all threads, and on all queues.
let overviewColumns = [[], []];

function computeOverview(width) {
  const busy = [0, 1].map(() => Array.from({ length: width }, () => ACTIVITIES.map(() => 0)));
  for (const lane of lanes) {
    for (const item of [...lane.blocks, ...lane.spans]) {
      const [from, to] = [item.start, item.end + 1].map((ns) => (ns / wholeNs) * width);
      const density = item.merged ? (item.busy + 1) / (item.end + 1 - item.start) : 1;
      for (let x = Math.floor(from); x < Math.min(to, width); x++)
        busy[+lane.isQueue][x][item.activity] += (Math.min(to, x + 1) - Math.max(from, x)) * density;
    }
  }
  const winner = (times) => (times.some(Boolean) ? ACTIVITIES[times.indexOf(Math.max(...times))] : null);
  overviewColumns = busy.map((columns) => columns.map(winner));
}

function paintOverview() {
  const width = plotWidth();
  if (overviewColumns[0].length !== width) computeOverview(width);
  const pen = prepare(byId("overview"), 26);
  fill(pen, "stripe", LABEL_PX, 1, width, 22);
  for (const [half, columns] of overviewColumns.entries())
    for (const [x, activity] of columns.entries())
      if (activity) fill(pen, activity.color, LABEL_PX + x, 5 + 8 * half, 1, 6);
  const [from, to] = [view.from, view.to].map(scaleOf(0, wholeNs));
  fill(pen, "card", LABEL_PX, 0, from - LABEL_PX, 24, 0.55);
  fill(pen, "card", to, 0, width, 24, 0.55);
  Object.assign(pen, { strokeStyle: palette.accent, lineWidth: 1.5 });
  pen.strokeRect(from + 0.75, 1, Math.max(to - from - 1.5, 1), 22);
  write(pen, palette.faint, "whole run", 10, 13);
}

function paint() {
  paintChart();
  paintOverview();
}

let isPaintDue = false;

function repaint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    paint();
  });
}
