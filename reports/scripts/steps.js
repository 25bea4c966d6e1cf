// Expected steps beside the calls made, with each deviation on its row.

function alignedRows(run) {
  const { steps } = run;
  const stepsById = new Map(steps.map((step) => [step.id, step]));
  const rows = run.calls.map((call) => {
    const deviations = run.deviations.filter((deviation) => deviation.call_position === call.position);
    const stepId = run.paired_steps?.[call.position - 1] ?? deviations.find((found) => found.step_id)?.step_id;
    return { call, deviations, step: stepsById.get(stepId) };
  });
  // A step with no call goes ahead of the first row of a later step.
  steps.forEach((step, place) => {
    if (rows.some((row) => row.step === step)) return;
    const later = rows.findIndex((row) => steps.indexOf(row.step) > place);
    const deviations = run.deviations.filter((deviation) => deviation.step_id === step.id);
    const isCut = run.paired_steps?.includes(step.id) || deviations.some((found) => found.call_position);
    rows.splice(later < 0 ? rows.length : later, 0, { step, deviations, isCut });
  });
  return rows;
}

function stepView(step) {
  if (!step) return note(say("no_step"));
  return [
    element("div.pills", element("code", step.tool), element("span.note", step.id), step.flags.map((flag) => pill(named(flag)))),
    step.rules && element("pre", readable(step.rules)),
  ];
}

function callView({ call, isCut }) {
  if (!call) return note(say(isCut ? "later_call" : "no_call"));
  const facts = [
    call.round !== null && say("round", call),
    call.duration_ms !== null && say("duration", { ms: Math.round(call.duration_ms) }),
    call.as_of && say("as_of", call),
  ];
  return [
    element(
      "div.pills",
      element("code", `${call.position}. ${call.tool}`),
      call.status !== "ok" && codePill(call.status),
      element("span.note", present(facts).join(" · ")),
    ),
    call.args === null ? note(say("no_args")) : element("pre", readable(call.args)),
    call.result !== null && element("pre.muted", `→ ${readable(call.result)}`),
  ];
}

function deviationView({ kind, detail, penalty }) {
  return item(pill(`${named(kind)} −${penalty}`, "bad"), detail);
}

function side(name, content) {
  const node = element("div", content);
  node.dataset.side = say(name);
  return node;
}

function stepsView(run) {
  if (run.call_count === null) return [note(say("calls_not_recorded"))];
  const rest = run.call_count > run.calls.length && note(say("calls_cut", { shown: run.calls.length, total: run.call_count }));
  if (run.path_number === null) {
    const calls = run.calls.map((call) => element("div.step", callView({ call })));
    return [calls.length ? calls : note(say("no_calls")), rest];
  }
  const rows = alignedRows(run).map((row) =>
    element(
      row.deviations.length ? "div.pair.step.deviates" : "div.pair.step",
      side("expected", stepView(row.step)),
      side("actual", callView(row)),
      row.deviations.map(deviationView),
    ),
  );
  if (!rows.length) return [note(say("no_calls_due"))];
  return [
    run.path_count > 1 && note(say("closest_path", { number: run.path_number, total: run.path_count })),
    element("div.pair.step-head", element("h4", say("expected")), element("h4", say("actual"))),
    rows,
    rest,
  ];
}
