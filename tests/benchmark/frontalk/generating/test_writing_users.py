import json

import pytest

from benchmark.faults import PlatformFault
from benchmark.frontalk.generating import prompts
from tests.support.scripted_dialogues import FEATURES, site_reply
from tests.support.scripted_model import ANSWER_USD, Answer, context_overflow, text_of


def messages(shop):
    return [json.loads(line) for line in shop.read("messages.jsonl").splitlines()]


def test_a_textual_run_has_frontalks_layout_and_says_what_it_cost(shop):
    shop.run(turns=10)
    lines = messages(shop)
    assert [message["role"] for _, message in lines] == ["system", *["user", "assistant"] * 10]
    assert lines[1] == ["shop0.html", {"role": "user", "content": "Add a button named Menu. It shows a notice."}]
    assert lines[3][1]["content"] == "Under “Tea shop” I would like a Basket button."
    assert [shop.read(f"t.{turn}/shop0.html/index.html").count("<button") for turn in range(10)] == [*range(1, 11)]
    assert shop.asked("coder")[-1] == [message for _, message in lines[:-1]]
    assert not any(
        "Silence" in text_of(*r["messages"]) or "Selling" in text_of(*r["messages"]) for r in shop.server.requests
    )
    assert ["already meets" in text_of(chat[0]) for chat in shop.asked("writer")[:2]] == [True, False]

    summary = json.loads(shop.read("run.json"))
    assert (summary["setting"], summary["model"], summary["max_tokens"]) == ("textual", "openai/gpt-4o", 10_000)
    assert (summary["usage"]["input_tokens"], summary["usage"]["cost_usd"]) == (1900, pytest.approx(19 * ANSWER_USD))
    usage = summary["dialogues"]["shop0.html"]["usage"]
    assert (usage["coder"]["calls"], usage["user"]["calls"]) == (10, 9)


def test_a_single_turn_run_asks_for_everything_at_once(shop):
    shop.run("single-turn", turns=10)
    assert len(shop.server.requests) == 1
    assert [folder.name for folder in shop.out.glob("t.*")] == ["t.9"]
    assert all(name in shop.read("t.9/shop0.html/index.html") for name in FEATURES)


def test_the_clarifying_user_answers_what_is_asked(shop):
    shop.run("clarification")
    exchange = ["One more button.", "What is the button's name?", "It is Basket."]
    assert [message["content"] for message in shop.asked("coder")[-1][-3:]] == exchange
    assert messages(shop)[3][1]["content"] == "Client: {}\n\nDeveloper: {}\n\nClient: {}".format(*exchange)
    assert len(messages(shop)) == 5
    assert "Basket" in shop.read("t.1/shop0.html/index.html")


def test_the_picking_user_can_say_only_what_was_offered(shop):
    shop.run("preference")
    assert shop.asked("coder")[-1][-1]["content"] == "I pick:\n- Call it Basket"
    assert not any("notice" in text_of(*chat) for chat in shop.asked("coder"))


def test_a_coder_that_only_asks_is_told_to_build_and_then_moves_on(shop):
    shop.everybody.coder = lambda chat: "And what else?"
    shop.run("clarification", turns=1)
    assert [prompts.BUILD_NOW in chat[-1]["content"] for chat in shop.asked("coder")] == [False, False, False, True]
    assert list((shop.out / "t.0/shop0.html").iterdir()) == []


def test_a_user_that_says_too_much_is_asked_again_and_never_reaches_the_coder(shop):
    shop.everybody.opener = lambda chat: f"<message>{'A button named Menu. ' * 4}</message>"
    with pytest.raises(PlatformFault, match=r"simulated user .* no usable message in 5 tries"):
        shop.run("preference")
    assert (len(shop.asked("opener")), shop.asked("coder")) == (5, [])


def test_the_oldest_replies_make_room_in_a_full_context(shop):
    coder = shop.everybody.coder
    shop.everybody.coder = lambda chat: context_overflow() if text_of(*chat).count("<h1>") > 1 else coder(chat)
    shop.run(turns=4)
    replies = [message["content"] for message in shop.asked("coder")[-1][2::2]]
    assert replies == [prompts.OMITTED_REPLY, prompts.OMITTED_REPLY, site_reply(FEATURES[:3])]
    assert [line[2:] for line in messages(shop)[2::2]] == [[], [], ["MAY TRUNCATED"], ["MAY TRUNCATED"]]
    assert prompts.OMITTED_REPLY not in shop.read("messages.jsonl")


def test_a_site_too_long_for_the_user_is_shortened(shop):
    coder, writer = shop.everybody.coder, shop.everybody.writer
    shop.everybody.coder = lambda chat: coder(chat) + f"## big.css\n```css\n{'a{}' * 9000}\n```"
    shop.everybody.writer = lambda chat: context_overflow() if len(text_of(*chat)) > 10_000 else writer(chat)
    shop.run()
    assert "Basket" in shop.read("t.1/shop0.html/index.html")


def test_a_coder_that_thinks_its_tokens_away_gets_no_second_try(shop, capsys):
    shop.everybody.coder = lambda chat: Answer("", finish_reason="length")
    shop.run()
    assert len(shop.asked("coder")) == 2
    assert "Replies cut off at --max-tokens 10000: 2." in capsys.readouterr().err


def test_a_reply_writes_nothing_outside_its_site(shop, tmp_path):
    names = ["../x", "../x.html", "../../run.json", "../../../x.js", str(tmp_path / "x.html"), "a/../../x.css"]
    shop.everybody.coder = lambda chat: site_reply(["Menu"]) + "".join(f"## {n}\n```\nescaped\n```\n" for n in names)
    shop.run(turns=1)
    holders = {file.name for file in tmp_path.rglob("*") if file.is_file() and b"escaped" in file.read_bytes()}
    assert holders == {"messages.jsonl", "0.json"}
    warnings = json.loads(shop.read("run.json"))["dialogues"]["shop0.html"]["warnings"]
    assert warnings == [f"Turn 0: Dropped {name[:80]!r}: the path leads out of the site." for name in names]


def test_placeholders_lead_to_real_files_from_any_depth(shop):
    files = {"index.html": "<img src='img/placeholder.png'>", "css/a.css": "a{b:url(placeholder.png)}"}
    files["js/a.js"] = "play('placeholder.mp3')"
    shop.everybody.coder = lambda chat: "".join(f"## {name}\n```\n{code}\n```\n" for name, code in files.items())
    shop.run(turns=1)
    assert [shop.read(f"t.0/shop0.html/{name}").strip() for name in files] == [
        "<img src='../../placeholder/placeholder.png'>",
        "a{b:url(../../../placeholder/placeholder.png)}",
        "play('../../placeholder/placeholder.mp3')",
    ]
    assert (shop.out / "t.0/shop0.html/../../placeholder/placeholder.png").read_bytes().startswith(b"\x89PNG")
