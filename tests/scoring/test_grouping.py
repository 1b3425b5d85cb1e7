from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from empbot import EmpbotError
from empbot.scoring.bulk.grouping import Grouping


def keys(by, rows):
    grouping = Grouping(by)
    for row in rows:
        grouping.note(row)
    grouping.check("the file", [*rows[0]])
    return [*map(grouping.key, rows)]


def months(*cells):
    return [month for (month,) in keys(["month:Sent"], [{"Sent": cell} for cell in cells])]


def test_several_columns_make_one_key():
    rows = [{"Team": "a", "sent": "2026-03-04"}, {"Team": None, "sent": ""}]
    assert keys(["team", "week:sent"], rows) == [("a", "2026-03-02"), ("(blank)", "(blank)")]


@given(
    st.dates(date(1990, 1, 1), date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y-%m-%dT23:30:00+02:00", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]),
)
def test_a_week_is_named_by_its_monday_however_the_date_is_written(day, shape):
    ((monday,),) = keys(["week:sent"], [{"sent": day.strftime(shape)}])
    start = date.fromisoformat(monday)
    assert start.weekday() == 0 and start <= day < start + timedelta(7)


def test_one_clear_date_decides_the_order_of_day_and_month_for_all():
    assert months("03/04/2026", "25/04/2026 09:15") == ["2026-04", "2026-04"]
    assert months("03/04/2026", "04/25/2026") == ["2026-03", "2026-04"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["03/04/2026"], "day or the month"),
        (["25/04/2026", "04/25/2026"], "day or the month"),
        (["soon"], "'soon' is not a date"),
        (["12"], "not a date"),
        (["10:30"], "not a date"),
    ],
)
def test_a_date_is_never_guessed(cells, cause):
    with pytest.raises(EmpbotError, match=cause):
        months(*cells)


def test_a_missing_column_is_named():
    with pytest.raises(EmpbotError, match="no column 'Sent'; it has 'day'"):
        keys(["week:Sent"], [{"day": "2026-01-01"}])


def test_a_date_that_lost_its_format_in_a_spreadsheet_is_still_a_date():
    assert months(46112, "46113", 46113.75) == ["2026-03", "2026-04", "2026-04"]
