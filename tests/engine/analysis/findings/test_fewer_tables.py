from collections import Counter
from random import Random

import pytest

from ecstep.analysis.findings.fewer_tables import EmptyTypes

IDS = [(0, 0), (1, 0), (2, 0), (3, 0), (4, 7), (4, 8), (5, 7)]


@pytest.mark.parametrize("seed", range(5))
def test_sums_count_as_the_types_themselves_would(seed):
    random = Random(seed)
    types = sorted({tuple(sorted(random.sample(IDS, random.randint(1, 5)))) for _ in range(60)})
    random.shuffle(types)
    empty, used = set(types[4:]), set(types[:4])
    left = EmptyTypes(types[4:], types[:4])
    for kind in random.sample(range(6), 4):
        assert left.ids_by_kind() == Counter(id_[0] for type_ in empty for id_ in type_)
        empty, used = (
            {tuple(id_ for id_ in one if id_[0] != kind) for one in some} for some in (empty, used)
        )
        empty -= {*used, ()}
        assert left.count_without(kind) == len(empty)
        left.take_out(kind)
        assert len(left) == len(empty)
