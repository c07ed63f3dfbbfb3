AM_CFLAGS = -std=gnu11 -Wall -Wextra $(warning_cflags)
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_MAKEFLAGS = --no-print-directory
ARFLAGS = cr

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md packages.txt quickstart debian docs
check_PROGRAMS =
.PHONY: bench lint-flags

# Without make's own rules for programs, which would remake a folder X from a newer X.c.
%: %.c
%: %.o

include agent/build.am

if BUILD_TOOLS
include tools/build.am
include completions/build.am
dist_man_MANS = docs/heapslack.1
endif

include examples/build.am
include tests/build.am
include tests/bench/build.am
