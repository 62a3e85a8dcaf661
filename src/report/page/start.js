// The top of the page, and putting it all together.

const MOST_NOTICES = 5;
const MOST_DEVICE_BARS = 8;

function addHeader() {
  const first = data.processes[0];
  const others = data.processes.length - 1;
  const more = others > 0 && make("small", ` and ${counted(others, "more process", "more processes")}`);
  byId("title").replaceChildren(make("span", first.program, more));
  document.title = `${first.program} - cltap report`;
  Object.assign(byId("command"), { textContent: first.command, title: first.command });
  for (const section of document.querySelectorAll("section"))
    byId("scheme").before(Object.assign(make("a", section.dataset.name), { href: `#${section.id}` }));
}

function addNotices() {
  const notices = [];
  if (data.has_unreadable) notices.push(["Some files of the trace cannot be read, and are left out."]);
  for (const process of data.processes) {
    const whose = `of ${processName(process)}`;
    if (process.damaged)
      notices.push([`The file ${whose} is damaged or cut off. The report shows what could be read.`]);
    if (process.stopped !== null) notices.push([`The recording ${whose} stopped early: ${process.stopped}`]);
    else if (process.live) notices.push([`The recording ${whose} was still going on.`]);
    else if (process.killed && !process.damaged)
      notices.push([`The recording ${whose} has no orderly end: it crashed, was killed, or called _exit.`]);
  }
  for (const span of callSpans.values())
    if (span.failure === "never returned")
      notices.push([make("code", span.name), " never returned (", callLink(span.seq), ")."]);
  const rest = notices.splice(MOST_NOTICES);
  if (rest.length) notices.push([`${counted(rest.length, "more such notice is", "more such notices are")} left out.`]);
  byId("notices").append(...notices.map((notice) => make("p.notice", notice)));
}

function worstFindings() {
  const { errors, warnings, notes } = data.findings;
  if (errors) return make("span.bad", counted(errors, "error"));
  return warnings ? counted(warnings, "warning") : notes ? counted(notes, "note") : "none";
}

function addFigures() {
  const failures = sum(data.errors, (error) => error.count);
  const figures = [
    ["Time", duration(data.span_ns)],
    ["Calls", count(data.calls)],
    ["Kernel launches", count(data.launches)],
    ["Transferred", size(sum(data.transfers, (row) => row.bytes))],
    ["Peak device memory", size(data.peak_device_bytes)],
    ["Failed calls", make(failures ? "span.bad" : "span", count(failures))],
    ["Findings", data.findings ? worstFindings() : "–"],
  ];
  byId("figures").append(...figures.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
}

// Each part is an activity and its time. What they leave of the whole goes to `rest`.
function barOf(uses, keys, rest) {
  const whole = sum(uses, (use) => use.span_ns);
  const parts = keys.map(([activity, key]) => ({ activity, ns: sum(uses, (use) => use[key]) }));
  parts.push({ activity: rest, ns: whole - sum(parts, (part) => part.ns) });
  return { whole, parts, busy: whole - parts.at(-1).ns };
}

function addBar(name, detail, { whole, parts }) {
  const shown = parts.filter((part) => part.ns > 0);
  const segments = shown.map(({ activity, ns }) => {
    const segment = Object.assign(colored("span", activity), { title: `${activity.name}: ${duration(ns)}` });
    segment.style.flexGrow = (1000 * ns) / whole;
    return segment;
  });
  const legend = shown.map(({ activity, ns }) =>
    make(
      "span",
      colored("span.swatch", activity),
      activity.name,
      make("b", percent(ns, whole)),
      make("span.faint", duration(ns)),
    ),
  );
  const who = Object.assign(make("div.who", name, make("small", detail)), { title: detail });
  byId("bars").append(who, make("div", make("div.bar", segments), make("div.legend", legend)));
}

function deviceBars() {
  const uses = new Map();
  for (const { devices, span_ns } of data.processes)
    for (const device of devices) uses.set(device.label, [...(uses.get(device.label) ?? []), { ...device, span_ns }]);
  const keys = [
    [KERNELS, "kernels_ns"],
    [TRANSFERS, "transfers_ns"],
    [OTHER_COMMANDS, "other_ns"],
  ];
  return [...uses].map(([label, each]) => ({ label, ...barOf(each, keys, IDLE) })).sort((a, b) => b.busy - a.busy);
}

function verdict(host, device) {
  const phrases = ["building programs", "in calls that do not wait", "waiting for the device", "in its own code"];
  const most = host.parts.reduce((a, b) => (b.ns > a.ns ? b : a));
  const text = `The host spent ${percent(most.ns, host.whole)} of its time ${phrases[host.parts.indexOf(most)]}`;
  return device ? `${text}; the device was busy for ${percent(device.busy, device.whole)}.` : `${text}.`;
}

function addBreakdown() {
  const keys = [
    [BUILDING, "building_ns"],
    [CALLING, "calling_ns"],
    [WAITING, "waiting_ns"],
  ];
  const host = barOf(data.processes, keys, OWN_CODE);
  const devices = data.timed_commands ? deviceBars() : [];
  const threads = lanes.filter((lane) => !lane.isQueue);
  const threadCount = threads.at(-1)?.label.startsWith("all")
    ? `over ${threads.length - 1} threads`
    : counted(threads.length, "thread");
  const isOne = data.processes.length === 1;
  addBar("Host", isOne ? threadCount : counted(data.processes.length, "process", "processes"), host);
  for (const device of devices.slice(0, MOST_DEVICE_BARS)) {
    const [, number, name] = device.label.match(/^device(#\d+)? ?(.*)/s);
    addBar(devices.length > 1 && number ? `Device ${number}` : "Device", name, device);
  }
  if (host.whole) byId("verdict").textContent = verdict(host, devices[0]);
  const untimed = data.commands - data.timed_commands;
  const remarks = [
    !isOne &&
      "Times are summed over the processes. For each, a device is idle while it runs none of that one's commands.",
    untimed > 0 && !data.timed_commands && "The trace has no device times, so the device's work shows only as waiting.",
    untimed > 0 &&
      data.timed_commands &&
      `${count(untimed)} of ${count(data.commands)} commands have no device times, and count as idle.`,
    data.clipped_commands > 0 &&
      `${count(data.clipped_commands)} commands that overtook very many others count as idle.`,
    devices.length > MOST_DEVICE_BARS && `Only the ${MOST_DEVICE_BARS} busiest of ${devices.length} devices are shown.`,
  ];
  byId("bars-remark").textContent = remarks.filter(Boolean).join(" ");
}

function startScheme() {
  const wantsDark = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  const apply = (isDark) => {
    root.dataset.scheme = isDark ? "dark" : "light";
    readPalette();
    repaint();
  };
  wantsDark.onchange = (event) => apply(event.matches);
  byId("scheme").onclick = () => apply(root.dataset.scheme !== "dark");
  apply(wantsDark.matches);
}

startScheme();
addHeader();
addNotices();
addFigures();
addBreakdown();
startTimeline();
addKernels();
addFindings();
addTransfers();
addFunctions();
addErrors();
addPrograms();
addProcesses();
paint();
