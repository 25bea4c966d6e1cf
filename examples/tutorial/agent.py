"""Three versions of a toy agent for the tutorial. It needs no model: it looks its answers up."""

import re

ANSWERS = {
    "hotel": "CNY 500 a night.",
    "住宿": "每晚500元。",
    "meal": "CNY 120 a day.",
    "报销": "费用发生后30天内。",
    "quotes": "Above CNY 20,000.",
    "报价": "14天。",
    "freight": "2 days.",
    "taxi": "Yes, with a receipt.",
    "prepay": "Yes, up to 50%.",
}
REFUSAL = "Sorry, I can't answer that."
ORDERS = {"1001": ("SF88", "It is in transit."), "1002": ("90412", "已签收。")}


def v1(request):
    """Puts a hyphen into parcel numbers, which the carrier happens to forgive."""
    return reply(request["query"], ANSWERS, spell=lambda parcel: parcel.replace("SF", "SF-"))


def v2(request):
    """Passes parcel numbers on as they are."""
    return reply(request["query"], ANSWERS)


def v3(request):
    """Also knows the limit on prepayment."""
    return reply(request["query"], ANSWERS | {"prepay": "No, 30% at most."})


def reply(query, answers, spell=str):
    if order := re.search("|".join(ORDERS), query):
        parcel, whereabouts = ORDERS[order[0]]
        calls = [
            {"tool": "get_order", "args": {"no": order[0]}, "result": {"parcel": parcel}},
            {"tool": "track", "args": {"parcel": spell(parcel)}, "result": whereabouts},
        ]
        return {"answer": whereabouts, "calls": calls}
    return {"answer": next((text for word, text in answers.items() if word in query), REFUSAL), "calls": []}
