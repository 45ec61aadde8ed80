import pytest

from services.core.errors import InputError
from services.core.thresholds import COURSE_LIMITS, check_threshold


@pytest.mark.parametrize("threshold", [0, 1, -0.5, 50, float("nan")])
def test_a_threshold_lies_strictly_between_0_and_1(threshold):
    with pytest.raises(InputError, match=f"between 0 and 1, not {threshold}"):
        check_threshold(threshold)


@pytest.mark.parametrize(("allowed", "refused"), [(0.05, 0.04), (0.95, 0.96)])
def test_a_course_may_use_its_limits_and_nothing_beyond(allowed, refused):
    check_threshold(allowed, COURSE_LIMITS)
    check_threshold(refused)
    with pytest.raises(InputError, match=rf"between 0\.05 and 0\.95, not {refused}"):
        check_threshold(refused, COURSE_LIMITS)
