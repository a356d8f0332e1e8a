from allauth.account import views as accounts
from allauth.account.decorators import secure_admin_login
from django.contrib import admin
from django.urls import include, path
from django.views.generic import TemplateView

from anchorboard import views
from anchorboard.api import api
from anchorboard.signin import signin

# Sends the admin's own form, which has no limit on attempts, to ours.
admin.site.login = secure_admin_login(admin.site.login)  # type: ignore[method-assign]
admin.site.site_header = admin.site.site_title = "Anchorboard"

# Only those of allauth's pages that need no mail server.
account_pages = [
    path("login/", accounts.login, name="account_login"),
    path("logout/", accounts.logout, name="account_logout"),
    path("signup/", accounts.signup, name="account_signup"),
    path("inactive/", accounts.account_inactive, name="account_inactive"),
    path("reauthenticate/", accounts.reauthenticate, name="account_reauthenticate"),
    path("password/change/", accounts.password_change, name="account_change_password"),
    path("password/set/", accounts.password_set, name="account_set_password"),
    path("password/lost/", TemplateView.as_view(template_name="account/lost.html"), name="account_reset_password"),
    path("link/<int:pk>/<token>/", signin, name="signin"),
    path("3rdparty/", include("allauth.socialaccount.urls")),
    path("", include("allauth.socialaccount.providers.github.urls")),
]

urlpatterns = [
    path("accounts/", include(account_pages)),
    path("admin/", admin.site.urls),
    path("api/", api.urls),
    path("health/", views.health, name="health"),
    path("sample.zip", views.sample_zip, name="sample_zip"),
    path("replays/", include("replays.urls")),
    path("", include("benchmark.urls")),
    path("", include("leaderboard.urls")),
]
