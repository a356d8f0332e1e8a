from types import SimpleNamespace

import pytest

from tests.support import scripted_dialogues
from tests.support.scripted_model import scripted_model


@pytest.fixture
def shop(tmp_path):
    """`shop.run(setting, *arguments)` plays the tea shop's dialogues into `shop.out`."""
    everybody, out = scripted_dialogues.Everybody(), tmp_path / "out"
    with scripted_model(everybody) as server:

        def arguments(setting="textual", *more, dialogues=1, turns=2):
            data = scripted_dialogues.write_dataset(tmp_path, dialogues, turns)
            return scripted_dialogues.arguments(server, data, out, setting, *more)

        yield SimpleNamespace(
            server=server,
            everybody=everybody,
            out=out,
            arguments=arguments,
            run=lambda *words, **size: scripted_dialogues.run(*arguments(*words, **size)),
            asked=lambda role: scripted_dialogues.requests_to(server, role),
            read=lambda path: (out / path).read_text(),
        )
