"""Real exports. What each holds was established by reading the file."""

import gzip
import json

import pytest

from tests.readers.transcripts import calls_of, scores

SQL, SCHEMA, MULTIPLY, DIVIDE = (
    "execute_sql_query",
    "get_database_schema",
    "multiply_numbers",
    "divide_numbers",
)
ANY_AGENT = [["get_current_time"], ["write_file"]]
JOKES = [f"get_{kind}_suggestion" for kind in ("pun", "dad_joke", "one_liner")]
# The file; its rounds of calls; how its question and its answer start; the tokens read by its model calls.
TRACES = [
    ("otlp/any_agent_openai.otlp.json", ANY_AGENT, "Find what year", '{"steps"', 269 + 359 + 392),
    (
        "otlp/agent-prism_quo_tav_agent.json.gz",
        [["tavily_search"], ["tavily_extract"]],
        "What are the latest AI",
        "In 2024, several",
        None,
    ),
    (
        "otlp/agent-prism_rag_earnings_agent.json",
        [],
        "what was meta's revenue",
        "Meta Platforms Inc.'s revenue",
        629,
    ),
    (
        "otlp/agent-prism_smol_deep_research_agent.json",
        [["web_search"], ["final_answer"]],
        "You are a world expert",
        "Thought: We have",
        941 + 2711 + 1453 + 2912 + 3841 + 6094,
    ),
    (
        "otel-genai-spans/any-agent_OPENAI_trace.json",
        ANY_AGENT,
        "Find what year",
        '{"steps"',
        269 + 359 + 392,
    ),
    ("otel-genai-spans/any-agent_LANGCHAIN_trace.json", ANY_AGENT, "Find what year", '{\n  "steps"', 1262),
    (
        "otel-genai-spans/openai_agents_genai_live_spans.json",
        [
            ["ask_research_specialist"],
            ["lookup_stock_price"],
            ["ask_math_specialist"],
            [MULTIPLY],
            [MULTIPLY],
        ],
        "Look up the stock",
        "The current stock price of Amazon (AMZN) is $240.98. Therefore",
        225 + 141 + 174 + 275 + 187 + 217 + 246 + 405,
    ),
    (
        "otel-genai-spans/pydantic_ai_live_spans.json",
        [["get_weather"]],
        "What's the weather",
        "The current weather in Seattle",
        588 + 663,
    ),
    (
        "openinference/openai_agents_openinference_live_spans.json",
        [["ask_math_specialist"], [MULTIPLY, DIVIDE], [DIVIDE]],
        "What is 42",
        "The result of",
        212 + 190 + 242 + 272 + 312,
    ),
    (
        "openinference/smolagents_live_spans.json",
        [["web_search"], ["final_answer"]],
        "What is the population",
        "The population of Tokyo",
        2366 + 3890,
    ),
    ("langfuse/agent-prism_langfuse-1.json", [], "what's your name", "I’m the Langfuse", 1115),
    (
        "langfuse/agent-prism_langfuse-3.json.gz",
        [["searchLangfuseDocs"]],
        "what is a dataset",
        "# What is a dataset",
        1115 + 17324,
    ),
    ("langfuse/google-adk-2025-08-28.trace.json", [["say_hello"]], "hi", "Hello Langfuse", 28 + 39),
    (
        "langfuse/langgraph-python-2025-08-22.trace.json",
        [["Web-Search"]],
        "Search the web",
        "The search for",
        60 + 108,
    ),
    (
        "langfuse/microsoft-agent-2025-12-17.trace.json",
        [["get_weather"]],
        "What's the weather",
        "Current conditions",
        77 + 216,
    ),
    (
        "langfuse/openai-agents-2025-09-30.trace.json",
        [["get_weather"]],
        "What's the weather",
        "The weather in Tokyo is currently",
        55 + 85,
    ),
    (
        "langfuse/pydantic-ai-tools-2025-12-04.trace.json",
        [JOKES],
        "programming",
        "Why do programmers",
        265 + 417 + 502 + 131,
    ),
    (
        "langsmith/trace_top_customers.jsonl",
        [[SCHEMA, SQL], [SQL]],
        "Who are the top 5",
        "The top 5 customers",
        3145,
    ),
    (
        "langsmith/trace_genres_revenue.jsonl",
        [[SQL], [SCHEMA], [SQL]],
        "Which 3 genres",
        "The three genres",
        3327,
    ),
    (
        "langsmith/trace_popular_artists.jsonl",
        [[SQL], [SCHEMA], [SQL]],
        "What are the most popular",
        "The query has",
        5234,
    ),
]


def rounds(run):
    numbers = dict.fromkeys(call["round"] for call in run["calls"])
    return [[call["tool"] for call in run["calls"] if call["round"] == number] for number in numbers]


@pytest.mark.parametrize(
    ("file", "calls", "query", "answer", "tokens"), TRACES, ids=[row[0] for row in TRACES]
)
def test_a_trace_is_one_run(load, public_data, file, calls, query, answer, tokens):
    run = load(public_data / file).only
    assert (rounds(run), run["input_tokens"]) == (calls, tokens)
    assert (run["query"][: len(query)], run["answer"][: len(answer)]) == (query, answer)


@pytest.mark.parametrize(
    ("file", "args", "result"),
    [
        (
            "langfuse/vercel-aisdk-2025-11-17.trace.json",
            {"location": "San Francisco"},
            '{"location":"San Francisco"',
        ),
        ("langfuse/google-adk-2025-08-28.trace.json", {}, '{"greeting"'),
        ("langfuse/langgraph-python-2025-08-22.trace.json", {"query": "example"}, '[{"url"'),
        (
            "langfuse/microsoft-agent-2025-12-17.trace.json",
            {"location": "Tokyo, Japan"},
            "The weather in Tokyo",
        ),
        ("openinference/smolagents_live_spans.json", {"query": "population of Tokyo"}, "## Search Results"),
        ("langsmith/trace_top_customers.jsonl", {}, "=== CHINOOK"),
    ],
)
def test_arguments_and_results_lose_their_frameworks_wrapping(load, public_data, file, args, result):
    _, _, found_args, found_result = calls_of(load(public_data / file).only)[0]
    assert (found_args, found_result[: len(result)]) == (args, result)


def test_a_trace_that_ends_with_a_call_has_no_answer_and_keeps_its_scores(load, public_data):
    run = load(public_data / "langfuse/vercel-aisdk-2025-11-17.trace.json").only
    assert (rounds(run), run["answer"], scores(run)["hallucination"]) == ([["getWeather"]], None, 0)


def test_retrieved_passages_are_read(load, public_data):
    passage = load(public_data / "otlp/agent-prism_rag_earnings_agent.json").only["retrieved"][0]
    assert passage["text"].startswith("Meta Platforms Inc. Q4 2023 Earnings Report")


def test_a_langsmith_dataset_expects_the_calls_of_its_traces(load, public_data):
    samples = load(public_data / "langsmith/expected_dataset.json", "sample")
    expected = {row["query"]: [step["tool"] for step in json.loads(row["paths"])[0]] for row in samples.rows}
    runs = [load(path).only for path in (public_data / "langsmith").glob("trace_*")]
    assert {run["query"]: [call["tool"] for call in run["calls"]] for run in runs} == expected


@pytest.mark.parametrize("provider", ["anthropic", "openai-chat", "openai-responses"])
@pytest.mark.parametrize(("case", "call_count"), [("toolCallRequest", 1), ("parallelToolCallsRequest", 2)])
def test_a_request_has_the_calls_and_its_response_the_answer(load, public_data, provider, case, call_count):
    paths = [
        public_data / "provider-messages" / provider / f"{case}.followup-{part}.json"
        for part in ("request", "response")
    ]
    request, response = (load(path).only for path in paths)
    both = load("\n".join(path.read_text(encoding="utf-8") for path in paths), name="both.json").only
    assert rounds(request) == [["get_weather"] * call_count]
    assert "San Francisco" in calls_of(request)[0][2]["location"]
    assert all(call["result"] for call in request["calls"])
    if call_count == 1:
        # Here each model asked for the weather again, and gave no answer.
        assert (rounds(response), response["answer"]) == ([["get_weather"]], None)
        assert rounds(both) == [["get_weather"], ["get_weather"]]
    else:
        assert (response["calls"], bool(response["answer"])) == (None, True)
        assert (both["calls"], both["answer"]) == (request["calls"], response["answer"])


def test_tau_bench_has_its_published_calls_and_errors(load, public_data):
    calls = load(public_data / "tau-bench/gpt-4o-airline.json.gz").frame["calls"]
    results = calls.explode().struct.field("result")
    assert (len(calls), len(results), results.str.starts_with("Error").sum(), results.null_count()) == (
        200,
        1164,
        73,
        0,
    )


def test_tau2_runs_have_the_agents_calls_and_not_the_users(load, public_data):
    for path in sorted((public_data / "tau2-bench").glob("*.json.gz")):
        expected = [
            [
                call["name"]
                for m in run["messages"]
                if m["role"] == "assistant"
                for call in m.get("tool_calls") or []
            ]
            for run in json.loads(gzip.decompress(path.read_bytes()))["simulations"]
        ]
        assert [[call["tool"] for call in calls] for calls in load(path)["calls"]] == expected


def test_ragas_scores(load, public_data):
    runs = load(public_data / "eval-results/ragas/pulsevent_ragas_results.csv").rows
    assert [scores(run)["context_recall"] for run in runs] == [None, None, None, 0, 0, 0]
    assert {scores(run)["faithfulness"] for run in runs} == {None}
    assert (runs[0]["retrieved"][0]["text"][:26], runs[2]["retrieved"]) == ("Titre: Ateliers culinaires", [])


def test_deepeval_scores(load, public_data):
    folder = public_data / "eval-results/deepeval"
    assert scores(load(folder / "deal-pipeline_latest_test_run.json").only) == {"answer_correctness_geval": 1}
    run = load(folder / "test_run_sample.json").only
    assert (scores(run), rounds(run)) == ({"answer_relevancy": 0.92, "faithfulness": 0.45}, [["web_search"]])


def test_promptfoo_with_no_assertions_measured_nothing(load, public_data):
    loaded = load(public_data / "eval-results/promptfoo/simple-cli_output.json")
    assert (loaded["answer"][0], loaded["judgments"]) == ("J'ai faim.", [[]] * 8)


def test_inspect_logs(load, public_data):
    folder = public_data / "eval-results/inspect"
    run = load(folder / "browser.json.gz").only
    assert rounds(run) == [["web_browser_go"], *[["web_browser_click"]] * 3]
    assert (scores(run), run["input_tokens"], run["answer"][:25]) == (
        {"includes": 1},
        15235,
        "The AI Security Institute",
    )
    runs = load(folder / "popularity.json").rows
    assert [(run["answer"], scores(run)["match"]) for run in runs] == [("Yes", 1), ("No", 1), ("No", 0)]
    unscored = load(folder / "popularity.eval", is_for_a_set=True)
    assert (sorted(map(int, unscored["sample_id"])), unscored["judgments"]) == (list(range(1, 11)), [[]] * 10)


def test_adk_eval_sets(load, public_data):
    rag = load(public_data / "adk-evalsets/rag_conversation.test.json", "sample")
    service = load(public_data / "adk-evalsets/customer-service_full_conversation.test.json", "sample")
    assert (len(rag.rows), len(service.rows), rag["paths"][0]) == (22, 10, "[[]]")
    assert json.loads(service["paths"][1]) == [
        [{"tool": "access_cart_information", "args": {"customer_id": "123"}}]
    ]
