"""What each way of writing a recurrence comes down to: some days, and the times in each."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from jobyard.console.schedules.clocks import Clock
from jobyard.console.schedules.days import DayRule, Days

_SHORTEST_MONTH = 28


@dataclass
class Pattern:
    days: Days
    clock: Clock
    words: str
    warning: str = ""
    count: int | None = None
    until: date | None = None


@dataclass(frozen=True)
class Start:
    local: datetime  # as the schedule's clock reads, with no zone
    instant: int


def gaps_warning(month_days: Iterable[int], nths: Iterable[int]) -> str:
    if any(day > _SHORTEST_MONTH for day in month_days):
        return "A month that lacks the day is left out. Ask for the last day to have every month."
    if any(abs(nth) == 5 for nth in nths):
        return "A month that lacks a fifth such weekday is left out. Ask for the last to have every month."
    return ""


def rule_warning(rule: DayRule) -> str:
    safe = rule.shortens or rule.positions or -1 in rule.month_days
    return gaps_warning(() if safe else map(abs, rule.month_days), (nth for _, nth in rule.weekdays))
