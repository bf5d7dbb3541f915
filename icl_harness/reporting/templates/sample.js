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
    make("span", { id: "position" }, `${index + 1} of ${found.length}`),
    button("next", "Next ›", found[index + 1]),
  );
}

function verdict(sample) {
  const tags = [sample.tree !== undefined && ANSWERS[sample.verdict], ...FILTERS.trait[1](sample)];
  const isNews = (tag) => tag && !["false step", "fresh error"].includes(tag) && !/^(thinking|summary)/.test(tag);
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

function pair(sample, state) {
  const rivals = rivalsOf(sample);
  const rival = rivals.get(state.get("beside"));
  const tab = (beside, isShown, ...text) =>
    make("button", { title: beside, "aria-pressed": String(isShown), onclick: () => go({ beside }) }, text);
  const own = data.cells[sample.place].model.split(", ");
  const difference = (model) => model.split(", ").filter((part) => !own.includes(part)).join(", ") || model;
  const tabs = [
    tab("", !rival, "Reference"),
    [...rivals.keys()].sort().map((model) => tab(model, rivals.get(model) === rival, swatch(rivals.get(model)), difference(model))),
  ];
  return make(
    "div",
    { class: "pair" },
    make("h3", {}, "Reply"),
    make("div", { id: "reply" }, replyListing(sample)),
    make("div", { class: "tabs" }, tabs),
    make("div", { id: "beside" }, rival ? [replyListing(rival), verdict(rival)] : referenceListing(sample)),
  );
}

function thinking(sample, isFirst) {
  const { lines, note, line, answerLine } = sample.thinking;
  const isSummary = FILTERS.trait[1](sample).includes("summary");
  const key = marked(["true", "false", "corrected"].map((mark) => [mark, mark]));
  const content = listing(lines, { roles: { [answerLine]: "due", [line]: "slip" } });
  return make(
    "div",
    { id: "thinking", class: isFirst && "first" },
    make("h3", {}, isSummary ? "A summary of the thinking, by another model" : "Thinking", make("span", { class: "key" }, key)),
    make("p", {}, withCode(note)),
    content,
  );
}

function showSample(sample, found, state) {
  const view = byId("sample");
  if (!sample) return view.replaceChildren(make("p", {}, "No reply in this file fits. Clear a filter, or the search."));
  const isAboutThinking = /^(thinking|summary)/.test(state.get("trait")) || !data.shared[sample.reply]?.length;
  const thinkingLeads = Boolean(sample.thinking) && (isAboutThinking || (!sample.line && Boolean(sample.thinking.line)));
  const texts = [pair(sample, state), sample.thinking && thinking(sample, thinkingLeads)];
  const prompt = sample.prompt.flatMap((index) => data.shared[index]);
  const content = make(
    "div",
    {},
    toolbar(sample, found),
    verdict(sample),
    make("h3", {}, "Problem"),
    make("pre", { id: "problem" }, data.shared[sample.input]),
    thinkingLeads ? texts.reverse() : texts,
    data.shared[sample.tree] && folded("The problem as a tree", true, tree(data.shared[sample.tree])),
    folded("Prompt", false, prompt.map(([role, text]) => [make("h3", {}, role), make("pre", {}, text)])),
  );
  view.replaceChildren(content);
  bringIntoView(view);
}

// Each text scrolls to its error, and then the sample to the first of them.
function bringIntoView(view) {
  const errorIn = (box) => {
    const line = box.querySelector(".line.false, .line.slip") ?? box.querySelector(".line.due, .line.last, .given + :not(.given)");
    return line?.querySelector("mark:not(.true)") ?? line;
  };
  const boxes = [...view.querySelectorAll(".lines")];
  for (const box of boxes.filter(errorIn)) {
    box.scrollTop = errorIn(box).getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  }
  for (const wide of view.querySelectorAll(".tree")) wide.scrollLeft = (wide.scrollWidth - wide.clientWidth) / 2;
  view.querySelector("[aria-pressed=true]").scrollIntoView({ block: "nearest", inline: "nearest" });
  view.scrollTop = 0;
  const below = errorIn(boxes[0])?.getBoundingClientRect().top - view.getBoundingClientRect().bottom;
  if (below > -80) view.scrollTop = below + view.clientHeight / 2;
}
