// The sortable tables.

const FIRST_ROWS = 12;
const MORE_ROWS = 500;

// Shows the first items of a list in `holder`, and returns a button for the rest and a function that starts again.
function paged(holder, itemsOf, render) {
  let limit = FIRST_ROWS;
  const more = button("button.more", "", () => extend((limit += MORE_ROWS)));
  function extend() {
    const items = itemsOf();
    holder.append(...items.slice(holder.children.length, limit).map(render));
    more.hidden = items.length <= limit;
    more.textContent = `Show ${count(clamp(items.length - limit, 0, MORE_ROWS))} more`;
  }
  extend();
  return [more, () => extend(holder.replaceChildren())];
}

// A column has `value`, by which it sorts, and `show`. A value of null is a dash, and sorts last.
const column = (title, value, show) => ({ title, value, show });
const textColumn = (title, value, show = (text) => text) => ({ title, value, show, isText: true });
const nameColumn = (title) =>
  textColumn(
    title,
    (row) => row.name,
    (name) => button("button.link", name, () => revealName(name)),
  );
const errorsColumn = column(
  "Errors",
  (row) => row.errors,
  (errors) => make(errors ? "span.bad" : "span.faint", count(errors)),
);

// The table is sorted by this one at first.
function meterColumn(title, items, value, show, activityOf) {
  const total = sum(items, (row) => value(row) ?? 0);
  const showWithMeter = (number, row) => {
    const level = colored("span", activityOf(row));
    level.style.width = `${total ? (100 * number) / total : 0}%`;
    return [show(number), Object.assign(make("span.meter", level), { title: percent(number, total) })];
  };
  return { ...column(title, value, showWithMeter), isFirstOrder: true };
}

function timeColumns(items, isTimed, activityOf) {
  const valueOf = (key) => (row) => (isTimed(row) ? row[key] : null);
  const others = { Mean: "mean_ns", Median: "p50_ns", "90%": "p90_ns", "99%": "p99_ns", Longest: "max_ns" };
  return [
    meterColumn("Total", items, valueOf("total_ns"), duration, activityOf),
    ...Object.entries(others).map(([title, key]) => column(title, valueOf(key), duration)),
  ];
}

function addTable(id, items, columns, textIfEmpty) {
  if (!items.length) return byId(id).append(make("p.faint", textIfEmpty));
  const body = make("tbody");
  const cell = (row, { value, show, isText }) => {
    const content = value(row);
    const element = make(isText ? "td.text" : "td", content === null ? "–" : show(content, row));
    return Object.assign(element, isText && content ? { title: content } : {});
  };
  const heads = columns.map((each, i) =>
    make(
      each.isText ? "th.text" : each.isFirstOrder ? "th.metered" : "th",
      button("button", each.title, () => toggle(i)),
    ),
  );
  function sort(index, direction) {
    const { value, isText } = columns[index];
    const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
    const order = (a, b) => (a === null) - (b === null) || (a === null ? 0 : direction * compare(a, b));
    items = [...items].sort((a, b) => order(value(a), value(b)));
    for (const head of heads) head.removeAttribute("aria-sort");
    heads[index].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  }
  function toggle(index) {
    const now = heads[index].getAttribute("aria-sort");
    sort(index, now === "descending" || (!now && columns[index].isText) ? 1 : -1);
    refill();
  }
  const first = columns.findIndex((each) => each.isFirstOrder);
  if (first >= 0) sort(first, -1);
  const [more, refill] = paged(
    body,
    () => items,
    (row) =>
      make(
        "tr",
        columns.map((each) => cell(row, each)),
      ),
  );
  byId(id).append(make("div.scroller", make("table", make("thead", make("tr", heads)), body)), more);
}

function addKernels() {
  const columns = [
    nameColumn("Kernel"),
    ...timeColumns(
      data.kernels,
      (row) => row.timed > 0,
      () => KERNELS,
    ),
    column("Launches", (row) => row.count, count),
    errorsColumn,
  ];
  addTable("kernels", data.kernels, columns, "No kernel was launched.");
  if (data.dropped_kernels)
    byId("kernels").append(make("p.remark", `Left out: ${counted(data.dropped_kernels, "kernel")} with less time.`));
}

function addFunctions() {
  const activities = new Map([...callSpans.values()].map((span) => [span.name, ACTIVITIES[span.activity]]));
  const columns = [
    nameColumn("Function"),
    ...timeColumns(
      data.functions,
      () => true,
      (row) => activities.get(row.name) ?? CALLING,
    ),
    column("On the device", (row) => row.device?.total_ns ?? null, duration),
    column("Calls", (row) => row.count, count),
    errorsColumn,
  ];
  addTable("functions", data.functions, columns, "The trace has no calls.");
}

function addTransfers() {
  const columns = [
    textColumn("Kind", (row) => row.kind),
    meterColumn(
      "Bytes",
      data.transfers,
      (row) => row.bytes,
      size,
      () => TRANSFERS,
    ),
    column("Mean size", (row) => row.bytes / row.count, size),
    column("Time", (row) => row.total_ns || null, duration),
    column(
      "Bandwidth",
      (row) => row.bytes_per_second,
      (rate) => `${size(rate)}/s`,
    ),
    column("Count", (row) => row.count, count),
  ];
  addTable("transfers", data.transfers, columns, "Nothing was transferred.");
}

function addErrors() {
  const columns = [
    textColumn("Function", (row) => row.call),
    textColumn(
      "Result",
      (row) => row.result,
      (text) => make("span.bad", text),
    ),
    textColumn("Where", (row) => (row.on_device ? "on the device" : "in the call")),
    column("Count", (row) => row.count, count),
    column("First", (row) => row.first_seq, callLink),
  ];
  addTable("errors", data.errors, columns, "No call failed.");
}

function addProcesses() {
  const deviceTime = (key) => (row) => (row.devices.length ? sum(row.devices, (device) => device[key]) : null);
  const columns = [
    column("Process", (row) => row.pid, String),
    data.processes.some((row) => row.rank !== null) && column("Rank", (row) => row.rank, String),
    textColumn("Host", (row) => row.host),
    textColumn("Command", (row) => row.command),
    column("Start", (row) => row.start_ns, duration),
    column("Time", (row) => row.span_ns, duration),
    column("Building", (row) => row.building_ns, duration),
    column("Waiting", (row) => row.waiting_ns, duration),
    column("Kernels", deviceTime("kernels_ns"), duration),
    column("Transfers", deviceTime("transfers_ns"), duration),
    column("Calls", (row) => row.calls, count),
  ];
  addTable("processes", data.processes, columns.filter(Boolean));
}
