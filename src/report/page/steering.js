// The timeline's mouse, touch and keys, and its tooltip.

const SHORTEST_VIEW_NS = 200;
const SLACK_PX = 3;

function setView(from, to) {
  const length = clamp(to - from, Math.min(SHORTEST_VIEW_NS, wholeNs), wholeNs);
  view.from = clamp((from + to - length) / 2, 0, wholeNs - length);
  view.to = view.from + length;
  const ends = [view.from, view.to].map((ns) => moment(ns, length / 100));
  byId("view").textContent =
    length === wholeNs ? `All ${duration(wholeNs)}` : `${duration(length)}, ${ends.join(" to ")}`;
  repaint();
}

// The time `around` stays where it is.
function zoom(factor, around = (view.from + view.to) / 2) {
  const allowed = Math.max(factor, SHORTEST_VIEW_NS / (view.to - view.from));
  setView(around - (around - view.from) * allowed, around + (view.to - around) * allowed);
}

const pan = (ns) => setView(view.from + ns, view.to + ns);

function zoomTo(item) {
  const margin = Math.max((item.end - item.start) / 2, 2000);
  setView(item.start - margin, item.end + margin);
}

function describeItem(item) {
  const length = item.end - item.start;
  const place = `${item.lane.label} at ${moment(item.start, Math.max(length, 1000) / 10)}`;
  const swatch = colored("span.swatch", { color: colorOf(item) });
  const activity = ACTIVITIES[item.activity].name;
  if (item.merged) {
    const what = counted(item.merged, item.lane.isQueue ? "short command" : "short call");
    return [
      [swatch, make("b", `${what}, merged`)],
      `${activity}: ${duration(item.busy)} within ${duration(length)}`,
      place,
    ];
  }
  const partner = partnerOf(item);
  const [call, command] = item.lane.isQueue ? [partner, item] : [item, partner];
  const subject = item.lane.isQueue ? "Started" : "Its command started";
  const rate = item.lane.isQueue && length > 0 && `, ${size((item.bytes / length) * 1e9)}/s`;
  return [
    [swatch, make("b", item.name)],
    item.failure && make("span.bad", item.failure),
    `${duration(length)} · ${activity}`,
    item.bytes > 0 && `${size(item.bytes)}${rate || ""}`,
    partner && !command.failure && `${subject} ${duration(command.start - call.start)} after the call`,
    make("span.faint", `call ${item.seq}, ${place}`),
  ];
}

// `x` and `y` are on the chart.
function showTooltip(lines, x, y) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !lines;
  if (!lines) return;
  tooltip.replaceChildren(...lines.filter(Boolean).map((line) => make("div", line)));
  tooltip.style.left = "0";
  const box = byId("chart").getBoundingClientRect();
  const below = box.top + y + 16;
  const fits = below + tooltip.offsetHeight < innerHeight;
  tooltip.style.left = `${clamp(box.left + x + 12, 0, document.documentElement.clientWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${fits ? below : below - tooltip.offsetHeight - 32}px`;
}

function itemAt(x, y) {
  const offset = y - headPx + byId("lanes").scrollTop;
  const row = x >= LABEL_PX && y >= headPx && rows.find((each) => offset < each.top + each.height);
  if (!row || row.title) return null;
  const level = Math.floor(clamp(offset - row.top - LANE_PADDING_PX, 0, row.height - 2 * LANE_PADDING_PX - 1) / ROW_PX);
  const [ns, slackNs] = [timeAt(x), SLACK_PX * nsPerPixel()];
  const findSpan = (accepts) => nearest(row.spans, ns, slackNs, (span) => span.level === level && accepts(span));
  return findSpan((span) => span.failure) ?? findSpan(() => true) ?? nearest(row.blocks, ns, slackNs);
}

function describeMemory(ns) {
  const step = memoryAt(ns);
  const bytes = !step ? 0 : ns <= step.end ? step.peak : step.bytes;
  return [make("b", size(bytes)), `held at ${moment(ns, nsPerPixel())}`];
}

function hover(x, y) {
  const item = itemAt(x, y);
  if (item !== view.hovered) repaint();
  view.hovered = item;
  const isOnMemory = x >= LABEL_PX && y >= AXIS_PX && y < headPx;
  showTooltip(item ? describeItem(item) : isOnMemory ? describeMemory(timeAt(x)) : null, x, y);
}

function unhover() {
  view.hovered = null;
  showTooltip(null);
  repaint();
}

// Brings it into view, and describes it.
function select(item) {
  if (!item) return;
  view.selected = item;
  view.hovered = null;
  if (item.end < view.from || item.start > view.to) pan(item.start - (view.from + view.to) / 2);
  const scroller = byId("lanes");
  const { top, height } = item.lane;
  scroller.scrollTop = clamp(scroller.scrollTop, top + height + headPx - scroller.clientHeight, top);
  showTooltip(describeItem(item), scaleOf(view.from, view.to)(item.start), itemTop(item) + ROW_PX / 2);
  repaint();
}

const itemsOf = (lane) => (lane.items ??= markReach([...lane.spans, ...lane.blocks].sort((a, b) => a.start - b.start)));

function selectAlong(direction) {
  if (!view.selected) return selectAcross(1);
  const items = itemsOf(view.selected.lane);
  for (let i = items.indexOf(view.selected) + direction; items[i]; i += direction)
    if (!isDimmed(items[i])) return select(items[i]);
}

function selectAcross(direction) {
  const lane = lanes[view.selected ? lanes.indexOf(view.selected.lane) + direction : 0];
  if (lane) select(nearest(itemsOf(lane), view.selected?.start ?? view.from, Infinity));
}

function focusTimeline() {
  byId("timeline").scrollIntoView();
  byId("lanes").focus({ preventScroll: true });
}

function setHighlight(text) {
  byId("find").value = text;
  view.highlight = text.trim().toLowerCase();
  repaint();
}

function reveal(span) {
  focusTimeline();
  zoomTo(span);
  select(span);
}

// Goes to the longest of those that are kept.
function revealName(name) {
  const spans = lanes.flatMap((lane) => lane.spans.filter((span) => span.name === name));
  setHighlight(name);
  if (spans.length) reveal(spans.reduce((a, b) => (b.end - b.start > a.end - a.start ? b : a)));
  else focusTimeline();
}

// "call 17", as a link if the timeline has it.
function callLink(seq) {
  const span = callSpans.get(seq) ?? commandSpans.get(seq);
  const go = () => {
    setHighlight("");
    reveal(span);
  };
  return span ? button("button.link", `call ${seq}`, go) : `call ${seq}`;
}

function zoomByKey(factor) {
  const start = view.selected?.start;
  zoom(factor, start >= view.from && start <= view.to ? start : undefined);
}

const KEYS = new Map(
  [
    [["+", "=", "w"], () => zoomByKey(1 / 2)],
    [["-", "s"], () => zoomByKey(2)],
    [["a"], () => pan((view.from - view.to) / 4)],
    [["d"], () => pan((view.to - view.from) / 4)],
    [["0"], () => setView(0, wholeNs)],
    [["arrowleft"], () => selectAlong(-1)],
    [["arrowright"], () => selectAlong(1)],
    [["arrowup"], () => selectAcross(-1)],
    [["arrowdown"], () => selectAcross(1)],
    [["enter"], () => view.selected && reveal(view.selected)],
    [["escape"], () => (view.selected = null)],
  ].flatMap(([keys, action]) => keys.map((key) => [key, action])),
);

function onKey(event) {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && KEYS.get(event.key.toLowerCase());
  if (!action) return;
  event.preventDefault();
  unhover();
  action();
}

// The plain wheel is left to scroll the page. Browsers give a pinch on a touchpad as the wheel with Ctrl.
function onWheel(event) {
  const unitPx = event.deltaMode ? 30 : 1;
  const sideways = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
  if (event.ctrlKey || event.metaKey)
    zoom(Math.exp(clamp(event.deltaY * unitPx, -50, 50) / 100), timeAt(Math.max(event.offsetX, LABEL_PX)));
  else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY)) pan(sideways * unitPx * nsPerPixel());
  else return;
  event.preventDefault();
  unhover();
}

// Calls `drag` with where the pointer was pressed, where it last was and where it is; or `click` if it stays.
function watchDrags(canvas, drag, click) {
  let press = null;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    press = { firstX: event.offsetX, lastX: event.offsetX, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!press || !event.isPrimary || !(press.hasMoved ||= Math.abs(event.offsetX - press.firstX) > SLACK_PX)) return;
    unhover();
    drag(press.firstX, press.lastX, event.offsetX);
    press.lastX = event.offsetX;
  });
  canvas.addEventListener("pointerup", (event) => {
    if (press && !press.hasMoved) click(event.offsetX, event.offsetY);
    press = null;
  });
  canvas.addEventListener("pointercancel", () => (press = null));
}

function describeMerging() {
  const merged = sum(lanes, (lane) => sum(lane.blocks, (block) => block.merged));
  if (!merged) return "";
  const { slot_ns, longest_merged_ns } = data.timeline;
  return (
    `The ${count(callSpans.size + commandSpans.size)} longest or failed calls and commands are shown singly. ` +
    `The other ${count(merged)}, of at most ${duration(longest_merged_ns)} each unless they failed, are merged into ` +
    `the thinner blocks, by slots of ${duration(slot_ns)}. The bars and tables count every call; ` +
    `cltap export --from TIME --to TIME gives a part in full.`
  );
}

function startTimeline() {
  const chart = byId("chart");
  const wholeAt = (x) => clamp((x - LABEL_PX) / plotWidth(), 0, 1) * wholeNs;
  watchDrags(
    chart,
    (firstX, lastX, x) => pan((lastX - x) * nsPerPixel()),
    (x, y) => ((view.selected = itemAt(x, y)), hover(x, y), repaint()),
  );
  watchDrags(
    byId("overview"),
    (firstX, lastX, x) => setView(wholeAt(Math.min(firstX, x)), wholeAt(Math.max(firstX, x))),
    (x) => pan(wholeAt(x) - (view.from + view.to) / 2),
  );
  chart.addEventListener("pointermove", (event) => event.buttons || hover(event.offsetX, event.offsetY));
  chart.addEventListener("pointerleave", (event) => event.pointerType === "touch" || unhover());
  chart.addEventListener("wheel", onWheel, { passive: false });
  chart.ondblclick = (event) => (view.selected ? zoomTo(view.selected) : zoom(1 / 4, timeAt(event.offsetX)));
  Object.assign(byId("lanes"), { onkeydown: onKey, onscroll: repaint, onblur: unhover });
  addEventListener("wheel", unhover, { passive: true });
  byId("zoom-in").onclick = () => zoomByKey(1 / 2);
  byId("zoom-out").onclick = () => zoomByKey(2);
  byId("zoom-all").onclick = () => setView(0, wholeNs);
  byId("find").oninput = (event) => setHighlight(event.target.value);
  byId("merged").textContent = describeMerging();
  new ResizeObserver(repaint).observe(byId("lanes"));
  setView(0, wholeNs);
}
