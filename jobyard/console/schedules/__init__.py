"""Schedules, the calendars that they count by, and the triggers that follow them."""
