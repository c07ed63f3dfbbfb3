# For the tests of names and debug files.
# shellcheck disable=SC2034 # the variables are for the tests

INLINED='innermost inlined.c:10, middle inlined.c:17, outer inlined.c:28, main inlined.c:34 record'

# The four innermost frames and the type of inlined.c's block.
inlined_block() {
	figure --view exit --by stack --no-fold "$@" '.rows[] | select(.requested_bytes == 24) |
		([.stack[:4][] | "\(.function) \(.file // "" | sub(".*/"; "")):\(.line)"] | join(", ")) +
		" \(.type)" | gsub("program\\+0x\\w+ :null"; "?")'
}

build() {
	"${COMPILER:-gcc}" -g -O2 -o program "$SOURCE/tests/programs/symbols/inlined.c" "$@"
}

record() {
	rm -f "$CAPTURE"
	capture_raw ./program
}

build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

split_off() {
	mkdir -p "$(dirname "$1")"
	objcopy --only-keep-debug program "$1"
	strip program
}

# What merge says of the capture's modules.
warnings() {
	heapslack merge "$CAPTURE" -o merged.slack "$@" 2>&1
}
