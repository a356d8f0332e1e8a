from django.urls import path, re_path

from replays.views import browse, downloads, upload, viewer

app_name = "replays"
urlpatterns = [
    path("", browse.replay_list, name="list"),
    path("upload/", upload.upload, name="upload"),
    path("<int:pk>/", viewer.replay_page, name="replay"),
    path("<int:pk>/delete/", upload.delete, name="delete"),
    path("<int:pk>/log", downloads.log, name="log"),
    path("<int:pk>/atif.json", downloads.atif, name="atif"),
    re_path(r"^(?P<pk>[0-9]+)/(?P<name>image-[0-9]{1,9}\.(?:png|jpg|gif|webp))$", downloads.image, name="image"),
    path("<int:pk>/<int:number>/", viewer.replay_page, name="step"),
    path("<int:pk>/<int:number>/text", downloads.step_text, name="step_text"),
    path("<int:pk>/<int:number>/file", downloads.file, name="file"),
    path("<int:pk>/<int:number>/files.zip", downloads.workspace, name="workspace"),
]
