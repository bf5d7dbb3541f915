// Which replies fit the address. `data.counts` has every sample, and `data.samples` those shown.
const ofCell = (name) => (row) => [data.cells[row.place][name]];
const FILTERS = {
  task: ["Task", ofCell("task")],
  style: ["Style", ofCell("style")],
  model: ["Model", ofCell("model")],
  depth: ["Depth", ofCell("depth")],
  draw: ["Example seed", ofCell("draw")],
  status: ["Status", (row) => [["failed", "unchecked"].includes(row.kind) ? row.kind : "scored"]],
  kind: ["Kind", (row) => [row.kind]],
  fault: ["Planted fault", (row) => [row.fault]],
  answer: ["Answer", (row) => [row.verdict]],
  trait: ["Only with", (row) => data.traits.filter((_, bit) => row.traits & (1 << bit))],
  step: ["First false step", (row) => [row.step ? String(row.step) : ""]],
  true: ["True steps from the start", (row) => [String(row.true)]],
  cell: ["Cells", ofCell("cell")],
};
const RANGES = ["step", "true"]; // their values are "3", "3-5", or "3-" for 3 or more
const SET_BY_LINKS = ["true", "cell"]; // their menus only show that they are set, and clear them

function matches(name, wanted, value) {
  if (!RANGES.includes(name)) return wanted === value;
  const [first, last = first] = wanted.split("-");
  return value && Number(first) <= Number(value) && Number(value) <= Number(last || Infinity);
}

function fitting(rows, state, except) {
  const set = Object.keys(FILTERS).filter((name) => name !== except && state.has(name));
  const wanted = Object.fromEntries(set.map((name) => [name, state.getAll(name)]));
  const fits = (row, name) => FILTERS[name][1](row).some((value) => wanted[name].some((one) => matches(name, one, value)));
  return rows.filter((row) => set.every((name) => fits(row, name)));
}

function choiceOf(name, state) {
  const values = state.getAll(name);
  if (name === "cell") return values.length ? `${values.length} chosen by the link` : "";
  const range = (value) => value.replace(/-$/, " or more").replace("-", " to ");
  return (RANGES.includes(name) ? values.map(range) : values).join(" or ");
}

function meant(name, value) {
  return name === "kind" && value === "unlocated" ? "unlocated: wrong, line not found" : value;
}

// Each choice says how many of all the run's samples it would leave.
function menu(name, state) {
  const [title, valuesOf] = SET_BY_LINKS.includes(name) ? [FILTERS[name][0], () => []] : FILTERS[name];
  const totals = new Map(data.counts.flatMap(valuesOf).filter(Boolean).map((value) => [value, 0]));
  const chosen = choiceOf(name, state);
  if (totals.size < (name === "trait" ? 1 : 2) && (!chosen || totals.has(chosen))) return null;
  for (const row of fitting(data.counts, state, name)) {
    for (const value of valuesOf(row).filter(Boolean)) totals.set(value, totals.get(value) + row.count);
  }
  const option = (value, text) => make("option", { value, selected: value === chosen }, text);
  const options = [...totals]
    .filter(([value, total]) => total || value === chosen)
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([value, total]) => option(value, `${meant(name, value)} (${total.toLocaleString("en")})`));
  const onchange = (event) => go({ [name]: event.target.value, open: "" });
  const choices = [option("", "any"), chosen && !totals.has(chosen) && option(chosen, chosen), options];
  return make("label", {}, title, make("select", { id: name, class: chosen && "set", onchange }, choices));
}

function countOf(found, state) {
  const total = fitting(data.counts, state).reduce((sum, row) => sum + row.count, 0);
  const held = fitting(data.samples, state).length;
  const lacking = (total - held).toLocaleString("en");
  if (!patternOf(state)) {
    return counted(total, "sample") + (held < total ? `, of which this file holds ${held.toLocaleString("en")} and lacks ${lacking}` : "");
  }
  const matching = `${counted(found.length, "match", "matches")} in ${counted(held, "sample")}`;
  return matching + (held < total ? `. This file lacks ${lacking} more, which were not searched` : "");
}
