from django import forms

from benchmark.faults import BadInput
from benchmark.models import Entrant
from benchmark.plugin import EntrantName


def _detail(name: str, help_text: str, *, required: bool = False) -> forms.CharField:
    longest = getattr(Entrant._meta.get_field(name), "max_length", None)
    return forms.CharField(max_length=longest, required=required, help_text=help_text)


class EntrantForm(forms.Form):
    model = _detail("model", "As it should read on the leaderboard.", required=True)
    harness = _detail("harness", "The agent or CLI that ran the model.")
    harness_version = _detail("harness_version", "")
    effort = _detail("effort", "The reasoning setting, if there is one.")

    def entrant(self) -> EntrantName:
        return EntrantName(**{name: " ".join(value.split()) for name, value in self.cleaned_data.items()})


class JudgeForm(forms.Form):
    """`benchmark.budgets` checks the values, for the API too."""

    mode = forms.CharField(required=False)
    cap_usd = forms.FloatField(required=False)

    def asked(self) -> tuple[str, float | None]:
        if not self.is_valid():
            raise BadInput("The budget should be a number of US dollars.")
        return self.cleaned_data["mode"], self.cleaned_data["cap_usd"]


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Where it will be used, such as “CI”.")
