"""What keeps a run from starting: incompatibilities, queues, holds and deadlines."""
