// One run, in full.

const said = (text) => element("p.said", text);
const percent = (share) => `${Math.round(share * 1000) / 10}%`;

function part(title, ...content) {
  const children = present(content);
  return children.length > 0 && element("section", element("h3", say(title)), children);
}

function questionView(run) {
  const { status, failure, scenario, question_type, answerability, flow } = run.facets;
  const types = [...question_type, ...answerability, ...flow].filter((code) => code !== "unspecified");
  const facts = Object.entries(run.facts).map(([name, value]) => element("div", element("dt", data.words.columns[name]), element("dd", value)));
  return element(
    "section",
    element(
      "div.pills",
      data.is_production && status[0] === "unmeasured" ? null : codePill(status[0]),
      [...run.facets.flag, ...run.facets.sentiment.filter((code) => code !== "no_feedback")].map(codePill),
      (run.failure_types?.length ? run.failure_types : failure).map((code) => pill(named(code), "bad")),
      element("span.note", [...scenario.filter((name) => name !== "unspecified"), ...types.map(named)].join(" · ")),
    ),
    element("h2.said", run.query ?? say("no_query")),
    run.history && element("details", element("summary.note", say("history")), element("pre", readable(run.history))),
    element("dl.facts", facts),
    !data.is_production && element("p.note", link(`#runs?${new URLSearchParams({ sample: run.sample_id })}`, say("same_sample"))),
  );
}

function answerView(run) {
  const references = present([
    run.golden_answer && item(codePill("golden"), said(run.golden_answer)),
    (run.acceptable_answers ?? []).map((text) => item(codePill("acceptable"), said(text))),
    (run.wrong_answers ?? []).map((text) => item(codePill("wrong"), said(text))),
    run.key_points?.length && item(pill(say("key_points")), run.key_points.map((point) => said(point.text))),
  ]);
  const answer = element(
    "div.box",
    element("h4", say("agent_answer")),
    run.answer ? said(run.answer) : note(say("no_answer")),
    run.error && item(pill(named("agent_error"), "bad"), element("pre", run.error)),
    run.grade
      ? item(codePill(run.grade), note(present([say("graded_by", { source: named(run.grade_source) }), run.grade_judge, run.grade_reason && named(run.grade_reason)]).join(" · ")))
      : note(say("not_graded")),
    run.feedback && item(pill(say("feedback")), said(run.feedback)),
  );
  if (!references.length) return answer;
  return element("div.pair", element("div.box", element("h4", say("references")), references), answer);
}

function passagesView(run) {
  if (!run.retrieved) return null;
  const sources = run.source_docs ?? [];
  const passages = run.retrieved.map(({ doc_id, text }) =>
    element(
      "div.box",
      element(
        "div.pills",
        element("code", doc_id),
        sources.includes(doc_id) && pill(say("source_doc"), "good"),
        run.citations?.includes(doc_id) && pill(say("cited")),
      ),
      text && said(text),
    ),
  );
  return [
    (run.missed_docs ?? []).map((id) => item(pill(say("not_retrieved"), "bad"), element("code", id))),
    passages.length ? passages : note(say("nothing_retrieved")),
    run.passage_count > passages.length && note(say("passages_cut", { shown: passages.length, total: run.passage_count })),
  ];
}

function judgmentView(judgment) {
  const { metric, label, value, judge, reason, error, findings } = judgment;
  const score = value !== null && (["faithfulness", "completeness"].includes(metric) ? percent(value) : String(value));
  return element(
    "div.box",
    element(
      "div.pills",
      element("b", named(metric)),
      label ? codePill(label) : score && pill(score),
      element("span.note", present([judge, judgment.judged_at]).join(" · ")),
      judgment.is_lapsed && pill(say("lapsed"), "warn"),
    ),
    reason && said(reason),
    error && item(pill(say("judge_failed"), "warn"), error),
    findings.map((finding) => item(codePill(finding.verdict), said(finding.text), note(finding.reason))),
  );
}

function runView(run) {
  const isByPerson = (judgment) => judgment.source === "person";
  return present([
    questionView(run),
    part(run.path_number === null ? "calls" : "steps", stepsView(run)),
    part("answer", answerView(run)),
    part("labels", run.judgments.filter(isByPerson).map(judgmentView)),
    part("judgments", run.judgments.filter((judgment) => !isByPerson(judgment)).map(judgmentView)),
    part("retrieved", passagesView(run)),
  ]);
}

function absentRunView(sql) {
  return [element("section.sql", said(say("run_absent")), element("pre", sql))];
}
