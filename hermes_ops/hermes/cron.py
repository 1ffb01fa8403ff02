"""Hermes's cron jobs: where they are kept, and how a routine is named among them."""

JOBS = "cron/jobs.json"
JOBS_LOCK = "cron/.jobs.lock"
HEARTBEAT = "cron/ticker_heartbeat"
OUTPUT = "cron/output"
SCRIPTS = "scripts/"
ROUTINE_MARK = "[bot:"


def job_name(profile: str, routine: str) -> str:
    return f"{ROUTINE_MARK}{profile}] {routine}"
