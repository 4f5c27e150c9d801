"""The real settings, on a scratch home. Set SCOPELINE_TEST_POSTGRES=1 to run on PostgreSQL."""

import atexit
import os
import shutil
import tempfile

from benchmarks.environment import use_scratch_site

use_scratch_site(tempfile.mkdtemp(prefix="scopeline-tests-"))
atexit.register(shutil.rmtree, os.environ["SCOPELINE_HOME"], ignore_errors=True)

from indexer.settings import *  # noqa: E402, F403
from indexer.settings import DATABASES, HOME, INSTALLED_APPS  # noqa: E402

if os.environ.get("SCOPELINE_TEST_POSTGRES"):
    # conftest.py starts the server, and fills in its port.
    DATABASES["default"] = {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres", "USER": "scopeline"}
else:
    # A file, as in real use, so that threads and the live server have connections of their own.
    DATABASES["default"] |= {"TEST": {"NAME": HOME.root / "test.sqlite3"}, "CONN_MAX_AGE": 0}
INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")  # a test names its own provider
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Drawn video is not the inside of a body, so the detector would hide all of it. Tests of screening turn this off.
GENERATED_VIDEO = True
