"""Schedules in each of their forms."""

ENGLAND = {"holidays": "GB-ENG"}


def daily_at(hour):
    return [
        {"cron": f"30 {hour} * * *"},
        {"cron": f"0 30 {hour} * * *"},
        {"rrule": "FREQ=DAILY", "start": f"2020-01-01T0{hour}:30"},
        {"rrule": f"FREQ=HOURLY;BYHOUR={hour}", "start": "2020-01-01T00:30"},
        {"every": "day", "at": f"{hour}:30"},
    ]


FORMS = [
    *daily_at(2),
    {"cron": "*/20 0-3,23 * * *"},
    {"cron": "0 0 L * 0"},
    {"every": "97 minutes"},
    {"every": "30 minutes", "between": ["22:00", "03:00"]},
    {"every": "3 days", "at": ["00:00", "23:30"], "start": "2001-01-01"},
    {"every": "hour", "start": "2005-01-01", "count": 9000},
    {"rrule": "FREQ=MINUTELY;INTERVAL=50;BYDAY=SA,SU;BYSECOND=5", "start": "2001-01-01"},
    {"rrule": "FREQ=WEEKLY;BYDAY=SU,WE;BYSETPOS=-1", "start": "2001-01-01T02:15"},
    {"business_day": -2},
    {"cron": "0 1 1,15 * *", "calendar": ENGLAND, "on_holiday": "next"},
    {"cron": "0 1 * * 0,1", "calendar": ENGLAND, "on_holiday": "previous"},
]
