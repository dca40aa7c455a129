from tests.support.labelled_payments import labelled, payments


def test_too_many_timed_rows_leave_an_unbroken_stretch_that_ends_at_the_newest_label():
    frame = payments(100)
    data = labelled(frame.assign(fraud=frame["fraud"].where(frame.index < 80)))

    kept, notes = data.at_most(rows=30, cells=1000, seed=0)

    assert kept.keys.tolist() == list(range(51, 81))
    assert "30 of 100 rows" in notes[0]


def test_too_many_untimed_cells_leave_a_sample_of_labelled_rows():
    frame = payments(100)
    data = labelled(frame.assign(fraud=frame["fraud"].where(frame.index < 80)), timed=False)

    kept, notes = data.at_most(rows=1000, cells=60, seed=0)

    assert (len(kept), kept.known.all()) == (30, True)
    assert "random sample" in notes[0]
