"""A virtual environment for trying an installation, with no download."""

import subprocess
import sys
import sysconfig
from pathlib import Path


def borrowing_environment(home, requirement):
    """Installs `requirement` alone in a new environment, and returns the folder of its packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home], check=True)
    # The dependencies are borrowed. A path added this way does not bring the editable install with it.
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--ignore-installed", requirement]
    subprocess.run([home / "bin/python", "-m", "pip", *install], check=True)
    return packages
