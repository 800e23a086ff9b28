import pytest

from inspection.ahead import worked_ahead


@pytest.mark.parametrize(
    ("sizes", "in_hand"), [([1] * 6, [3, 3, 3, 3, 2, 1]), ([4, 4, 4, 99, 1, 1], [2, 2, 1, 1, 2, 1])]
)
def test_results_keep_their_order_and_the_work_in_hand_is_bounded_by_count_and_size(sizes, in_hand):
    taken = []

    def items():
        for number in range(len(sizes)):
            yield number
            taken.append(number)

    results = worked_ahead(str, items(), threads=2, most_items=3, size=sizes.__getitem__, most_size=10)
    assert [(result, len(taken) - int(result)) for result in results] == list(zip("012345", in_hand, strict=True))
