"""What jobs, queues, connections and object lists mean."""
