from django.urls import path

from benchmark.views import accounts, apps, judging, submissions, uploads

app_name = "benchmark"
urlpatterns = [
    path("submit/", uploads.submit, name="submit"),
    path("submit/<int:pk>/", uploads.upload, name="upload"),
    path("submit/<int:pk>/discard/", uploads.discard, name="discard"),
    path("submissions/", submissions.listing, name="submissions"),
    path("submissions/<int:pk>/", submissions.detail, name="submission"),
    path("submissions/<int:pk>/archive.zip", submissions.archive, name="archive"),
    path("submissions/<int:pk>/delete/", submissions.delete, name="delete"),
    path("submissions/<int:pk>/<slug:action>/", submissions.act, name="act"),
    path("runs/<int:pk>/open/<slug:label>/", apps.open_app, name="open_app"),
    path("runs/<int:pk>/episodes/<slug:key>/", judging.episode, name="episode"),
    path("runs/<int:pk>/inquire/<group>/<int:item>/", judging.inquire, name="inquire"),
    path("apps/<slug:ticket>/", apps.sandboxed, name="sandboxed"),
    path("apps/<slug:ticket>/<path:file>", apps.sandboxed, name="sandboxed"),
    path("accounts/tokens/", accounts.tokens, name="tokens"),
    path("accounts/tokens/<int:pk>/revoke/", accounts.revoke_token, name="revoke_token"),
    path("accounts/<int:pk>/approve/", accounts.approve, name="approve"),
]
