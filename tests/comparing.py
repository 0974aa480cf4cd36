import pytest


def same_scores(*scores, tolerance=0.005):
    """Equal in every count. Probabilities may round differently under another attention kernel."""
    errors = [one.get("confidence", {}).get("calibration_error", 0) for one in scores]
    first, *others = ({key: value for key, value in one.items() if key != "confidence"} for one in scores)
    assert others == [first] * len(others)
    assert errors == pytest.approx(errors[:1] * len(errors), abs=tolerance)
