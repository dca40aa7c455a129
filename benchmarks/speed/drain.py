"""Drain3 with its default settings, on the messages of a syslog: python drain.py FILE."""

import sys
from pathlib import Path

from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig


def main(path: str) -> None:
    miner = TemplateMiner(config=TemplateMinerConfig())
    with Path(path).open() as lines:
        for line in lines:
            miner.add_log_message(line.partition(": ")[2])
    print(len(miner.drain.clusters), "templates")


if __name__ == "__main__":
    main(*sys.argv[1:])
