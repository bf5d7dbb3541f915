// The browser: it shows whatever the address says. Its data is read when it is first opened.
let data, found, listed;

function load() {
  const stored = JSON.parse(byId("data").textContent);
  const named = ([place, kind, verdict, traits, step, count]) => ({ place, kind, verdict, traits, step, count });
  return { ...stored, counts: stored.counts.map(named) };
}

function item(sample) {
  const { task, model } = data.cells[sample.place];
  return make(
    "button",
    { id: sample.id, tabindex: -1, onclick: () => go({ open: sample.id }) },
    make("span", {}, swatch(sample), make("b", {}, sample.kind), ` ${model}`),
    make("span", {}, `${task}, ${placeOf(sample)}`),
  );
}

function showList(state) {
  found = searched(fitting(data.samples, state), state.get("q"));
  byId("menus").replaceChildren(...Object.keys(FILTERS).map((name) => menu(name, state) ?? ""));
  if (document.activeElement !== byId("search")) byId("search").value = state.get("q") ?? "";
  byId("count").textContent = countOf(found, state);
  byId("list").replaceChildren(...found.map(item));
}

function show() {
  const state = readAddress();
  if (!state) return byId("browser").close();
  data ??= load();
  const focused = document.activeElement.id;
  if (!byId("browser").open) byId("browser").showModal();
  const filters = JSON.stringify([...state].filter(([name]) => name !== "open" && name !== "beside"));
  if (filters !== listed) showList(state);
  listed = filters;
  const sample = found.find((other) => other.id === state.get("open")) ?? found[0];
  byId("list").querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (sample) {
    byId(sample.id).setAttribute("aria-current", "true");
    byId(sample.id).scrollIntoView({ block: "nearest" });
  }
  if (sample && sample.id !== state.get("open")) {
    state.set("open", sample.id);
    history.replaceState(null, "", `${PREFIX}?${state}`);
  }
  showSample(sample, found, state);
  if (document.activeElement === document.body) (byId(focused) ?? byId("sample")).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const button = { ArrowLeft: "previous", ArrowRight: "next" }[event.key];
  const isFree = !event.altKey && !event.metaKey && !event.target.matches("input, select");
  if (button && isFree && readAddress()) byId(button)?.click();
});
byId("search").oninput = (event) => go({ q: event.target.value, open: "" });
byId("close").onclick = byId("browser").oncancel = leave;
show();
