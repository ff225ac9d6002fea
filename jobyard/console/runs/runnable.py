"""What jobs and job sets have in common for whoever starts one."""

from jobyard.console.jobs.definition import JobDefinition, job_at


def runnable_at(revision_id: int) -> JobDefinition:
    """The `parameters` and `enabled` of a job or a set. Their kinds are `tree.kinds.RUNNABLE`."""
    return job_at(revision_id).definition
