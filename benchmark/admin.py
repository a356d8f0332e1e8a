"""The admin looks and acts through `benchmark.submissions`, so that boards and replays follow every change."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.forms import ModelForm, ValidationError
from django.http import HttpRequest
from django.utils.html import format_html

from benchmark import submissions
from benchmark.models import ApiToken, Budget, Entrant, Flag, PublishedResult, Run, Submission, Suite, Worker
from benchmark.signals import results_changed
from benchmark.views.accounts import account_of
from replays.models import Trajectory


class NotAddedHere(admin.ModelAdmin[Any]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


class OnlyShown(NotAddedHere):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class DeletedWhole(admin.ModelAdmin[Any]):
    """Runs cannot be deleted one by one, but they do go with their submission or their account."""

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        objects, counts, _, protected = super().get_deleted_objects(objs, request)
        return objects, counts, set(), protected


def _link(submission: Submission) -> str:
    return format_html('<a href="{}">{}</a>', submission.get_absolute_url(), submission)


admin.site.unregister(User)


@admin.register(User)
class AccountAdmin(DeletedWhole, UserAdmin[User]):
    list_display = ["username", "approved", "held_runs", "is_staff", "is_active", "date_joined"]
    list_filter = [("approval", admin.EmptyFieldListFilter), "is_staff", "is_active"]
    list_select_related = ["approval"]
    actions = ["approve", "withdraw_approval"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        held = Count("submission__runs", filter=Q(submission__runs__status=Run.Status.HELD))
        users: QuerySet[User] = super().get_queryset(request).annotate(held=held)
        return users

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        # Rows show their owner's name.
        for entrant in Entrant.objects.filter(owner=obj):
            results_changed.send(Entrant, entrant_id=entrant.pk)

    @admin.display(boolean=True)
    def approved(self, user: User) -> bool:
        return user.is_staff or hasattr(user, "approval")

    @admin.display(ordering="held")
    def held_runs(self, user: Any) -> int:
        return int(user.held)

    @admin.action(description="Approve, and queue their runs", permissions=["change"])
    def approve(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            submissions.approve(user)

    @admin.action(description="Withdraw approval, and hold their runs", permissions=["change"])
    def withdraw_approval(self, request: HttpRequest, users: QuerySet[User]) -> None:
        for user in users:
            submissions.withdraw_approval(user)


@admin.register(Suite)
class SuiteAdmin(NotAddedHere):
    list_display = ["name", "slug", "benchmark", "is_demo", "hide_items", "created_at"]
    readonly_fields = ["slug", "benchmark", "checksum", "is_demo"]

    def save_model(self, request: HttpRequest, obj: Suite, form: Any, change: bool) -> None:
        obj.save()
        # A judge's episodes quote the tests. Their replays are made again, for whoever may see them now.
        if "hide_items" in form.changed_data:
            Trajectory.objects.filter(episode__run__submission__suite=obj).delete()


class RenamingForm(ModelForm[Entrant]):
    def clean(self) -> dict[str, Any]:
        # Django skips a constraint that has a read-only field in it.
        if Entrant.objects.filter(owner=self.instance.owner, **self.cleaned_data).exclude(pk=self.instance.pk):
            raise ValidationError("Its owner has another entrant with these details.")
        return self.cleaned_data


@admin.register(Entrant)
class EntrantAdmin(NotAddedHere):
    form = RenamingForm
    list_display = ["model", "harness", "harness_version", "effort", "owner"]
    search_fields = ["model", "harness", "owner__username"]
    readonly_fields = ["owner"]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Entrant, form: Any, change: bool) -> None:
        obj.save()
        results_changed.send(Entrant, entrant_id=obj.pk)


@admin.register(PublishedResult)
class PublishedResultAdmin(NotAddedHere):
    list_display = ["entrant", "benchmark", "condition", "metrics", "as_of"]
    list_filter = ["benchmark", "condition"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def delete_model(self, request: HttpRequest, obj: PublishedResult) -> None:
        obj.delete()
        results_changed.send(PublishedResult, entrant_id=obj.entrant_id)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[PublishedResult]) -> None:
        for result in queryset:
            self.delete_model(request, result)


@admin.register(Submission)
class SubmissionAdmin(DeletedWhole, NotAddedHere):
    list_display = ["id", "page", "owner", "entrant", "suite", "origin", "is_public", "created_at"]
    list_filter = ["suite", "origin", "is_public"]
    search_fields = ["name", "owner__username", "entrant__model"]
    fields = readonly_fields = ("page", "owner", "entrant", "suite", "origin", "is_public", "created_at")
    actions = ["withdraw", "cancel", "retry"]

    def page(self, submission: Submission) -> str:
        return _link(submission)

    def delete_model(self, request: HttpRequest, obj: Submission) -> None:
        submissions.delete(obj)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Submission]) -> None:
        for submission in queryset:
            submissions.delete(submission)

    @admin.action(description="Withdraw from the leaderboard", permissions=["change"])
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Submission]) -> None:
        for submission in chosen:
            submissions.set_public(submission, False)

    @admin.action(description="Cancel unfinished runs", permissions=["change"])
    def cancel(self, request: HttpRequest, chosen: QuerySet[Submission]) -> None:
        self.message_user(request, f"Runs cancelled: {sum(map(submissions.cancel, chosen))}.")

    @admin.action(description="Retry failed and cancelled runs", permissions=["change"])
    def retry(self, request: HttpRequest, chosen: QuerySet[Submission]) -> None:
        count = sum(submissions.retry(submission, account_of(request)) for submission in chosen)
        self.message_user(request, f"Runs to be tried again: {count}.")


@admin.register(Run)
class RunAdmin(OnlyShown):
    list_display = ["id", "page", "task", "round", "status", "stage", "attempts", "worker", "heartbeat_at"]
    list_filter = ["status", "queue", "submission__suite"]
    list_select_related = ["submission", "task"]
    fields = ["page", "task", "round", "status", "stage", "attempts", "worker", "heartbeat_at", "error", "journal"]

    def page(self, run: Run) -> str:
        return _link(run.submission)


@admin.register(Flag)
class FlagAdmin(NotAddedHere):
    list_display = ["kind", "page", "run", "detail", "created_at", "reviewed"]
    list_editable = ["reviewed"]
    list_filter = ["reviewed", "kind"]
    list_select_related = ["run__submission", "run__task"]
    readonly_fields = ["page", "run", "kind", "detail"]

    def page(self, flag: Flag) -> str:
        return _link(flag.run.submission)


@admin.register(Budget)
class BudgetAdmin(OnlyShown):
    """A cap is changed on its submission's page."""

    list_display = fields = ("page", "model", "spent_usd", "cap_usd", "calls", "is_exhausted", "approved_by")
    list_select_related = ["submission", "approved_by"]

    def page(self, budget: Budget) -> str:
        return _link(budget.submission)


@admin.register(Worker)
class WorkerAdmin(NotAddedHere):
    list_display = readonly_fields = ("name", "slots", "queues", "heartbeat_at")


@admin.register(ApiToken)
class ApiTokenAdmin(NotAddedHere):
    list_display = fields = readonly_fields = ("name", "user", "created_at", "used_at")
