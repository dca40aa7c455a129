"""An installation whose commands run in the image, as its own user. `.ci/run image` builds it with Buildah."""

import json
import os
import subprocess

import pytest

from tests.support.installation import Installation

CONTAINER = os.environ.get("TEST_CONTAINER")


class ImageInstallation(Installation):
    """The commands share this machine's network and process ids, and see none of its files but the data folder."""

    def __init__(self, folder):
        if not CONTAINER:
            pytest.skip("TEST_CONTAINER names no container")
        super().__init__(folder)
        self.environment = {"DATABASE_URL": ""}
        self.config = json.loads(subprocess.check_output(["buildah", "inspect", CONTAINER]))["OCIv1"]["config"]
        # As Docker makes a new volume: from the image's own folder, with its owner and its mode.
        root = subprocess.check_output(["buildah", "mount", CONTAINER], text=True).strip()
        subprocess.run(["cp", "--archive", f"{root}/data", self.data_dir], check=True)
        subprocess.run(["buildah", "config", "--volume", "/data-", CONTAINER], check=True)  # Its own would hide ours.

    def in_container(self, command):
        settings = [f"--env={name}={value}" for name, value in self.environment.items()]
        return ["buildah", "run", f"--volume={self.data_dir}:/data", *settings, CONTAINER, "--", *map(str, command)]

    def _invocation(self, arguments):
        return {"args": self.in_container([*self.config["Entrypoint"], *arguments])}
