// Paints the timeline.

const OVERVIEW_PX = 28;
const AXIS_PX = 22;
const LABEL_PX = 140;
const THIN_PX = 2;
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
  const names = [
    "card",
    "stripe",
    "line",
    "ink",
    "faint",
    "accent",
    "bad",
    "memory",
    ...ACTIVITIES.map((a) => a.color),
  ];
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
  pen.fillStyle = palette[color];
  pen.globalAlpha = alpha;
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
const isDimmed = (item) => view.highlight !== "" && !item.lowerName?.includes(view.highlight);

// For each column of pixels, the share of its time that each activity takes. Dimmed ones count as one more.
class Columns {
  static COLORS = [...ACTIVITIES.map((activity) => activity.color), "line"];

  constructor(from, to) {
    this.from = from;
    this.width = plotWidth();
    this.perNs = this.width / (to - from);
    this.shares = new Float32Array(this.width * Columns.COLORS.length);
  }

  add(item, dimmed) {
    const left = (item.start - this.from) * this.perNs;
    const right = (item.end + 1 - this.from) * this.perNs;
    const density = item.merged ? (item.busy + 1) / (item.end + 1 - item.start) : 1;
    const color = dimmed ? ACTIVITIES.length : item.activity;
    for (let x = Math.max(Math.floor(left), 0); x < right && x < this.width; x++)
      this.shares[x * Columns.COLORS.length + color] += (Math.min(right, x + 1) - Math.max(left, x)) * density;
  }

  // A column is pale where anything happened at all, and filled from below by the shares.
  paint(pen, top, height) {
    const stride = Columns.COLORS.length;
    for (let x = 0; x < this.width; x++) {
      let [total, most] = [0, 0];
      const shares = this.shares.subarray(x * stride, (x + 1) * stride);
      for (let i = 0; i < stride; i++) {
        total += shares[i];
        if (shares[i] > 0 && (shares[most] === 0 || (i < stride - 1 && shares[i] > shares[most]))) most = i;
      }
      if (total === 0) continue;
      fill(pen, Columns.COLORS[most], LABEL_PX + x, top, 1, height, 0.4);
      const pixels = clamp(total * height, 2, height) / total;
      for (let i = 0, y = top + height; i < stride; i++)
        if (shares[i] > 0) fill(pen, Columns.COLORS[i], LABEL_PX + x, (y -= shares[i] * pixels), 1, shares[i] * pixels);
    }
  }
}

// A block is as strong as the share of its time that its calls took.
function paintBlock(pen, block, x, y, width) {
  const strength = isDimmed(block) ? 0.1 : 0.3 + 0.55 * Math.min(block.busy / (block.end - block.start), 1);
  fill(pen, colorOf(block), x, y + ROW_PX - 10, width - 1, 9, strength);
}

function paintSpan(pen, span, x, y, width) {
  const dimmed = isDimmed(span);
  fill(pen, colorOf(span), x, y, width > 4 ? width - 1 : width, ROW_PX - 1, dimmed ? 0.15 : 1);
  if (width < 36 || dimmed) return;
  const name =
    pen.measureText(span.name).width > width - 8 ? span.name.replace(/^cl(Enqueue)?(?=[A-Z])/, "") : span.name;
  write(pen, "#10141f", name, Math.max(x, LABEL_PX) + 4, y + ROW_PX / 2, width - 8);
}

// Painting thin items one over another would show whichever came last, and make an idle lane look full.
function paintItems(pen, lane, top, xOf) {
  const thinNs = THIN_PX * nsPerPixel();
  const [levels, wide, failures] = [[], [], new Map()];
  for (const items of [lane.blocks, lane.spans]) {
    eachBetween(items, view.from, view.to, (item) => {
      const dimmed = isDimmed(item);
      if (item.failure && !dimmed) failures.set(Math.floor(xOf(item.start)), item.level);
      if (item.end - item.start >= (item.merged ? 2 : 1) * thinNs) wide.push(item);
      else (levels[item.level] ??= new Columns(view.from, view.to)).add(item, dimmed);
    });
  }
  levels.forEach((columns, level) => columns.paint(pen, top + level * ROW_PX, ROW_PX - 1));
  for (const item of wide) {
    const x = xOf(item.start);
    (item.merged ? paintBlock : paintSpan)(pen, item, x, top + item.level * ROW_PX, xOf(item.end) - x);
  }
  for (const [x, level] of failures) fill(pen, "bad", x - 1, top + level * ROW_PX - 2, 2, ROW_PX + 3);
}

function paintRow(pen, row, index, xOf) {
  const top = rowTop(row);
  const width = LABEL_PX + plotWidth();
  if (row.title) {
    fill(pen, "line", 0, top, width, row.height);
    const title = `${processName(row.title)} on ${row.title.host}: ${row.title.command}`;
    return write(pen, palette.ink, title, 6, top + row.height / 2, width - 12);
  }
  paintItems(pen, row, top + LANE_PADDING_PX, xOf);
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

// The whole run, on all threads and on all queues. It changes only with the width and the colours.
const strip = { canvas: document.createElement("canvas") };

function paintStrip() {
  const pen = prepare(strip.canvas, OVERVIEW_PX);
  fill(pen, "stripe", LABEL_PX, 1, plotWidth(), OVERVIEW_PX - 4);
  const halves = [new Columns(0, wholeNs), new Columns(0, wholeNs)];
  for (const lane of lanes)
    for (const items of [lane.blocks, lane.spans]) for (const item of items) halves[+lane.isQueue].add(item, false);
  halves.forEach((columns, half) => columns.paint(pen, 4 + 10 * half, 8));
  Object.assign(strip, { width: plotWidth(), ratio: devicePixelRatio, palette });
}

function paintOverview() {
  const width = plotWidth();
  if (strip.width !== width || strip.ratio !== devicePixelRatio || strip.palette !== palette) paintStrip();
  const pen = prepare(byId("overview"), OVERVIEW_PX);
  pen.drawImage(strip.canvas, 0, 0, LABEL_PX + width, OVERVIEW_PX);
  const [from, to] = [view.from, view.to].map(scaleOf(0, wholeNs));
  fill(pen, "card", LABEL_PX, 0, from - LABEL_PX, OVERVIEW_PX, 0.55);
  fill(pen, "card", to, 0, width, OVERVIEW_PX, 0.55);
  Object.assign(pen, { strokeStyle: palette.accent, lineWidth: 1.5 });
  pen.strokeRect(from + 0.75, 1, Math.max(to - from - 1.5, 1), OVERVIEW_PX - 4);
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
