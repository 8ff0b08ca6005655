"""What to tell a user when memory runs out."""

import sys


def describe_exhaustion() -> str:
    """A message that names the limit on this process's memory, and how to raise it."""
    if sys.platform != "win32":
        import resource

        for kind, flag in ((resource.RLIMIT_DATA, "-d"), (resource.RLIMIT_AS, "-v")):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                return (
                    f"Lacuna needs more than the {limit // 2**20:,} MB of memory that this process may use. "
                    f"Raise the limit with `ulimit {flag}`, or work in smaller parts."
                )
    return "Lacuna ran out of memory. Free some, give the machine more, or work in smaller parts."
