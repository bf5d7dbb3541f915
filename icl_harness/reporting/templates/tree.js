// A problem as a tree. Parents come before their children, so two passes lay out a tree of any depth.
function tree(labels) {
  const nodes = labels.map(([label, parent]) => ({ label, parent, width: 6.7 * label.length + 10, children: [] }));
  for (const node of nodes.slice(1)) nodes[node.parent].children.push(node);
  const isChain = nodes.every((node) => node.children.length < 2);
  for (const node of [...nodes].reverse()) {
    node.below = node.children.reduce((sum, child) => sum + child.room, 0);
    node.room = isChain ? node.width + 12 + node.below : Math.max(node.width + 4, node.below);
  }
  Object.assign(nodes[0], { left: 0, y: 11 });
  for (const node of nodes) {
    node.x = node.left + (isChain ? node.width / 2 + 1 : node.room / 2);
    let left = node.left + (node.room - node.below) / (isChain ? 1 : 2);
    for (const child of node.children) {
      Object.assign(child, { left, y: node.y + (isChain ? 0 : 30) });
      left += child.room;
    }
  }
  const edges = nodes.flatMap((a) => a.children.map((b) => make("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y })));
  const boxes = nodes.flatMap(({ label, x, y, width }) =>
    label
      ? [make("rect", { x: x - width / 2, y: y - 9, width, height: 18, rx: 5 }), make("text", { x, y }, label)]
      : [make("circle", { cx: x, cy: y, r: 2.5 })],
  );
  const size = { width: nodes[0].room, height: nodes.at(-1).y + 11, role: "img", "aria-label": "The problem as a tree" };
  return make("div", { class: "tree" }, make("svg", size, edges, boxes));
}
