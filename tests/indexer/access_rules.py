"""Who may use each route. A rule holds for every method, unless it is given by method. `{}` stands for an id."""

NOBODY = frozenset()
SITE_ADMINS = frozenset({"site admin"})
ADMINS = SITE_ADMINS | {"admin"}
SURGEONS = frozenset({"surgeon"})
OWNER = frozenset({"owner"})  # an annotator, who made the upload, download, collection or job
MEMBERS = ADMINS | SURGEONS | OWNER | {"annotator"}
SIGNED_IN = MEMBERS | {"outsider"}  # the admin of another project
ANYONE = SIGNED_IN | {"anonymous"}

ADMINS_CHANGE = {"get": MEMBERS, "post": ADMINS, "put": ADMINS, "patch": ADMINS}


def each(who, routes):
    return dict.fromkeys(routes.split(), who)


RULES = {
    **each(
        ANYONE,
        """/health/live/ /health/ready/
        /accounts/login/ /accounts/logout/ /accounts/inactive/ /accounts/2fa/authenticate/
        /accounts/setup/{}/ /accounts/password/{}/{}/ /accounts/forgotten/
        /accounts/linked/login/cancelled/ /accounts/linked/login/error/ /accounts/linked/signup/
        /accounts/oidc/{}/login/ /accounts/oidc/{}/login/callback/
        /accounts/oidc/{}/logout/ /accounts/oidc/{}/logout/callback/ /accounts/oidc/{}/logout/backchannel/""",
    ),
    **each(
        SIGNED_IN,
        """/ /api/schema/ /api/docs/
        /accounts/ /accounts/reauthenticate/ /accounts/linked/ /accounts/email/
        /accounts/tokens/ /accounts/tokens/{}/revoke/
        /accounts/2fa/ /accounts/2fa/reauthenticate/ /accounts/2fa/totp/activate/ /accounts/2fa/totp/deactivate/
        /accounts/2fa/recovery-codes/ /accounts/2fa/recovery-codes/generate/ /accounts/2fa/recovery-codes/download/""",
    ),
    **each(
        MEMBERS,
        """/projects/{}/ /projects/{}/add/ /projects/{}/collections/ /projects/{}/dashboard/ /projects/{}/exports/
        /projects/{}/forecasts/ /projects/{}/jobs/ /projects/{}/models/ /projects/{}/search/ /projects/{}/taxonomy/
        /cases/{}/ /cases/{}/clip/ /cases/{}/details/ /cases/{}/more-like-this/ /cases/{}/parts/ /cases/{}/report/
        /cases/{}/side-by-side/ /collections/{}/ /jobs/{}/ /models/{}/

        /api/projects/{}/cases/ /api/projects/{}/collections/ /api/projects/{}/dashboard/ /api/projects/{}/export/{}/
        /api/projects/{}/forecasters/ /api/projects/{}/imports/ /api/projects/{}/jobs/ /api/projects/{}/models/
        /api/projects/{}/search/suggestions/
        /api/projects/{}/search/ /api/projects/{}/training-advice/ /api/projects/{}/uploads/

        /api/cases/{}/ /api/cases/{}/workspace/ /api/cases/{}/revisions/ /api/cases/{}/export/{}/
        /api/cases/{}/review/ /api/cases/{}/submit/ /api/cases/{}/comments/ /api/cases/{}/editing-time/
        /api/cases/{}/prelabel/ /api/cases/{}/guidance/ /api/cases/{}/suggestions/ /api/cases/{}/usual-order/
        /cases/{}/teaching/ /api/cases/{}/question/
        /api/cases/{}/forecast/ /api/cases/{}/forecasts/ /api/cases/{}/preview/ /api/cases/{}/similar-clips/
        /api/cases/{}/causal-prelabel/
        /api/cases/{}/details/ /api/cases/{}/report/ /api/cases/{}/more-like-this/
        /api/cases/{}/glances/ /api/cases/{}/still/ /api/cases/{}/playlist/ /api/cases/{}/collect/
        /api/cases/{}/cut/ /api/cases/{}/cut-highlights/ /api/collections/{}/cut/

        /api/parts/{}/video/ /api/parts/{}/thumbnails/ /api/revisions/{}/ /api/comments/{}/ /api/cases/{}/events/
        /api/jobs/{}/ /api/jobs/{}/frames/{}/ /api/jobs/{}/changes/{}/""",
    ),
    # Until people have labelled the case. Then they are for admins, as ingest/test_parts.py shows.
    **each(MEMBERS, "/api/cases/{}/part-order/ /api/parts/{}/"),
    **each(MEMBERS, "/api/replaced-videos/{}/ /api/replaced-videos/{}/put-back/"),
    **each(
        OWNER,
        """/api/uploads/{}/ /downloads/{}/ /api/downloads/{}/
        /api/downloads/{}/cut/ /api/downloads/{}/preview/ /api/downloads/{}/confirm/ /api/downloads/{}/file/""",
    ),
    **each(OWNER | ADMINS, "/api/clips/{}/ /api/jobs/{}/cancel/"),
    "/api/collections/{}/": {"get": MEMBERS, **each(OWNER | ADMINS, "put patch delete")},
    **each(MEMBERS, "/api/cases/{}/screening/ /api/cases/{}/watched/"),
    "/api/cases/{}/rectangles/": ADMINS_CHANGE,
    "/api/rectangles/{}/": ADMINS,
    "/api/models/{}/": {"get": MEMBERS, "delete": ADMINS},
    **each(SURGEONS, "/api/cases/{}/approve/ /api/cases/{}/send-back/"),
    "/api/cases/{}/assign/": SURGEONS | ADMINS,
    "/api/cases/{}/readers/": SURGEONS | ADMINS,
    "/api/cases/{}/history/": MEMBERS,
    "/api/cases/{}/note/": {"get": MEMBERS, "post": SURGEONS | ADMINS},
    "/api/cases/{}/note/sentences/{}/": SURGEONS | ADMINS,
    **each(MEMBERS, "/api/cases/{}/note/check-pictures/ /api/cases/{}/note/docx/ /cases/{}/printed-note/"),
    "/api/cases/{}/name/": ADMINS,
    "/api/projects/{}/watched-folder/": ADMINS,
    **each(SURGEONS | ADMINS, "/api/projects/{}/cases/assign/ /api/projects/{}/cases/deal/"),
    **each(
        MEMBERS,
        """/api/projects/{}/cases/selection/ /api/projects/{}/cases/tag/ /api/projects/{}/cases/details/
        /api/projects/{}/cases/prelabel/ /api/projects/{}/cases/export/""",
    ),
    "/api/projects/{}/cases/read-blind/": SURGEONS | ADMINS,
    "/api/projects/{}/case-fields/": ADMINS_CHANGE,
    **each(ADMINS, "/api/projects/{}/case-fields/{}/ /api/projects/{}/case-fields/{}/rename/"),
    **each(ADMINS, "/api/projects/{}/cases/delete/ /api/projects/{}/members/{}/turn/"),
    "/api/projects/{}/members/{}/surgeon/": ADMINS,
    "/api/projects/{}/webhook/": ADMINS,
    "/projects/{}/progress/": MEMBERS,
    "/projects/{}/surgeon/": MEMBERS,
    "/api/projects/{}/event-types/": ADMINS_CHANGE,
    "/projects/{}/definition/": MEMBERS,
    "/api/projects/{}/definitions/": ADMINS_CHANGE,
    **each(ADMINS, "/api/projects/{}/labels/import/ /api/projects/{}/labels/move/ /api/cases/{}/example/"),
    **each(ADMINS, "/api/event-types/{}/ /api/source-exports/{}/"),
    **each(ADMINS_CHANGE, "/api/projects/{}/ /api/projects/{}/labels/ /api/projects/{}/members/"),
    **each(
        ADMINS,
        """/projects/{}/case-details/ /projects/{}/label-studio/ /projects/{}/log/ /projects/{}/settings/
        /api/projects/{}/case-details/ /api/projects/{}/log/ /api/projects/{}/members/{}/ /api/cases/{}/delete/
        /api/projects/{}/members/{}/invitation/ /api/projects/{}/labels/delete/
        /api/projects/{}/labels/rename/ /api/labels/{}/ /api/projects/{}/datasets/ /api/jobs/{}/dataset/
        /api/projects/{}/label-studio/ /api/projects/{}/label-studio/backend/
        /api/projects/{}/label-studio/pull/ /api/projects/{}/label-studio/push/
        /api/projects/{}/train/ /api/projects/{}/train-generator/ /api/projects/{}/train-vlm/
        /api/projects/{}/evaluate/ /api/projects/{}/evaluate-forecasts/ /api/projects/{}/prelabel/
        /api/projects/{}/training-plan/ /api/projects/{}/models/import/
        /api/models/{}/activate/ /api/models/{}/file/""",
    ),
    "/api/projects/": {"get": SIGNED_IN, "post": SITE_ADMINS},
    "/api/projects/{}/folders/": {"get": MEMBERS, "post": SITE_ADMINS},
    **each(
        SITE_ADMINS, "/site/ /api/metrics/ /api/accounts/ /api/accounts/{}/ /api/accounts/{}/reset/ /api/folders/{}/"
    ),
    # No account will do. They take the password of a project's connection.
    **each(NOBODY, "/ml-backend/health /ml-backend/setup /ml-backend/predict /ml-backend/webhook"),
}
