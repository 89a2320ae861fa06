"""The checks of lessons 1 to 9 under one name, for copies of those lessons that say `from course import check`."""

# ruff: noqa: F403

from course.checks.audit import *
from course.checks.bitstream import *
from course.checks.bug_reports import *
from course.checks.container import *
from course.checks.control_flow import *
from course.checks.listings import *
from course.checks.packing import *
from course.checks.resources import *
from course.checks.validation import *
