"""What protects an installation besides its permissions."""

import pytest

from tests.support.services import installed
from tests.system.team import Team


def test_a_token_works_but_is_stored_nowhere(server):
    token = server.run("adduser", "robot", "--role", "viewer", "--token").stdout.strip()
    assert server.client_with(token).get("datasets/").status_code == 200
    assert token not in str(server.query("SELECT * FROM triage_apitoken")) + server.log


@pytest.mark.stress
def test_an_odd_data_folder_and_another_programs_celery_settings_do_no_harm(tmp_path):
    (folder := tmp_path / "what? this; 100%").mkdir()
    with installed(folder, services=False) as installation:
        installation.environment |= {"CELERY_BROKER_URL": "nonsense://", "CELERY_RESULT_BACKEND": "nonsense://"}
        installation.serve()
        team = Team(installation, installation.client("lead"))
        team.load(300)
        team.review(1)
    assert [path.name for path in tmp_path.iterdir()] == [folder.name]
