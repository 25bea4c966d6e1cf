"""The made-up parts, suppliers and orders that a task is about."""

import re

PARTS = [
    ("BRG-6204", {"zh": "深沟球轴承", "en": "ball bearing"}, 18),
    ("MTR-750", {"zh": "伺服电机", "en": "servo motor"}, 1260),
    ("VLV-32", {"zh": "电磁阀", "en": "solenoid valve"}, 145),
    ("CBL-4X2", {"zh": "屏蔽电缆", "en": "shielded cable"}, 36),
    ("SNS-18", {"zh": "接近传感器", "en": "proximity sensor"}, 88),
]
SUPPLIERS = [
    ("S-101", {"zh": "青禾精密", "en": "Qinghe Precision"}, "A", 97),
    ("S-114", {"zh": "云岭机电", "en": "Yunling Drives"}, "B", 91),
    ("S-127", {"zh": "雀原金属", "en": "Larkfield Metals"}, "B", 88),
    ("S-139", {"zh": "北汀工业", "en": "Beiting Industrial"}, "C", 79),
]
CITIES = [{"zh": "苏州", "en": "Suzhou"}, {"zh": "武汉", "en": "Wuhan"}, {"zh": "郑州", "en": "Zhengzhou"}]


def draw_facts(rng, lang):
    part, part_names, list_price = rng.choice(PARTS)
    (supplier, names, rating, on_time), (rival, *_) = rng.sample(SUPPLIERS, 2)
    price = round(list_price * rng.uniform(0.95, 1.05), 1)
    return {
        "part": part,
        "part_name": part_names[lang],
        "supplier": supplier,
        "supplier_name": names[lang],
        "supplier_word": names["zh"][:2] if lang == "zh" else names["en"].split()[0],
        "rating": rating,
        "on_time": on_time,
        "rival": rival,
        "price": price,
        "old_price": round(price * 0.92, 1),
        "rival_price": round(price * 1.07, 1),
        "order": f"PO-{rng.randint(26100, 26999)}",
        "status": "open",
        "qty": rng.choice([120, 200, 250, 500]),
        "count": rng.randint(3, 9),
        "tracking_no": f"YT{rng.randint(4_000_000, 4_999_999)}",
        "city": rng.choice(CITIES)[lang],
        "eta": f"2027-01-{rng.randint(4, 15):02}",
        "employee": f"E{rng.randint(1000, 4999)}",
        "claim": f"EC-{rng.randint(7000, 7999)}",
        "amount": rng.randint(30, 480) * 10,
    }


def fill(template, facts):
    """Put the facts into a nested template. A lone placeholder keeps its fact's type."""
    if isinstance(template, dict):
        return {key: fill(value, facts) for key, value in template.items()}
    if isinstance(template, list):
        return [fill(value, facts) for value in template]
    if not isinstance(template, str):
        return template
    return facts[template[1:-1]] if re.fullmatch(r"\{\w+\}", template) else template.format(**facts)
