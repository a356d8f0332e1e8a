from django.urls import path

from leaderboard.frontalk.audit import audit
from leaderboard.views import boards, charts, compare, entrants, runs, tasks

app_name = "leaderboard"
urlpatterns = [
    path("", boards.home, name="home"),
    path("scoring/", boards.methods, name="methods"),
    path("boards/<slug:slug>/", boards.board, name="board"),
    path("boards/<slug:slug>/export.<slug:extension>", boards.export, name="export"),
    path("boards/<slug:slug>/charts/", charts.charts, name="charts"),
    path("boards/<slug:slug>/compare/", compare.compare, name="compare"),
    path("boards/<slug:slug>/tasks/", tasks.task_list, name="tasks"),
    path("boards/<slug:slug>/judge/", audit, name="audit"),
    path("entrants/<int:pk>/", entrants.entrant, name="entrant"),
    path("runs/<int:pk>/", runs.run, name="run"),
    path("runs/<int:pk>/cover", runs.cover, name="cover"),
    path("evaluations/<int:pk>/images/<path:name>", runs.image, name="image"),
    path("evaluations/<int:pk>/<str:name>", runs.extra, name="extra"),
    path("tasks/<int:pk>/", tasks.task, name="task"),
    path("tasks/<int:pk>/images/<path:name>", tasks.image, name="task_image"),
    path("scripts/plotly.js", charts.plotly_script, name="plotly"),
]
