import json

import pytest


@pytest.fixture
def worked():
    """Checks a result's working and writes it in every format and both languages. Returns the English."""

    def check(result, least=1, page=False):
        english, chinese = result.explain("en"), result.explain("zh")
        assert english.check() >= least
        assert str(chinese) != str(english)
        for working in english, chinese:
            assert working.markdown() and working.latex() and "<merror" not in working.html()
        assert not page or "<svg" in result.report("zh").html()
        json.dumps(result.to_dict(), allow_nan=False)
        return str(english)

    return check
