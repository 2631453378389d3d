"""Two textbook networks, so that the commands and the manual need no file."""

from typing import Any

_YES_NO = ["yes", "no"]


def _chances(*yes: float) -> list[list[float]]:
    return [[p, round(1 - p, 12)] for p in yes]


EXAMPLES: dict[str, dict[str, Any]] = {
    # Both are from Russell and Norvig, Artificial Intelligence: A Modern Approach; the second is Pearl's.
    "sprinkler": {
        "arcs": "cloudy -> sprinkler -> wet, cloudy -> rain -> wet",
        "states": dict.fromkeys(("cloudy", "sprinkler", "rain", "wet"), _YES_NO),
        "tables": {
            "cloudy": _chances(0.5),
            "sprinkler": _chances(0.1, 0.5),
            "rain": _chances(0.8, 0.2),
            "wet": _chances(0.99, 0.9, 0.9, 0),
        },
    },
    "burglary": {
        "arcs": "burglary -> alarm, earthquake -> alarm, alarm -> john, alarm -> mary",
        "states": dict.fromkeys(("burglary", "earthquake", "alarm", "john", "mary"), _YES_NO),
        "tables": {
            "burglary": _chances(0.001),
            "earthquake": _chances(0.002),
            "alarm": _chances(0.95, 0.94, 0.29, 0.001),
            "john": _chances(0.9, 0.05),
            "mary": _chances(0.7, 0.01),
        },
    },
}
