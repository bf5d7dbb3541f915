// A text as numbered lines. A line is [number, text], and a text with marks is [[text, mark], …].
const textOf = ([, text]) => (typeof text === "string" ? text : text.map(([piece]) => piece).join(""));
// The name of each mark in the key, and its meaning.
const MARKS = {
  wrong: ["false", "This differs from what was expected."],
  due: ["expected", "This should have been written."],
  true: ["true", "The checker found this claim true."],
  false: ["false", "The checker found this claim false."],
  corrected: ["false, but corrected later", "The checker found this claim false, and a later line puts it right."],
  inherited: ["follows from an earlier error", "This is no new error, but it rests on an earlier one."],
  unread: ["not read", "The checker could not read this line, so it may be true or false."],
};

function marked(text) {
  if (typeof text === "string") return text;
  return text.map(([piece, mark]) => (mark ? make("mark", { class: mark, title: MARKS[mark][1] }, piece) : piece));
}

// It names only the marks that are in these listings.
function keyTo(...boxes) {
  const used = Object.keys(MARKS).filter((mark) => boxes.some((box) => box.querySelector(`mark.${mark}`)));
  const distinct = used.filter((mark) => mark !== "wrong" || !used.includes("false")); // they look the same
  return make("span", { class: "key" }, marked(distinct.map((mark) => [MARKS[mark][0], mark])));
}

const row = (role, margin, text) =>
  make("div", { class: `line ${role}` }, make("span", {}, String(margin ?? "")), make("span", {}, marked(text)));
const asideRow = ([word, text]) => row(`worded added ${{ expected: "instead", "read as": "transcribed" }[word] ?? "aside"}`, word, text);

// Where in the program the false line is, and what the variables really are there.
function momentRows({ line, code, variables }) {
  const values = variables.map(([name, value]) => `${name} = ${value}`).join("\n");
  return [
    row("worded added moment", "program", `line ${line}: ${code.trim()}`),
    values && row("worded added moment", "true values", values),
  ];
}

// `dress` gives a line its role and its margin.
function rowsOf({ lines, line, asides = {}, moment }, dress) {
  return lines.map(([number, text], index) => {
    const skipped = index ? number - lines[index - 1][0] - 1 : 0;
    return [
      skipped > 0 && row("added aside", "", `… ${counted(skipped, "line")} left out`),
      row(...dress(number), text),
      asides[number]?.map(asideRow),
      number === line && moment && momentRows(moment),
    ];
  });
}

const listing = (...rows) => make("div", { class: "lines" }, rows);

function replyListing({ given, reply, thinking }) {
  // What an intervention put in the model's mouth.
  const start = given && rowsOf(given, (number) => (number === given.line ? ["false worded", "planted"] : ["given worded", "given"]));
  if (!reply?.lines.length) {
    const why = !reply ? "No reply came." : thinking ? "The reply has no text, only thinking." : "The reply is empty.";
    return listing(start, row("added aside last", "", why));
  }
  const isLast = (number) => !reply.line && number === reply.lines.at(-1)[0] && reply.asides?.[number]?.at(-1)[0] === "expected";
  return listing(start, rowsOf(reply, (number) => [number === reply.line ? "false" : isLast(number) ? "last" : "", number]));
}

function thinkingListing(text) {
  return listing(rowsOf(text, (number) => [number === text.line ? "slip" : number === text.answerLine ? "due" : "", number]));
}

// A reply may restate or skip lines, so the reference takes the numbers of the lines that match it.
function referenceListing({ reply, reference, due }) {
  const gist = (line) => textOf(line).replace(/[\s=*`$]/g, "");
  const written = (reply?.lines ?? []).map((line) => [line[0], gist(line)]);
  const numbers = {};
  let reached = 0;
  for (const line of reference) {
    const [wanted, limit] = [gist(line), line[0] < due ? reply?.line : Infinity];
    const match = written.find(([number, text]) => number > reached && number < limit && text === wanted);
    numbers[line[0]] = line[0] === due ? reply?.line : match?.[0];
    reached = numbers[line[0]] ?? reached;
  }
  return listing(rowsOf({ lines: reference }, (number) => [number === due ? "due" : "", numbers[number]]));
}
