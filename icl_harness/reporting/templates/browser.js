// The browser: it shows whatever the address says. Its data is unpacked when it is first opened.
const LISTED = 200; // samples at once
let data, loading, found, listed, shownId;

// Lines of JSON, which name one another by their index. The last one says what the others are.
async function load() {
  const packed = atob(byId("data").textContent);
  const bytes = new Uint8Array(packed.length).map((_, index) => packed.charCodeAt(index));
  const text = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  const shared = text.trimEnd().split("\n").map((line) => JSON.parse(line));
  const index = shared.at(-1);
  const named = (facts) => Object.fromEntries(facts.map((fact, column) => [index.columns[column], fact]));
  const samples = index.samples.map((line) => {
    const sample = Object.assign(shared[line], named(shared[line].facts));
    for (const name of ["input", "reply", "thinking", "given", "reference", "tree"]) sample[name] = shared[sample[name]];
    return Object.assign(sample, { id: [index.cells[sample.place].cell, ...sample.number].join("-") });
  });
  // Errors come first, and of those the ones that have a line and a name.
  const rank = (sample) => 2 * !sample.reply?.line + (sample.kind === "other");
  samples.sort((a, b) => rank(a) - rank(b) || a.place - b.place || a.number[0] - b.number[0] || a.number[1] - b.number[1]);
  data = { ...index, shared, samples, counts: index.counts.map(named) };
}

function item(sample, pattern) {
  const { task, model } = data.cells[sample.place];
  return make(
    "button",
    { id: sample.id, class: "item", tabindex: -1, onclick: () => go({ open: sample.id }) },
    make("span", {}, swatch(sample), make("b", {}, sample.kind), ` ${model}`),
    make("span", {}, `${task}, ${placeOf(sample)}`),
    pattern && make("span", {}, snippet(sample, pattern)),
  );
}

function showFilters(state) {
  found = searched(fitting(data.samples, state), patternOf(state));
  byId("menus").replaceChildren(...Object.keys(FILTERS).map((name) => menu(name, state) ?? ""));
  if (document.activeElement !== byId("search")) byId("search").value = state.get("q") ?? "";
  byId("count").textContent = countOf(found, state);
}

// The part of the list that has this sample.
function showList(sample, state) {
  const first = Math.floor(Math.max(found.indexOf(sample), 0) / LISTED) * LISTED;
  const turn = (text, other) => other && make("button", { tabindex: -1, onclick: () => go({ open: other.id }) }, text);
  const items = found.slice(first, first + LISTED).map((other) => item(other, patternOf(state)));
  const rows = [turn("↑ Earlier samples", found[first - 1]), ...items, turn("↓ Later samples", found[first + LISTED])];
  byId("list").replaceChildren(...rows.filter(Boolean));
}

async function show() {
  if (!readAddress()) return byId("browser").close();
  const focused = document.activeElement.id;
  if (!byId("browser").open) byId("browser").showModal();
  if (!data) {
    byId("browser").setAttribute("aria-busy", "true");
    byId("count").textContent = "Unpacking the replies…";
    await (loading ??= load()).catch(() => {
      byId("count").textContent = "The replies could not be unpacked: the file is damaged, or this browser is too old.";
    });
    byId("browser").removeAttribute("aria-busy");
  }
  const state = readAddress();
  if (!state || !data) return;
  const filters = JSON.stringify([...state].filter(([name]) => name !== "open" && name !== "beside"));
  if (filters !== listed) showFilters(state);
  const sample = state.has("open") ? data.samples.find((other) => other.id === state.get("open")) : found[0];
  if (filters !== listed || (sample && !byId(sample.id))) showList(sample, state);
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  byId(sample?.id)?.setAttribute("aria-current", "true");
  byId(sample?.id)?.scrollIntoView({ block: "nearest" });
  if (sample && !state.has("open")) {
    state.set("open", sample.id);
    history.replaceState(null, "", `${PREFIX}?${state}`);
  }
  showSample(sample, found, state);
  // Only the tab has changed. On a narrow screen, its text is far below the start of the sample.
  if (sample && filters === listed && sample.id === shownId) bringTabIntoView();
  [listed, shownId] = [filters, sample?.id];
  if (document.activeElement === document.body) (byId(focused) ?? byId("sample")).focus({ preventScroll: true });
}

// A chart is one stop of the Tab key, and the arrow keys move among its points.
function moveInChart(event) {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  const points = [...(event.target.closest(".panels")?.querySelectorAll("a") ?? [])];
  if (!step || !points.includes(event.target)) return;
  event.preventDefault();
  points.at((points.indexOf(event.target) + step) % points.length).focus();
}

for (const chart of document.querySelectorAll(".panels")) chart.querySelector("a")?.setAttribute("tabindex", 0);
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const button = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
  if (event.altKey || event.metaKey || event.target.matches("input, select")) return;
  if (!readAddress()) moveInChart(event);
  else if (button) byId(button)?.click();
});
byId("search").oninput = (event) => go({ q: event.target.value, open: "" });
byId("close").onclick = byId("browser").oncancel = leave;
byId("browser").onclose = () => (shownId = undefined);
show();
