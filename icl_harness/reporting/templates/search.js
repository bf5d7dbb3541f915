// Searching the samples in this file. Letter case and the amount of white space make no difference.
function patternOf(state) {
  const words = (state.get("q") ?? "").split(/\s+/).filter(Boolean);
  const literal = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return words.length ? new RegExp(words.map(literal).join("\\s+"), "i") : null;
}

function searchedText(sample) {
  const lines = [sample.given, sample.reply, sample.thinking].flatMap((text) => text?.lines ?? []);
  return (sample.text ??= [...lines.map(textOf), sample.input, sample.note].join("\n"));
}

const searched = (samples, pattern) => (pattern ? samples.filter((sample) => pattern.test(searchedText(sample))) : samples);

function snippet(sample, pattern) {
  const text = searchedText(sample);
  const { 0: match, index } = pattern.exec(text);
  const before = text.slice(Math.max(index - 12, 0), index).split("\n").at(-1);
  const after = text.slice(index + match.length, index + match.length + 20).split("\n")[0];
  return [`…${before}`, make("mark", { class: "match" }, match.slice(0, 80)), `${after}…`];
}

// Marks each match in these rows. One can run over several marks, and from a row to the next.
function markMatches(rows, pattern) {
  const nodes = [];
  let text = "";
  for (const row of rows) {
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      nodes.push([walker.currentNode, text.length]);
      text += walker.currentNode.data;
    }
    text += "\n";
  }
  const matches = [...text.matchAll(new RegExp(pattern, "gi"))].slice(0, 200).reverse();
  for (const { 0: match, index } of matches) {
    for (const [node, start] of nodes) {
      const [from, to] = [Math.max(index - start, 0), Math.min(index + match.length - start, node.length)];
      if (from >= to) continue;
      const range = new Range();
      range.setStart(node, from);
      range.setEnd(node, to);
      range.surroundContents(make("mark", { class: "match" }));
    }
  }
}
