"""`opus-migrate rule`."""

import sys
from argparse import Namespace

from opus_migrate.reports.rule_page import write_index, write_page
from opus_migrate.rules.catalog import RULES, find
from opus_migrate.selection import unknown_rule


def run(arguments: Namespace) -> int:
    if arguments.name is None:
        write_index(RULES, sys.stdout)
    elif rule := find(arguments.name) or find(arguments.name.upper()):
        write_page(rule, sys.stdout)
    else:
        raise unknown_rule(arguments.name)
    return 0
