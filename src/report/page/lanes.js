// The timeline's rows, and finding things in them.

const ROW_PX = 20;
const LANE_PADDING_PX = 3;
const MEMORY_PX = 54;
const TITLE_PX = 22;
const MOST_LEVELS = 6;

// Rows of five numbers, or of `width`, whose first two are the distance from the last start, and the length.
function unpack(numbers, build, width = 5) {
  const items = [];
  for (let i = 0, start = 0; i < numbers.length; i += width) {
    start += numbers[i];
    items.push({ start, end: start + numbers[i + 1], ...build(...numbers.slice(i + 2, i + width)) });
  }
  return items;
}

// What overlaps goes to a further level: calls inside a callback, and the commands of an out-of-order queue.
function assignLevels(spans) {
  const ends = [0];
  for (const span of spans) {
    const free = ends.findIndex((end) => end <= span.start);
    span.level = Math.min(free < 0 ? ends.length : free, MOST_LEVELS - 1);
    ends[span.level] = Math.max(ends[span.level] ?? 0, span.end);
  }
  return ends.length;
}

// Ends are not in order as starts are, but the latest end so far is, and so can be searched.
function markReach(items) {
  items.reduce((reach, item) => (item.reach = Math.max(reach, item.end)), 0);
  return items;
}

function firstReaching(items, ns) {
  let low = 0;
  for (let high = items.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (items[middle].reach < ns) low = middle + 1;
    else high = middle;
  }
  return low;
}

function eachBetween(items, from, to, visit) {
  for (let i = firstReaching(items, from); i < items.length && items[i].start <= to; i++)
    if (items[i].end >= from) visit(items[i]);
}

function readLane(source) {
  const lane = { label: source.label, process: source.process, isQueue: source.is_queue };
  const kinds = data.timeline.kinds;
  lane.spans = markReach(unpack(source.spans, (kind, seq, bytes) => ({ ...kinds[kind], seq, bytes, lane })));
  lane.blocks = markReach(unpack(source.blocks, (activity, merged, busy) => ({ activity, merged, busy, lane, level: 0 })));
  lane.height = assignLevels(lane.spans) * ROW_PX + 2 * LANE_PADDING_PX;
  return lane;
}

const lanes = data.timeline.lanes.map(readLane).sort((a, b) => a.process - b.process || a.isQueue - b.isQueue);
const memorySteps = markReach(unpack(data.memory, (peak, bytes) => ({ peak, bytes }), 4));

// The lanes, with a title before those of each process if there are several.
const rows = [];
let rowsHeight = 0;
for (const [i, lane] of lanes.entries()) {
  const isFirst = data.processes.length > 1 && lane.process !== lanes[i - 1]?.process;
  for (const row of isFirst ? [{ title: data.processes[lane.process], height: TITLE_PX }, lane] : [lane]) {
    rows.push(Object.assign(row, { top: rowsHeight }));
    rowsHeight += row.height;
  }
}

// A call and its command have the same number.
const callSpans = new Map();
const commandSpans = new Map();
for (const lane of lanes) for (const span of lane.spans) (lane.isQueue ? commandSpans : callSpans).set(span.seq, span);

const partnerOf = (span) => (span.lane.isQueue ? callSpans : commandSpans).get(span.seq);
const distanceTo = (item, ns) => Math.max(item.start - ns, ns - item.end, 0);

function nearest(items, ns, slackNs, accepts = () => true) {
  let best = null;
  eachBetween(items, ns - slackNs, ns + slackNs, (item) => {
    if (accepts(item) && (!best || distanceTo(item, ns) <= distanceTo(best, ns))) best = item;
  });
  return best;
}

// The last step that starts by then.
function memoryAt(ns) {
  const index = firstReaching(memorySteps, ns);
  return memorySteps[memorySteps[index]?.start <= ns ? index : index - 1];
}
