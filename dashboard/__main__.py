"""The entry point of `pfof`, light enough to catch a Ctrl-C that comes while the rest loads."""

import signal
import sys


def main() -> None:
    try:
        from dashboard import cli
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    cli.main()


if __name__ == "__main__":
    main()
