// Which replies fit the address. `data.counts` has every sample, and `data.samples` those shown.
const ofCell = (name) => (row) => [data.cells[row.place][name]];
const FILTERS = {
  task: ["Task", ofCell("task")],
  style: ["Style", ofCell("style")],
  model: ["Model", ofCell("model")],
  depth: ["Depth", ofCell("depth")],
  draw: ["Example seed", ofCell("draw")],
  kind: ["Kind", (row) => [row.kind]],
  answer: ["Answer", (row) => [row.verdict]],
  trait: ["With", (row) => data.traits.filter((_, bit) => row.traits & (1 << bit))],
  step: ["False step", (row) => [row.step ? String(row.step) : ""]],
};

function matches(name, wanted, value) {
  if (name !== "step") return wanted === value;
  const [first, last = first] = wanted.split("-").map(Number);
  return value && first <= value && value <= last;
}

function fitting(rows, state, except) {
  const set = Object.keys(FILTERS).filter((name) => name !== except && state.has(name));
  const fits = (row, name) =>
    FILTERS[name][1](row).some((value) => state.getAll(name).some((wanted) => matches(name, wanted, value)));
  return rows.filter((row) => set.every((name) => fits(row, name)));
}

function searched(samples, words) {
  const text = (sample) =>
    [data.shared[sample.input], sample.note, ...[...(data.shared[sample.reply] ?? []), ...(sample.thinking?.lines ?? [])].map(textOf)]
      .join("\n")
      .toLowerCase();
  return words ? samples.filter((sample) => (sample.text ??= text(sample)).includes(words.toLowerCase())) : samples;
}

// Each choice says how many of all the run's samples it would leave.
function menu(name, state) {
  const [title, valuesOf] = FILTERS[name];
  const totals = new Map(data.counts.flatMap(valuesOf).filter(Boolean).map((value) => [value, 0]));
  const chosen = state.getAll(name).join(" or ");
  if (totals.size < (name === "trait" ? 1 : 2) && (!chosen || totals.has(chosen))) return null;
  for (const row of fitting(data.counts, state, name)) {
    for (const value of valuesOf(row).filter(Boolean)) totals.set(value, totals.get(value) + row.count);
  }
  const option = (value, text) => make("option", { value, selected: value === chosen }, text);
  const options = [...totals]
    .filter(([value, total]) => total || value === chosen)
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([value, total]) => option(value, `${value} (${total.toLocaleString("en")})`));
  const onchange = (event) => go({ [name]: event.target.value, open: "" });
  const choices = [option("", "any"), chosen && !totals.has(chosen) && option(chosen, chosen), options];
  return make("label", {}, title, make("select", { id: name, class: chosen && "set", onchange }, choices));
}

function countOf(found, state) {
  const total = fitting(data.counts, state).reduce((sum, row) => sum + row.count, 0);
  const held = fitting(data.samples, state).length;
  const all = counted(total, "sample") + (held < total ? `, of which this file holds ${held.toLocaleString("en")}` : "");
  return state.get("q") ? `${counted(found.length, "match", "matches")} in ${all}` : all;
}
