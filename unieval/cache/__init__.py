"""Results on disk, so that no process repeats what another has worked out. It only ever saves time."""

import time

IMPORTED_AT = time.time_ns()  # a process whose source is newer than this has no cache
