// A text as numbered lines. A line is [number, text], and a text with marks is [[text, mark], …].
const textOf = ([, text]) => (typeof text === "string" ? text : text.map(([piece]) => piece).join(""));
const MEANINGS = { wrong: "wrong", due: "expected", true: "a true claim", false: "a false claim", corrected: "a false claim that is corrected later" };

function marked(text) {
  if (typeof text === "string") return text;
  return text.map(([piece, mark]) => (mark ? make("mark", { class: mark, title: MEANINGS[mark] }, piece) : piece));
}

const row = (role, margin, text) =>
  make("div", { class: `line ${role}` }, make("span", {}, String(margin ?? "")), make("span", {}, marked(text)));

// `roles` colours some lines, `after` puts a row below one, and `numbers` replaces the margin.
function listing(lines, { roles = {}, after = {}, numbers } = {}) {
  const rows = lines.map(([number, text], index) => {
    const skipped = index ? number - lines[index - 1][0] - 1 : 0;
    return [
      skipped > 0 && row("aside", "", `… ${counted(skipped, "line")} left out`),
      row(roles[number] ?? "", numbers ? numbers[number] : number, text),
      after[number],
    ];
  });
  return make("div", { class: "lines" }, rows);
}

// What an intervention put in the model's mouth. A planted fault is in its last line.
function givenRows(sample) {
  const lines = data.shared[sample.given] ?? [];
  const isPlanted = (line) => sample.planted && line === lines.at(-1);
  return lines.map((line, index) => [
    index > 0 && line[0] > lines[index - 1][0] + 1 && row("aside", "", "…"),
    isPlanted(line) ? row("false worded", "planted", line[1]) : row("given worded", "given", line[1]),
  ]);
}

function replyListing(sample) {
  const box = ownListing(sample);
  box.prepend(...givenRows(sample).flat().filter(Boolean));
  return box;
}

function ownListing(sample) {
  const lines = data.shared[sample.reply];
  if (!lines?.length) {
    const why = !lines ? "No reply came." : sample.thinking ? "The reply has no text, only thinking." : "The reply is empty.";
    return make("div", { class: "lines" }, row("aside last", "", why));
  }
  const line = sample.line ?? lines.at(-1)[0];
  const expected = sample.expected && row("instead worded", "expected", sample.expected);
  const role = sample.line ? "false" : sample.expected ? "last" : "";
  return listing(lines, { roles: { [line]: role }, after: { [line]: expected } });
}

// A reply may restate or skip lines, so the reference takes the numbers of the lines that match it.
function referenceListing(sample) {
  const gist = (line) => textOf(line).replace(/[\s=*`$]/g, "");
  const reply = (data.shared[sample.reply] ?? []).map((line) => [line[0], gist(line)]);
  const numbers = {};
  let reached = 0;
  for (const line of data.shared[sample.reference]) {
    const [wanted, limit] = [gist(line), line[0] < sample.due ? sample.line : Infinity];
    const match = reply.find(([number, text]) => number > reached && number < limit && text === wanted);
    numbers[line[0]] = line[0] === sample.due ? sample.line : match?.[0];
    reached = numbers[line[0]] ?? reached;
  }
  return listing(data.shared[sample.reference], { roles: { [sample.due]: "due" }, numbers });
}
