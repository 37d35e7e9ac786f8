"""One call of each operator, for where compiling more kernels would take too long."""

import pytest

from .calls import batch_of, check
from .cases import FIRST_CASES


@pytest.mark.parametrize("case", FIRST_CASES, ids=lambda case: case.name)
def test_usual_format(device, case):
    for size in [(1, 1), (37, 22), (300, 41)]:
        source = case.source(size)
        check(case.op, batch_of(source), case.params(source), device)
