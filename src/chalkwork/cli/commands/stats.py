"""`chalkwork stats`: the group to which each statistic adds its own command."""

from typing import Annotated

from chalkwork.cli.options import group, option

Confidence = Annotated[float, option("The intervals' confidence (0.95). Tests are at 1 − P.", "P")]
Alternative = Annotated[str, option("two-sided (the default), less or greater.", "SIDE")]
Order = Annotated[
    str | None, option("Labels from least to greatest, so that they can be ranked.", "LOW,HIGH")
]

stats = group("Describe a table, test, correlate, compare groups, and regress.")
GROUPS = {"stats": stats}
