import inspect

import pytest
from shop import refunds


class AdapterCases:
    """What every adapter must do. `turn` starts or resumes an agent, and gives what its tool said, if it ran."""

    def test_a_process_is_killed_while_a_step_waits_and_a_new_one_performs_it_once(self, shop, tmp_path):
        assert (shop.in_process(inspect.getfile(type(self)), tmp_path), refunds(tmp_path)) == ("paused", [])
        shop.answer("approve")
        assert shop.in_process(inspect.getfile(type(self)), tmp_path) == "finished"
        assert (refunds(tmp_path), shop.statuses()) == (["200"], ["verified"])

    @pytest.mark.parametrize(
        ("decision", "fields", "told", "paid"),
        [
            ("approve", {}, "sent", ["200"]),
            ("edit", {"args": {"amount": 150}}, "An approver changed", ["150"]),
            ("reject", {"comment": "Too much."}, "Too much.", []),
        ],
    )
    def test_the_guards_answer_is_followed_however_often_the_state_is_resumed(
        self, shop, tmp_path, decision, fields, told, paid
    ):
        assert [self.turn(shop.run, tmp_path), self.turn(shop.run, tmp_path)] == [None, None]
        shop.answer(decision, **fields)
        for _ in range(2):
            assert told in self.turn(shop.run, tmp_path)
        assert refunds(tmp_path) == paid

    @pytest.mark.parametrize(
        ("args", "told", "statuses"),
        [
            ({"amount": "5"}, "sent", ["verified"]),
            ({}, "ceiling", ["denied"]),
            ({"amount": "lots"}, "valid integer", []),
            ({"amount": 13}, "Till closed", ["failed"]),
        ],
    )
    def test_input_is_parsed_before_it_is_judged(self, shop, tmp_path, args, told, statuses):
        assert told in self.turn(shop.run, tmp_path, args)
        assert shop.statuses() == statuses
