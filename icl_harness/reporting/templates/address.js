// The address is the browser's whole state, as in #replies?model=a&kind=token_drop&open=…
const PREFIX = "#replies";

function readAddress() {
  const [start, query] = location.hash.split(/\?(.*)/);
  return start === PREFIX ? new URLSearchParams(query) : null;
}

// Only opening the browser and leaving it are steps in the history, so Back returns to the report.
function go(changes) {
  const state = readAddress();
  for (const [name, value] of Object.entries(changes)) value ? state.set(name, value) : state.delete(name);
  location.replace(`${PREFIX}?${state}`);
}

function leave() {
  if (readAddress()) history.pushState(null, "", location.href.split("#")[0]);
  byId("browser").close();
}
