# Shared by every bats file through `load common`. Each test starts in an empty folder of its own.
# shellcheck disable=SC2034 # the variables are for the tests

bats_require_minimum_version 1.8.0

SOURCE=$(realpath "${BASH_SOURCE[0]%/*}/../..")
BUILD=${HEAPSLACK_BUILD:-$SOURCE/build}
HEAPSLACK=$BUILD/heapslack
AGENT=$BUILD/libheapslack.so
# Where `compile` puts programs; shared by the tests of one file.
PROGRAMS=$BATS_FILE_TMPDIR/programs
# What `capture` writes and `figure` reads. For another file: CAPTURE=after.slack capture ...
CAPTURE=capture.slack

export PATH=$PROGRAMS:$BUILD:$PATH:/usr/sbin
export LC_ALL=C.UTF-8
unset HEAPSLACK_OUTPUT HEAPSLACK_SAMPLE DEBUGINFOD_URLS NO_COLOR COLUMNS
mkdir -p "$PROGRAMS"
cd "${BATS_TEST_TMPDIR:-$BATS_FILE_TMPDIR}" || exit

# limited COMMAND...: ends a command that hangs, after TIME_LIMIT seconds, with status 124.
limited() {
	timeout --kill-after 5 "${TIME_LIMIT:-120}" "$@"
}

# eventually COMMAND...: retries until the command succeeds; fails after TIME_LIMIT seconds.
eventually() {
	local deadline=$((SECONDS + ${TIME_LIMIT:-60}))
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.05
	done
}

# compile_as NAME SOURCE [FLAGS...]: builds a C, C++ or Objective-C file as $PROGRAMS/NAME.
# SOURCE is absolute or under tests/programs. FLAGS come last, so they may add libraries or
# override -O0. COMPILER replaces gcc or g++. Objective-C gets GNUstep if it imports Foundation.
compile_as() {
	local name=$1 source=$2 compiler=gcc language=()
	shift 2
	[[ $source == /* ]] || source=$SOURCE/tests/programs/$source
	case $source in
	*.c) language=(-std=gnu11 -D_GNU_SOURCE) ;;
	*.cc | *.cpp) compiler=g++ language=(-std=gnu++17) ;;
	*.m)
		language=(-std=gnu11 -lobjc)
		if grep -q '<Foundation/' "$source"; then
			language+=(-isystem "$(gnustep-config --variable=GNUSTEP_SYSTEM_HEADERS)"
				-fconstant-string-class=NSConstantString -fobjc-exceptions -lgnustep-base)
		fi
		;;
	esac
	"${COMPILER:-$compiler}" -g -O0 -Wall -Wextra -Werror -pthread -I"$SOURCE" -I"$SOURCE/include" \
		-o "$PROGRAMS/$name" "$source" "${language[@]}" "$@"
}

# compile SOURCE [FLAGS...]: the same, named after the file. `compile counts/leak.c` gives `leak`.
compile() {
	local file=${1##*/}
	compile_as "${file%.*}" "$@"
}

# with_clang_tools COMMAND...: Debian keeps their plain names beside the real clang.
with_clang_tools() {
	PATH=$PATH:$(dirname "$(realpath "$(command -v clang)")") "$@"
}

# capture [RUN OPTIONS] PROGRAM ARGS...: profiles into $CAPTURE, with the program's output and status.
# With COUNTS_ONLY set, nothing is read: for programs whose blocks hold no real data.
capture() {
	limited "$HEAPSLACK" run --quiet ${COUNTS_ONLY:+--no-contents} -o "$CAPTURE" "$@"
}

# capture_raw PROGRAM ARGS...: the same under the bare agent, without the launcher.
capture_raw() {
	limited env LD_PRELOAD="$AGENT" HEAPSLACK_OUTPUT="$CAPTURE" "$@"
}

# figure [REPORT OPTIONS] FILTER: applies a jq filter to the JSON report of $CAPTURE.
figure() {
	local -
	set -o pipefail
	limited "$HEAPSLACK" report "$CAPTURE" --format json "${@:1:$#-1}" | jq -rc "${!#}"
}

# same ACTUAL EXPECTED: like [ = ], but a failure shows both.
same() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n  actual: %s\n' "$2" "$1" >&2
	return 1
}
