from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("replays/", include("replays.urls")),
    path("", include("benchmark.urls")),
    path("", include("leaderboard.urls")),
]
