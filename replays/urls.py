from django.urls import path
from django.views.generic import TemplateView

app_name = "replays"
page = TemplateView.as_view(template_name="base.html")
urlpatterns = [
    path("", page, name="list"),
    path("<int:pk>/", page, name="replay"),
    path("<int:pk>/<int:number>/", page, name="step"),
]
