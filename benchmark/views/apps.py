"""Serves submitted static sites so that their scripts can touch neither this site's cookies nor its pages.

Each gets a host name of its own, under ANCHORBOARD_APPS_DOMAIN or, for a visitor on this machine, under localhost.
Where there is neither, it is served from a path, in a sandbox that gives it no origin at all.
"""

from collections.abc import Callable
from urllib.parse import quote

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.http.request import split_domain_port
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from benchmark.faults import BadInput
from benchmark.filetree import join
from benchmark.live import openable, redeem, ticket_for
from benchmark.run_files import layout_of, open_run_files
from benchmark.sandbox.static import Site, content_type

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
LARGEST_FILE_BYTES = 32 << 20
# Nothing over plain HTTP, which keeps it from the visitor's own machine and network.
POLICY = (
    "default-src 'self' https: data: blob: 'unsafe-inline' 'unsafe-eval'; "
    "form-action 'self'; frame-ancestors 'self'; "
    "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-popups"
)
# Sites reach for shared files with ../../.., which must not climb out of the ticket.
PADDING = "-/" * 8


@require_safe
@never_cache
def open_app(request: HttpRequest, pk: int, label: str) -> HttpResponse:
    if not (run := openable(request.user, pk, label)):
        raise Http404
    # Cut out of the submission's zip now, or each of the page's first requests would do it.
    try:
        with open_run_files(run):
            ticket = ticket_for(request.user, run, label)
    except BadInput as damage:
        return _refusal(422, str(damage))
    host, port = split_domain_port(request.get_host())
    if domain := "localhost" if host in LOOPBACK else settings.APPS_DOMAIN:
        return HttpResponseRedirect(f"{request.scheme}://{ticket}.{domain}{f':{port}' if port else ''}/")
    return HttpResponseRedirect(reverse("benchmark:sandboxed", args=[ticket, PADDING]))


def app_hosts(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """The outermost middleware: on an app's host, nothing of the site answers, not even its static files."""

    def answer(request: HttpRequest) -> HttpResponseBase:
        ticket, _, domain = split_domain_port(request.headers.get("Host", ""))[0].partition(".")
        is_app = domain and domain in ("localhost", settings.APPS_DOMAIN)
        if not is_app or f"{ticket}.{domain}" in settings.ALLOWED_HOSTS:
            return get_response(request)
        return _contained(_serve(request, ticket, request.path), f"{POLICY} allow-same-origin")

    return answer


@csrf_exempt
def sandboxed(request: HttpRequest, ticket: str, file: str = "") -> HttpResponse:
    response = _contained(_serve(request, ticket, "/" + file.removeprefix(PADDING)), POLICY)
    # To a page without an origin, its own modules and data are another site's.
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _contained(response: HttpResponse, policy: str) -> HttpResponse:
    response["Content-Security-Policy"] = policy
    response["X-Content-Type-Options"] = "nosniff"
    response["X-Frame-Options"] = "SAMEORIGIN"
    response["X-Robots-Tag"] = "noindex"
    # Its address may hold a ticket, and it may be withdrawn at any time.
    response["Referrer-Policy"] = "no-referrer"
    response["Cache-Control"] = "private, no-cache"
    return response


def _refusal(status: int, text: str) -> HttpResponse:
    return HttpResponse(text, "text/plain; charset=utf-8", status=status)


def _serve(request: HttpRequest, ticket: str, path: str) -> HttpResponse:
    if not (opened := redeem(ticket)):
        return _refusal(404, "There is no such app, it is private, or this link has expired. Open it from its run.")
    # A service worker would go on serving it after it is withdrawn.
    if request.method not in ("GET", "HEAD") or "Service-Worker" in request.headers:
        return _refusal(405, "Only the app's files are served here. It has no back end.")
    run, label = opened
    folder = "" if run.sites[label] == "." else run.sites[label]
    with open_run_files(run) as files:
        answer = Site(files.under(folder)).resolve(path, wants_page="text/html" in request.headers.get("Accept", ""))
        if answer.file:
            try:
                return HttpResponse(
                    files.read(join(folder, answer.file), LARGEST_FILE_BYTES), content_type(answer.file)
                )
            except BadInput as error:
                return _refusal(413, str(error))
    name = path.rpartition("/")[2]
    if answer.needs_slash:
        return HttpResponseRedirect(f"./{quote(name)}/?{request.GET.urlencode()}".removesuffix("?"))
    if stand_in := layout_of(run).stand_in(name):
        return HttpResponse(stand_in.read_bytes(), content_type(stand_in.name))
    return _refusal(404, "The app has no such file.")
