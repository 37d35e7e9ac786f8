"""`uv pip install ARGUMENTS` into this Python's environment, from wherever pip would install.

uv is several times as fast as pip, but reads none of pip's settings.
"""

import ast
import os
import subprocess
import sys
from pathlib import Path


def pip_settings() -> dict[str, str]:
    listing = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    rows = [line.partition("=")[::2] for line in listing.splitlines()]
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # a later one wins
        for key, value in rows
        if key.startswith(section)
    }


def uv_variables(settings: dict[str, str]) -> dict[str, str]:
    # pip passes over a folder that is missing.
    links = [x for x in settings.get("find-links", "").split() if "://" in x or Path(x).exists()]
    timeout = settings.get("timeout") or settings.get("default-timeout")
    variables = {
        "UV_DEFAULT_INDEX": settings.get("index-url"),
        "UV_INDEX": " ".join(settings.get("extra-index-url", "").split()),
        "UV_INDEX_STRATEGY": "unsafe-best-match",  # as pip chooses between indexes
        "UV_FIND_LINKS": ",".join(links),
        "UV_INSECURE_HOST": " ".join(settings.get("trusted-host", "").split()),
        "UV_CONSTRAINT": " ".join(settings.get("constraint", "").split()),
        "UV_HTTP_TIMEOUT": timeout and str(round(float(timeout))),
        "SSL_CERT_FILE": settings.get("cert"),
        "SSL_CLIENT_CERT": settings.get("client-cert"),
        "ALL_PROXY": settings.get("proxy"),
        # On the same disk, so that installing links the files instead of copying them.
        "UV_CACHE_DIR": str(Path(sys.prefix, "uv-cache")),
    }
    return {name: value for name, value in variables.items() if value}


def main() -> None:
    uv = Path(sys.prefix, "bin", "uv")
    settings = pip_settings()
    command = [str(uv), "pip", "install", "--quiet", *sys.argv[1:]]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        command.append("--no-index")
    os.execve(uv, command, uv_variables(settings) | os.environ | {"VIRTUAL_ENV": sys.prefix})


if __name__ == "__main__":
    main()
