from readers_support import read, values


def test_each_dataset_spans_the_period_that_statsmodels_states():
    facts = {r.id: (r.length, r.time_at(r.length - 1)[:10], round(values(r)[0], 2)) for r in read("classic")}
    assert facts == {
        "co2": (2284, "2001-12-29", 316.1),
        "elec_equip": (257, "2016-05-01", 66.19),
        "elnino": (732, "2010-12-01", 23.11),
        "macrodata": (203, "2009-07-01", 2710.35),
        "nile": (100, "1970-01-01", 1120),
        "sunspots": (309, "2008-01-01", 5),
    }
