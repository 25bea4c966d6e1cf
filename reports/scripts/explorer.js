// The list of runs. Its whole state is in the address, so that any view can be shared:
// #runs?failure=stale_data&q=quote&run=SAMPLE/VARIANT/TRIAL

const PAGE_SIZE = 20;
const dialog = byId("run");
const runKey = (run) => `${run.sample_id}/${run.variant}/${run.trial}`;
const literal = (text) => `'${text.replaceAll("'", "''")}'`;
const folded = (text) => text.normalize("NFKC").toLowerCase();

function facetValue(facet, value) {
  if (facet === "mistake") return value.replace(/\w+$/, named);
  return data.facets[facet].is_coded || value === "unspecified" ? named(value) : value;
}

let state = new URLSearchParams();
let matches = [];
let listed = null;

function address(changes) {
  const next = new URLSearchParams(state);
  for (const [name, value] of Object.entries(changes)) value ? next.set(name, value) : next.delete(name);
  return next.size ? `#runs?${next}` : "#runs";
}

function update(changes) {
  history.replaceState(null, "", address(changes));
  render();
}

const filters = () => [...state].filter(([facet]) => Object.hasOwn(data.facets, facet));

function searchText(run) {
  const calls = run.calls.map((call) => [call.tool, readable(call.args ?? ""), readable(call.result ?? "")]);
  const details = run.deviations.map((deviation) => deviation.detail);
  return (run.searchText ??= folded(present([run.sample_id, run.query, run.answer, run.error, calls, details]).join("\n")));
}

function sqlFor(conditions) {
  const where = [`eval_id = ${literal(data.eval_id)}`, ...conditions].join("\n  and ");
  return `select sample_id, variant, trial, query, answer, failure_type\nfrom run_details\nwhere ${where}`;
}

const condition = (facet, value) => data.facets[facet].condition.replaceAll("$value", () => literal(value));

function listRow(run) {
  const { status, failure, flag, sentiment } = run.facets;
  const isUnjudged = data.is_production && status[0] === "unmeasured";
  const badge = isUnjudged ? sentiment[0] : (flag.find((code) => code !== "must_pass") ?? status[0]);
  const problem = failure[0] ?? run.calls.find((call) => call.status !== "ok")?.status;
  return element(
    "li",
    link(
      address({ run: runKey(run) }),
      element("span", badge && codePill(badge)),
      element("span", run.query ?? say("no_query")),
      element("span.muted", problem && named(problem)),
      element("span.note", runName(run)),
    ),
  );
}

function showMore() {
  const list = byId("run-list");
  list.append(...matches.slice(list.children.length, list.children.length + PAGE_SIZE).map(listRow));
  byId("more").hidden = list.children.length >= matches.length;
}

function chip([facet, value]) {
  const button = element("button.chip", `${data.facets[facet].label}: ${facetValue(facet, value)} ✕`);
  button.onclick = () => update({ [facet]: null });
  return button;
}

function renderList() {
  const chosen = filters();
  const words = present(folded(state.get("q") ?? "").split(/\s+/));
  matches = data.runs.filter(
    (run) => chosen.every(([facet, value]) => run.facets[facet].includes(value)) && words.every((word) => searchText(run).includes(word)),
  );
  byId("search").value = state.get("q") ?? "";
  for (const select of document.querySelectorAll(".controls select")) select.value = state.get(select.name) ?? "";
  byId("chips").replaceChildren(...chosen.map(chip));
  byId("run-count").textContent = say(data.is_selection ? "matches_in_selection" : "matches", { count: matches.length, total: data.runs.length });
  byId("sql").querySelector("pre").textContent = sqlFor(chosen.map(([facet, value]) => condition(facet, value)));
  byId("run-list").replaceChildren();
  showMore();
}

function renderRun() {
  const key = state.get("run");
  if (!key) return dialog.close();
  const run = data.runs.find((candidate) => runKey(candidate) === key);
  const place = matches.indexOf(run);
  for (const [id, neighbour] of [["previous", matches[place - 1]], ["next", place >= 0 && matches[place + 1]]]) {
    byId(id).disabled = !neighbour;
    byId(id).onclick = () => update({ run: runKey(neighbour) });
  }
  byId("copy").textContent = say("copy");
  byId("run-name").textContent = run ? runName(run) : key;
  const sql = sqlFor([`concat_ws('/', sample_id, variant, trial) = ${literal(key)}`]);
  byId("run-body").replaceChildren(...(run ? runView(run) : absentRunView(sql)));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

// Returns whether the list changed. Opening a run leaves it, and the reader's place in it, alone.
function render() {
  const [section, query] = location.hash.split(/\?(.*)/);
  state = new URLSearchParams(section === "#runs" ? query : "");
  const wanted = address({ run: null });
  const hasChanged = wanted !== listed;
  listed = wanted;
  if (hasChanged) renderList();
  renderRun();
  return hasChanged;
}

function follow() {
  if (render() && location.hash.startsWith("#runs")) byId("runs").scrollIntoView();
}

function addMenu(facet) {
  const values = [...new Set(data.runs.flatMap((run) => run.facets[facet]))].sort();
  if (values.length < 2) return;
  const { label } = data.facets[facet];
  const options = values.map((value) => new Option(facetValue(facet, value), value));
  const select = Object.assign(element("select", new Option(label, ""), options), { name: facet, ariaLabel: label });
  select.onchange = () => update({ [facet]: select.value });
  document.querySelector(".controls").append(select);
}

["status", "sentiment", "failure", "scenario", "question_type", "tool"].forEach(addMenu);
byId("sql").open = data.is_selection;
byId("search").oninput = (event) => event.isComposing || update({ q: event.target.value });
byId("search").addEventListener("compositionend", (event) => update({ q: event.target.value }));
byId("more").onclick = showMore;
byId("close").onclick = () => dialog.close();
byId("copy").onclick = async () => {
  const url = location.href.split("#")[0] + `#runs?${new URLSearchParams({ run: state.get("run") })}`;
  // Browsers offer no clipboard to a page served over plain HTTP.
  if (!navigator.clipboard) return void prompt(say("copy"), url);
  await navigator.clipboard.writeText(url);
  byId("copy").textContent = say("copied");
};
dialog.onclick = (event) => event.target === dialog && event.offsetX < 0 && dialog.close();
dialog.onclose = () => !dialog.open && state.has("run") && update({ run: null });
// A link to the view that is already in the address changes nothing, but should still lead there.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a, tr[data-href]");
  if (location.hash.startsWith("#runs") && !state.has("run") && location.hash === (target?.dataset.href ?? target?.hash)) byId("runs").scrollIntoView();
});
addEventListener("hashchange", follow);
follow();
