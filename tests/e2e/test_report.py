"""`cltap report`: first the data that the page holds, then the page in a browser."""

import collections
import json
import os
import random
import re
import resource
import signal

import pytest

from browser import CONTROL, Browser
from harness import unsealed

MARKUP = "</script><img src=x onerror=alert(1)><!--<script>{{data}}{{script}}"


def report(box, *flags, status=0):
    page = box.folder / "report.html"
    box.cltap("report", box.trace, "-o", page, *flags, status=status)
    return page


def data_of(page):
    return json.loads(re.search(r'id="data">([^<]*)</script>', page.read_text())[1])


def rows(numbers, width=5):
    return [numbers[i : i + width] for i in range(0, len(numbers), width)]


def share_out(stretches):
    """Each stretch is (start, end, rank). Gives each moment to the least rank that covers it."""
    edges = sorted(edge for start, end, rank in stretches for edge in ((start, 1, rank), (end, -1, rank)))
    depths, totals = [0, 0, 0], [0, 0, 0]
    for (now, step, rank), (later, _, _) in zip(edges, edges[1:]):
        depths[rank] += step
        if later > now and any(depths):
            totals[next(i for i, depth in enumerate(depths) if depth)] += later - now
    return totals


def host_rank(call):
    if "Program" in call["call"] and "Release" not in call["call"]:
        return 0
    return 2 if call["call"] in ("clFinish", "clEnqueueReadBuffer") else 1


def test_the_parts_are_those_of_the_calls_with_several_threads_and_queues(box):
    box.record("reported", "overlapping")
    calls, data = box.calls(), data_of(report(box))
    (process,) = data["processes"]
    (device,) = process["devices"]
    host = share_out((c["start_ns"], c["start_ns"] + c["duration_ns"], host_rank(c)) for c in calls)
    assert [process[key] for key in ("building_ns", "calling_ns", "waiting_ns")] == host
    assert process["span_ns"] - sum(host) >= 20_000_000
    commands = [(c["device"]["start"], c["device"]["end"], int("kernel" not in c)) for c in calls if "device" in c]
    assert len(commands) == 130
    assert [device[key] for key in ("kernels_ns", "transfers_ns", "other_ns")] == share_out(commands)
    lanes = {lane["label"]: len(rows(lane["spans"])) for lane in data["timeline"]["lanes"]}
    threads = collections.Counter(f"thread {call['tid']}" for call in calls)
    assert lanes == dict(threads) | {"queue#1": 50, "queue#2": 40, "queue#3": 40}


def test_merging_loses_no_call_no_failure_and_no_peak(box):
    box.record("reported", "crowded")
    page, summary = report(box), box.summary()
    data = data_of(page)
    (lane,) = data["timeline"]["lanes"]
    spans, blocks = rows(lane["spans"]), rows(lane["blocks"])
    assert len(spans) == 50000 and len(spans) + sum(block[3] for block in blocks) == summary["calls"]
    total_ns = sum(row["total_ns"] for row in summary["functions"])
    assert sum(span[1] for span in spans) + sum(block[4] for block in blocks) == total_ns
    failures = [data["timeline"]["kinds"][span[2]]["failure"] for span in spans]
    assert [failure for failure in failures if failure] == ["CL_INVALID_ARG_INDEX"]
    longest = sorted(span[1] for span, failure in zip(spans, failures) if not failure)
    assert longest[0] >= data["timeline"]["longest_merged_ns"] >= max(block[4] // block[3] for block in blocks)
    assert longest[-1] == max(row["max_ns"] for row in summary["functions"])
    steps = rows(data["memory"], 4)
    assert len(steps) <= 4096 and max(step[2] for step in steps) == summary["peak_device_bytes"] == (1 << 20) + 256
    assert page.stat().st_size < 3_000_000


def test_lanes_are_bounded_and_each_command_finds_its_queue(box):
    for rank, run in enumerate(["lifecycle short_threads", "timing failed", "flows_programs command-buffer"]):
        box.record(*run.split(), "--append", env={"OMPI_COMM_WORLD_RANK": rank})
    data = data_of(report(box))
    assert [process["rank"] for process in data["processes"]] == [0, 1, 2]
    lanes, kinds = data["timeline"]["lanes"], data["timeline"]["kinds"]
    assert [lane["label"] for lane in lanes if lane["process"] == 0][64:] == ["all later threads"]
    commands = {
        (lane["process"], lane["label"], kinds[span[2]]["name"], bool(kinds[span[2]]["failure"]))
        for lane in lanes
        for span in rows(lane["spans"])
        if lane["is_queue"]
    }
    assert {(1, "queue#1", "add", True), (2, "queue#1", "clEnqueueCommandBufferKHR", False)} <= commands


def test_memory_goes_when_its_process_ends(box):
    for _ in range(2):
        box.record("reported", "hostile", "--append")
    data = data_of(report(box))
    steps = rows(data["memory"], 4)
    assert [step[3] for step in steps] == [256, 0, 256]
    assert steps[0][0] + steps[1][0] == data["processes"][0]["span_ns"]


def test_the_findings_are_those_of_check(box):
    box.record("misuse_objects", "double_release_of_a_buffer", "--stacks", status=None)
    expected = [json.loads(line) for line in box.cltap("check", "--json", box.trace, status=1).stdout.splitlines()]
    assert data_of(report(box))["findings"]["list"] == expected and expected[0]["rule"] == "double-release"
    (box.folder / "quiet").write_text("double-release\n")
    assert data_of(report(box, "--suppress", "quiet"))["findings"]["list"] == expected[1:]


def test_a_good_file_and_a_trace_are_never_lost(box):
    box.record("reported", "hostile")
    (trace_file,) = box.files()
    trace, page = trace_file.read_bytes(), report(box)
    good = page.read_bytes()
    assert "is a trace" in box.cltap("report", box.trace, "-o", trace_file, status=2).stderr
    assert "-o FILE" in box.cltap("report", box.trace, status=2).stderr
    assert "nowhere" in box.cltap("report", "nowhere", "-o", page, status=2).stderr
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))}
    assert "too large" in box.cltap("report", box.trace, "-o", page, status=2, **limited).stderr
    assert (trace_file.read_bytes(), page.read_bytes()) == (trace, good)
    assert box.cltap("report", box.trace, "-o", "-", text=False).stdout == good


def test_damage_that_no_checksum_shows_still_gives_a_page(box):
    box.record("reported", "overlapping")
    (path,) = box.files()
    whole, used = unsealed(path)
    chooser = random.Random(1)
    for _ in range(20):
        damaged = bytearray(whole)
        for place in chooser.sample(used, 4):
            damaged[place] = chooser.choice([0, 0x7F, 0xFF, chooser.randrange(256)])
        path.write_bytes(damaged)
        done = box.cltap("report", path, "-o", "-", status=None, text=False)
        assert done.returncode in (0, 2) and done.stdout.endswith(b"</html>\n"), done.stderr


@pytest.fixture(scope="module")
def chromium(build, tmp_path_factory):
    if build.name == "sanitize":
        pytest.skip("the page is the same from either build")
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    chromium.prefer("light")
    yield chromium
    assert chromium.complaints() == [] and len(chromium.requests()) == 1


def test_hostile_text_stays_text(box, browser):
    program = box.folder / "<img src=x onerror=alert(2)>"
    program.symlink_to(box.program("reported"))
    box.cltap("record", "--stacks", "-o", box.trace, "--", program, "hostile", MARKUP, "\udcff")
    (path,) = box.files()
    path.write_bytes(unsealed(path)[0].replace(b"add\0", b"<hr>"))  # no compiler would take it for a kernel's name
    browser.open(report(box))
    browser.click("#kernels .link")
    assert browser.texts("#kernels .link") == browser.texts("#tooltip b") == ["<hr>"]
    assert browser.texts("#title") == [program.name] and browser.texts("#command")[0].endswith(f"{MARKUP} \ufffd")
    assert browser.texts("pre.source") == [f"// {MARKUP} \ufffd\u2028&amp;\n#error {MARKUP}"]
    assert MARKUP in browser.texts("pre.log")[0] and "-DTEXT=</script><b>" in browser.texts("#programs code")
    assert len(browser.texts("img, hr, script")) == 2
    assert browser.complaints() == []
    # Were any markup to get in, the policy would still stop it.
    assert browser.value("fetch('data:,').then(() => 'fetched', () => 'refused')") == "refused"
    assert "Content Security Policy" in str(browser.complaints())
    browser.events[:] = [event for event in browser.events if not event["method"].startswith("Log.")]


def test_tables_sort_and_bars_add_up(box, browser):
    box.record("reported", "overlapping")
    browser.open(report(box))
    functions = box.summary()["functions"]
    names = [row["name"] for row in functions]
    column = "#functions td:first-child"
    assert browser.texts(column) == names[:12]
    browser.click("#functions .more")
    browser.click("#functions th:first-child button")
    assert browser.texts(column) == sorted(names, key=str.lower)
    counts = sorted(str(row["count"]).rjust(9) for row in functions)
    for expected in (counts[::-1], counts):
        browser.click("#functions th:nth-last-child(2) button")
        assert browser.texts("#functions td:nth-last-child(2)") == [count.strip() for count in expected]
    for bar in (2, 4):
        shares = browser.texts(f"#bars > :nth-child({bar}) .legend b")
        assert len(shares) >= 3 and sum(float(share.strip("<%")) for share in shares) == pytest.approx(100, abs=0.35)
    light = browser.value("getComputedStyle(document.body).backgroundColor")
    browser.prefer("dark")
    assert browser.value("getComputedStyle(document.body).backgroundColor") != light
    browser.click("#scheme")
    assert browser.value("getComputedStyle(document.body).backgroundColor") == light


def test_the_timeline_zooms_pans_and_tells(box, browser):
    box.record("reported", "overlapping")
    browser.open(report(box))

    def shown():
        start, end, picture = browser.value("[view.from, view.to, byId('chart').toDataURL()]")
        return start, end - start, picture

    _, whole, first_picture = shown()
    chart = browser.box("#chart")
    x, y = chart["x"] + 600, chart["bottom"] - 12
    browser.mouse("Wheel", x, y, deltaX=0, deltaY=-100, modifiers=CONTROL)
    start, length, picture = shown()
    assert start > 0 and length < 0.7 * whole and picture != first_picture
    browser.drag(x, y, x - 100)
    assert shown()[0] > start and shown()[1] == pytest.approx(length)
    browser.press("0", "+", "+")
    assert shown()[:2] == pytest.approx((whole * 3 / 8, whole / 4))
    browser.press("a", "-")
    assert shown()[:2] == pytest.approx((whole * 3 / 16, whole / 2))
    browser.press("0", "ArrowDown", "ArrowRight")
    assert browser.texts("#tooltip b") == [box.calls()[1]["call"]]

    browser.click("#errors .link")
    assert "CL_INVALID_ARG_INDEX" in browser.texts("#tooltip")[0] and shown()[1] < whole / 10
    browser.click("#kernels .link")
    longest = max((c for c in box.calls("--kernel", "add") if "device" in c), key=device_ns)
    assert f"call {longest['seq']}, queue#1" in browser.texts("#tooltip")[0]
    chart, top = browser.box("#chart"), browser.value("itemTop(view.selected)")
    browser.press("Escape")
    assert browser.value("byId('tooltip').hidden")
    browser.mouse("Moved", chart["x"] + (chart["width"] + 140) / 2, chart["y"] + top + 9)
    assert not browser.value("byId('tooltip').hidden") and browser.texts("#tooltip b") == ["add"]


def device_ns(call):
    return call["device"]["end"] - call["device"]["start"]


def test_the_page_says_what_a_trace_lacks(box, browser):
    box.record("reported", "overlapping", "--no-device-times", "--skip", "clFlush")
    browser.open(report(box))
    assert len(browser.texts(".bar")) == 1 and "no device times" in browser.texts("#bars-remark")[0]
    assert "--skip" in browser.texts("#findings")[0] and browser.texts(".notice") == []
    assert browser.texts("#kernels td")[:2] == ["add", "\u2013"]

    box.record("lifecycle", "crashed", "--force", status=-signal.SIGSEGV)
    browser.open(report(box))
    assert re.fullmatch(r".*crashed.*cl\w+ never returned.*", browser.texts("#notices")[0])

    box.record("reported", "crowded", "--force")
    (path,) = box.files()
    os.truncate(path, path.stat().st_size * 2 // 3)
    browser.open(report(box, status=2))
    assert "damaged or cut off" in browser.texts("#notices")[0]
    merged = int(re.search(r"The other ([\d,]+),", browser.texts("#merged")[0])[1].replace(",", ""))
    assert merged + 50000 == json.loads(box.cltap("summary", "--json", path, status=2).stdout)["calls"]

    os.truncate(path, 4096)
    browser.open(report(box, status=2))
    browser.click("#zoom-in")
    assert "no calls" in browser.texts("#functions")[0] and "NaN" not in browser.texts("main")[0]


def test_a_thousand_processes_make_a_small_page(box, browser):
    box.record("reported", "hostile")
    (path,) = box.files()
    for copy in range(999):
        os.link(path, path.with_stem(f"copy{copy}"))
    page = report(box)
    assert page.stat().st_size < 2_000_000
    browser.open(page)
    assert browser.texts("#title") == ["reported and 999 more processes"]
    assert len(browser.texts("#programs details")) == 2 and "made 1,000 times" in browser.texts("#programs summary")[0]
    last = browser.value("byId('lanes').scrollTo(0, 1e9), rowTop(rows.at(-1))")
    assert 0 < last < browser.box("#chart")["height"] and browser.value("lanes.length") == 2000
