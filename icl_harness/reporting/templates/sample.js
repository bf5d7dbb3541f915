// One sample: its verdict, its reply beside the reference or another model's, and its thinking.
const folded = (title, isOpen, ...content) => make("details", { open: isOpen }, make("summary", {}, title), content);
const placeOf = ({ place, number: [problem, sample] }) => {
  const { depth } = data.cells[place];
  return `${/^\d/.test(depth) ? "depth " : ""}${depth}${depth && ", "}problem ${problem}, sample ${sample}`;
};

const ANSWERS = { right: "right answer", wrong: "no right answer" };

function toolbar(sample, found) {
  const index = found.indexOf(sample);
  const button = (id, text, other) => make("button", { id, disabled: !other, onclick: () => go({ open: other.id }) }, text);
  const { task, style, model } = data.cells[sample.place];
  return make(
    "div",
    { class: "toolbar" },
    make("div", { class: "where" }, make("b", {}, model), ` on ${task} (${style}), ${placeOf(sample)}`),
    button("previous", "‹ Previous", found[index - 1]),
    make("span", { id: "position" }, index < 0 ? "not in the list" : `${(index + 1).toLocaleString("en")} of ${found.length.toLocaleString("en")}`),
    button("next", "Next ›", found[index + 1]),
  );
}

function verdict(sample) {
  const fault = sample.fault && `planted fault: ${sample.fault}`;
  const tags = [fault, !sample.kind.startsWith("rules ") && ANSWERS[sample.verdict], ...FILTERS.trait[1](sample)];
  const isNews = (tag) => tag && !["a checked step", "false step", "fresh error"].includes(tag) && !/^(thinking|summary)/.test(tag);
  return make(
    "p",
    { class: "verdict" },
    make("span", { class: "tag" }, swatch(sample), make("b", {}, sample.kind)),
    tags.filter(isNews).map((tag) => make("span", { class: "tag" }, tag)),
    withCode(sample.note),
  );
}

// For each other model, its reply to this problem: the same sample, if the file holds it.
function rivalsOf(sample) {
  const modelOf = (other) => data.cells[other.place].model;
  const others = data.samples.filter((other) => other.problem === sample.problem && modelOf(other) !== modelOf(sample));
  const distance = (other) => Math.abs(other.number[1] - sample.number[1]);
  return new Map(others.sort((a, b) => distance(b) - distance(a)).map((other) => [modelOf(other), other]));
}

const remarksOn = (text) => text?.remarks?.map((remark) => make("p", { class: "remark" }, remark));

function pair(sample, state) {
  const rivals = rivalsOf(sample);
  const rival = rivals.get(state.get("beside"));
  const tab = (beside, isShown, ...text) =>
    make("button", { title: beside, "aria-pressed": String(isShown), onclick: () => go({ beside }) }, text);
  const own = data.cells[sample.place].model.split(", ");
  const difference = (model) => model.split(", ").filter((part) => !own.includes(part)).join(", ") || model;
  const tabs = [
    tab("", !rival, "Reference solution"),
    [...rivals.keys()].sort().map((model) => tab(model, rivals.get(model) === rival, swatch(rivals.get(model)), difference(model))),
  ];
  const [reply, beside] = [replyListing(sample), rival ? replyListing(rival) : referenceListing(sample)];
  return make(
    "div",
    { class: "pair" },
    make("h3", {}, "Reply", keyTo(reply, beside)),
    make("div", { id: "reply" }, reply, remarksOn(sample.reply)),
    make("div", { class: "tabs" }, tabs),
    make("div", { id: "beside" }, beside, rival && [verdict(rival), remarksOn(rival.reply)]),
  );
}

function thinking(sample) {
  const isSummary = FILTERS.trait[1](sample).includes("summary");
  const content = thinkingListing(sample.thinking);
  return make(
    "div",
    { id: "thinking" },
    make("h3", {}, isSummary ? "A summary of the thinking, by another model" : "Thinking", keyTo(content)),
    make("p", {}, withCode(sample.thinking.note)),
    content,
    remarksOn(sample.thinking),
  );
}

function whyNone(state) {
  const isWhole = data.samples.length === data.counts.reduce((sum, row) => sum + row.count, 0);
  const lacking = isWhole ? "" : " The run was too large for this file. All its replies are in its replies.jsonl.";
  if (state.has("open")) return `This file does not hold the reply that the link names.${lacking || " The link may be for another report."}`;
  return `No sample in this file matches. Clear a filter, or the search.${lacking}`;
}

function showSample(sample, found, state) {
  const view = byId("sample");
  if (!sample) return view.replaceChildren(make("p", {}, whyNone(state)));
  const isAboutThinking = /^(thinking|summary)/.test(state.get("trait")) || !sample.reply?.lines.length;
  const thinkingLeads = Boolean(sample.thinking) && (isAboutThinking || (!sample.reply.line && Boolean(sample.thinking.line)));
  const texts = [pair(sample, state), sample.thinking && thinking(sample)];
  const prompt = sample.prompt.flatMap((index) => data.shared[index]);
  const content = make(
    "div",
    {},
    toolbar(sample, found),
    verdict(sample),
    make("h3", {}, "Problem"),
    make("pre", { id: "problem" }, sample.input),
    thinkingLeads ? texts.reverse() : texts,
    sample.tree?.length > 1 && folded("The problem as a tree", true, tree(sample.tree)),
    folded("Prompt", false, prompt.map(([role, text]) => [make("h3", {}, role), make("pre", {}, text)])),
  );
  view.replaceChildren(content);
  const pattern = patternOf(state);
  if (pattern) markMatches(view.querySelectorAll("#problem, :is(#reply, #thinking) .line:not(.added) > :last-child"), pattern);
  bringIntoView(view);
}

function bringTabIntoView() {
  const [view, tabs] = [byId("sample"), byId("sample").querySelector(".tabs")];
  const top = (element) => element.getBoundingClientRect().top;
  const isStacked = top(tabs) > top(byId("reply"));
  if (isStacked) view.scrollTop += top(tabs) - top(view) - view.querySelector(".toolbar").offsetHeight;
}

// Each text scrolls to what was searched for, or else to its error, and then the sample to the first of them.
function bringIntoView(view) {
  const errorIn = (box) => {
    const line = box.querySelector(".line.false, .line.slip") ?? box.querySelector(".line.due, .line.last, .given + :not(.given)");
    return box.querySelector(".match") ?? line?.querySelector("mark:not(.true)") ?? line;
  };
  const boxes = [...view.querySelectorAll(".lines")];
  for (const box of boxes.filter(errorIn)) {
    box.scrollTop = errorIn(box).getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  }
  for (const wide of view.querySelectorAll(".tree")) wide.scrollLeft = (wide.scrollWidth - wide.clientWidth) / 2;
  view.querySelector("[aria-pressed=true]").scrollIntoView({ block: "nearest", inline: "nearest" });
  view.scrollTop = 0;
  const below = (view.querySelector(".lines .match") ?? errorIn(boxes[0]))?.getBoundingClientRect().top - view.getBoundingClientRect().bottom;
  if (below > -80) view.scrollTop = below + view.clientHeight / 2;
}
