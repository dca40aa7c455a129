"""What every family of signals must do. A new family is tested here as soon as it is in the registry."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.ranking.assessment import Assessment, assess
from detection.signals.batch import Batch
from detection.signals.facts import Background, RowFacts
from detection.signals.known_rows import RowSource
from detection.signals.registry import FAMILIES, explain_signal
from detection.signals.settings import SignalSettings
from detection.tables.roles import Roles
from tests.detection.records import PAYMENTS, payments, typed

ROLES = replace(PAYMENTS, measures=("items",), score="risk", other_times=("joined",), texts=("note",))
ROLE_SETS = {
    "payments": ROLES,
    "ledger": replace(PAYMENTS, reference="invoice", ledger=True),
    "events without an amount": replace(PAYMENTS, amount=None),
    "sessions": Roles("time", texts=("visit",)),
}
SETTINGS = SignalSettings(detectors={"iqr": {}})
NOBODY = np.empty(0, np.int64)

each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.compute.__name__)
each_role_set = pytest.mark.parametrize("roles", ROLE_SETS.values(), ids=ROLE_SETS)


@pytest.fixture(scope="module")
def data():
    """Something for every role, and some blanks in each column. Add here what a new family needs."""
    rows, rng = payments(1200, cards=40), np.random.default_rng(0)
    rows["items"] = np.ceil(rows["amount"] / 20)
    rows["joined"] = rows["time"] - pd.to_timedelta(rng.lognormal(5, 1, len(rows)), unit="D").round("s")
    rows["risk"] = rng.random(len(rows))
    rows["note"] = [f"paid {amount} at till {n % 7}" for n, amount in enumerate(rows["amount"])]
    rows.loc[5, "note"] = "ERROR: the till <b>refused</b> 4 cards"
    rows.loc[:4, "time"] += pd.Timedelta(hours=12)
    rows["invoice"] = [f"INV-{n}" for n in range(len(rows))]
    rows.loc[7] = rows.loc[6]
    rows.loc[8, "shop"] = "casino"
    rows["visit"] = rows["shop"] + (rows["time"].rank() // 6).map(" seen in visit_{:.0f}".format)
    after_a_stoppage = rows["time"] > rows["time"].median()
    rows.loc[after_a_stoppage, ["time", "joined"]] += pd.Timedelta(days=3)
    return rows.mask(rng.random(rows.shape) < 0.02)


@pytest.fixture(scope="module", params=ROLE_SETS.values(), ids=ROLE_SETS)
def whole(request, data):
    return assess(typed(data, request.param), None, request.param, SignalSettings())


def computed(family, data, roles, earlier=0):
    rows = typed(data, roles)
    return family.compute(Batch.of(rows[earlier:], rows[:earlier], roles, SETTINGS, None, NOBODY))


@each_family
def test_the_data_gives_it_something_to_work_on(family, data):
    """Otherwise every test below would pass for want of a signal."""
    results = [computed(family, data, roles) for roles in ROLE_SETS.values()]

    assert any(each.features or each.views or each.details for each in results), "Add to `data` or `ROLE_SETS`"


@each_family
@each_role_set
@pytest.mark.parametrize(("rows", "earlier"), [(1200, 0), (1200, 1199), (1, 0), (3, 1)])
def test_it_gives_one_finite_value_for_each_row_of_the_batch(family, data, roles, rows, earlier):
    signals = computed(family, data[:rows], roles, earlier)

    assert {len(values) for values in signals.details.values()} <= {rows - earlier}
    assert all(values.shape == (rows - earlier,) for values in (*signals.features.values(), *signals.views.values()))
    assert all(np.isfinite(view).all() and (view >= 0).all() for view in signals.views.values())
    assert not any(np.isinf(feature).any() for feature in signals.features.values())
    assert family.has_features or not signals.features


@each_family
@pytest.mark.parametrize("roles", [Roles(measures=("items",)), Roles(categories=("shop",)), Roles(entities=("card",))])
def test_it_reads_only_the_roles_that_there_are(family, data, roles):
    signals = computed(family, data, roles)

    about = {name for signal in (*signals.features, *signals.views) for name in signal.about}
    assert about & set(data) <= set(roles.ranked_columns)


@each_family
@each_role_set
def test_the_order_of_columns_changes_nothing(family, data, roles):
    turned = replace(roles, entities=roles.entities[::-1], categories=roles.categories[::-1])

    first, second = computed(family, data, roles), computed(family, data, turned)

    for part in ("features", "views"):
        pd.testing.assert_frame_equal(pd.DataFrame(getattr(first, part)), pd.DataFrame(getattr(second, part)))


@each_family
def test_it_can_explain_every_signal_and_gives_a_reason_for_the_oddest_row(family, data, whole):
    rows, roles = whole.rows, whole.roles
    signals = computed(family, data, roles)
    background = Background.of(rows, rows, RowSource.of_frames([rows]), roles, SETTINGS, NOBODY)
    views = pd.DataFrame(signals.views)

    assert {signal.kind for signal in (*signals.features, *signals.views)} <= set(family.explanations)
    for signal in views.columns[views.max() > 4]:
        place = int(views[signal].argmax())
        own = (table.iloc[place].to_dict() for table in (whole.features, views, whole.details))
        reasons = list(explain_signal(RowFacts(background, rows.iloc[[place]], *own, whole.batch_details[0]), signal))
        assert reasons, signal
        assert all(reason.columns and set(reason.columns) <= set(data) for reason in reasons)


def test_no_two_families_share_a_kind():
    kinds = [kind for family in FAMILIES for kind in family.explanations]

    assert len(kinds) == len(set(kinds))


def test_signals_survive_being_stored(whole):
    file = io.BytesIO()
    whole.save(file)

    loaded = Assessment.load(io.BytesIO(file.getvalue()))

    assert list(map(repr, loaded.views)) == list(map(repr, whole.views))
    assert loaded.batch_details == whole.batch_details
