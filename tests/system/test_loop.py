from tests.system.first_day import work_a_first_day


def test_a_new_user_goes_from_an_empty_installation_to_a_calibrated_threshold(installation, page, tmp_path):
    installation.serve()
    work_a_first_day(installation, page, tmp_path)
