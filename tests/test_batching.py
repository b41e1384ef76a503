import asyncio

import numpy as np

from services.batching import Batcher


def ask_together(answerer, *requests):
    async def main():
        batcher = Batcher()
        asked = [batcher.answer(answerer, np.array(numbers, float).reshape(-1, 1)) for numbers in requests]
        return await asyncio.gather(*asked, return_exceptions=True)

    return asyncio.run(main())


def test_requests_that_arrive_together_share_a_call_and_each_gets_its_own_answers():
    calls = []

    def double(values):
        calls.append(len(values))
        return (2 * values[:, 0]).tolist()

    assert ask_together(double, [1], [], [2, 3], [4]) == [[2], [], [4, 6], [8]]
    assert calls == [4]


def test_a_subject_that_breaks_the_call_fails_only_its_own_request():
    before, broken, after = ask_together(lambda values: [1 / x for x in values[:, 0].tolist()], [1], [2, 0], [4])

    assert (before, type(broken), after) == ([1], ZeroDivisionError, [0.25])
