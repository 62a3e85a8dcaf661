// The timeline's rows, and finding things in them.

const ROW_PX = 20;
const LANE_PADDING_PX = 3;
const MEMORY_PX = 54;
const TITLE_PX = 22;
const MOST_LEVELS = 6;

// Takes rows of numbers, whose first two are the distance from the last start, and the length.
function unpack(numbers, width, build) {
  const items = [];
  for (let i = 0, start = 0; i < numbers.length; i += width) {
    start += numbers[i];
    items.push(build(start, start + numbers[i + 1], numbers[i + 2], numbers[i + 3], numbers[i + 4]));
  }
  return markReach(items);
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
  for (let high = items.length; low < high;) {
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

const kinds = data.timeline.kinds.map((kind) => ({ ...kind, lowerName: kind.name.toLowerCase() }));

function readLane(source) {
  const lane = { label: source.label, process: source.process, isQueue: source.is_queue };
  lane.spans = unpack(source.spans, 5, (start, end, kind, seq, bytes) => {
    const { name, lowerName, activity, failure } = kinds[kind];
    return { start, end, reach: end, level: 0, lane, activity, name, lowerName, failure, seq, bytes };
  });
  lane.blocks = unpack(source.blocks, 5, (start, end, activity, merged, busy) => {
    return { start, end, reach: end, level: 0, lane, activity, merged, busy };
  });
  lane.height = assignLevels(lane.spans) * ROW_PX + 2 * LANE_PADDING_PX;
  return lane;
}

const rankOf = (lane) => data.processes[lane.process].rank ?? -1;
const lanes = data.timeline.lanes
  .map(readLane)
  .sort((a, b) => rankOf(a) - rankOf(b) || a.process - b.process || a.isQueue - b.isQueue);
const memorySteps = unpack(data.memory, 4, (start, end, peak, bytes) => ({ start, end, peak, bytes }));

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
