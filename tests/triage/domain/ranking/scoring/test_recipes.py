import grimp

from triage.domain.ranking.scoring.recipes import NOT_ASSESSING


def test_code_whose_change_keeps_the_cache_is_never_imported_by_assessing():
    imports = grimp.build_graph("detection", exclude_type_checking_imports=True, cache_dir=None)
    assessing = imports.find_upstream_modules("detection.history.assessor")
    for folder in NOT_ASSESSING:
        assert not assessing & imports.find_descendants(f"detection.{folder.replace('/', '.')}"), folder
