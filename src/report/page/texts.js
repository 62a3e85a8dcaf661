// Findings, sources and build logs.

// The content is made when it is first opened, since sources can be long.
function folded(head, content, isOpen) {
  const details = make("details", make("summary", head));
  const fillIn = () => details.open && details.children.length === 1 && details.append(make("div", content()));
  Object.assign(details, { ontoggle: fillIn, open: isOpen });
  fillIn();
  return details;
}

function addList(id, items, render) {
  const holder = make("div");
  byId(id).append(holder, paged(holder, () => items, render)[0]);
}

function frameLine(frame) {
  const place = frame.file ? `${frame.file}:${frame.line}` : `${frame.module ?? "?"}+0x${frame.address.toString(16)}`;
  return frame.function ? `${frame.function} (${place})` : place;
}

function findingCall(call) {
  const frames = call.stack?.slice(0, call.stack.findIndex((frame) => frame.function === "main") + 1 || undefined);
  const what = make("code", call.call, call.kernel && ` of ${call.kernel}`);
  return [
    make("p", `${call.role} `, what, " (", call.seq ? callLink(call.seq) : "filtered out", `, thread ${call.tid})`),
    frames?.length > 0 && make("pre", frames.map(frameLine).join("\n")),
  ];
}

function findingElement(finding) {
  const badge = make("span.badge", finding.severity);
  badge.classList.add(finding.severity);
  const process = `process ${finding.pid}` + (finding.host ? ` (rank ${finding.rank} on ${finding.host})` : "");
  const stack = finding.calls[0]?.stack ?? [];
  const frame = stack.find((each) => each.file) ?? stack[0];
  const place =
    frame && frameLine({ ...frame, file: frame.file?.replace(/.*\//, ""), module: frame.module?.replace(/.*\//, "") });
  const facts = [
    finding.count > 1 && counted(finding.count, "time"),
    finding.processes > 1 && `in ${count(finding.processes)} processes`,
    finding.cost_ns > 0 && `cost ${duration(finding.cost_ns)}`,
  ];
  const head = [
    badge,
    make("b", finding.rule),
    make("span", finding.message),
    make("span.faint", facts.filter(Boolean).join(", ")),
    place && make("code.faint", place),
  ];
  const content = () => [
    ...finding.calls.flatMap(findingCall),
    make("p.faint", [process, ...finding.objects].join(", ")),
  ];
  return folded(head, content, finding === data.findings.list[0] && finding.severity === "error");
}

function addFindings() {
  if (!data.findings)
    return byId("findings").append(
      make("p.faint", "The rules need every call, and this trace was recorded with --only or --skip."),
    );
  const { list, dropped } = data.findings;
  const isWhole =
    !data.has_unreadable && !data.processes.some((p) => p.damaged || p.live || p.killed || p.stopped !== null);
  const remark = !isWhole && "Where a recording is not whole, leaks are not judged, and findings may be missing.";
  if (list.length) addList("findings", list, findingElement);
  else byId("findings").append(make(isWhole ? "p.good" : "p", "Nothing was found."));
  if (remark) byId("findings").append(make("p.remark", remark));
  if (dropped)
    byId("findings").append(make("p.remark", `Left out: ${count(dropped)} more, which cltap check --json lists.`));
}

function cutRemark(excerpt, where) {
  const text = `The report holds only the first ${size(excerpt.shown_bytes)} of ${size(excerpt.bytes)}; ${where} gives all.`;
  return excerpt.shown_bytes < excerpt.bytes && make("p.remark", text);
}

function buildElements(build) {
  const result = build.failure ? make("span.bad", build.failure) : "succeeded";
  const timing = build.total_ns > 0 && [": ", result, `, ${counted(build.count, "time")}, ${duration(build.total_ns)}`];
  return [
    make("p", make("code", build.call), timing),
    build.options.bytes > 0 && make("p.faint", "Options: ", make("code", build.options.text)),
    cutRemark(build.options, "cltap dump --full"),
    build.log.shown_bytes > 0 && make("pre.log", build.log.text),
    cutRemark(build.log, "cltap dump --full"),
  ];
}

function listing(text) {
  const lines = text.replace(/\r\n?/g, "\n").replace(/\n$/, "").split("\n");
  const numbers = make("pre.numbers", lines.map((_, i) => i + 1).join("\n"));
  numbers.setAttribute("aria-hidden", "true");
  return Object.assign(make("div.listing", numbers, make("pre.source", lines.join("\n"))), { tabIndex: 0 });
}

function programElement(program) {
  const { source, kernels, builds } = program;
  const facts = [
    data.processes.length > 1 && `of process ${program.pid}`,
    source ? `${size(source.bytes)} of source` : `from ${program.made_by}`,
    program.count > 1 && `made ${counted(program.count, "time")}`,
    program.build_count > 0 && `${counted(program.build_count, "build")} in ${duration(program.build_ns)}`,
  ];
  const head = [
    make("b", `program#${program.number}`),
    program.failed && make("span.badge.error", "failed"),
    !program.failed && builds.some((build) => build.log.bytes > 0) && make("span.badge", "log"),
    kernels.length > 0 && make("code", kernels.slice(0, 4).join(", "), kernels.length > 4 && ", …"),
    make("span.faint", facts.filter(Boolean).join(" · ")),
  ];
  const unlisted = program.build_count - sum(builds, (build) => build.count);
  const content = () => [
    kernels.length > 4 && make("p.faint", "Kernels: ", make("code", kernels.join(", "))),
    ...builds.flatMap(buildElements),
    unlisted > 0 && make("p.remark", `Left out: ${counted(unlisted, "build")} with other options or logs.`),
    source?.shown_bytes > 0 && listing(source.text),
    source && cutRemark(source, `cltap dump --pid ${program.pid} --program ${program.number}`),
  ];
  return folded(head, content, program === data.programs.list.find((each) => each.failed));
}

function addPrograms() {
  const { list, dropped } = data.programs;
  if (list.length)
    addList(
      "programs",
      [...list].sort((a, b) => b.failed - a.failed),
      programElement,
    );
  else byId("programs").append(make("p.faint", "No program was made."));
  if (dropped) byId("programs").append(make("p.remark", `Left out: ${counted(dropped, "later program")}.`));
}
