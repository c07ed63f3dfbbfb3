#!/usr/bin/env bats
# Whole Objective-C programs, against known sizes and GNUstep's own statistics.

load common

setup_file() {
	compile "$SOURCE/examples/people.m"
	compile real/plain_runtime.m
	compile_as statistics.so real/statistics.m -shared -fPIC
	"$SOURCE/tests/bench/make_inputs.py" 60000
}

# Prints "objects instance_size round16" for a class.
class_row() {
	figure --by class ".rows[] | select(.type == \"$1\") |
		\"\(.blocks) \(.instance_size) \(.round16_bytes / .blocks)\""
}

# differences PROGRAM ARGS...: prints each count on which heapslack and GNUstep differ, and by how
# much. GNUstep counts an object again when it is made immutable, so those totals are left out.
differences() {
	rm -f "$CAPTURE"
	limited env LD_PRELOAD="$AGENT $PROGRAMS/statistics.so" HEAPSLACK_OUTPUT="$CAPTURE" "$@" &>/dev/null
	{
		for view in total exit; do
			figure --by class --view $view ".rows[] | select(.type) | \"$view \(.type) \(.blocks)\""
		done
		awk '{ print "total", $1, -$2; print "exit", $1, -$3 }' statistics
	} | awk '{ sum[$1 " " $2] += $3 } END { for (key in sum) if (sum[key]) print key, sum[key] }' |
		grep -v '^total GSMutable' | sort
}

# Turning the statistics on makes a few objects that they miss: the same in every program.
agrees_with_gnustep() {
	same "$(differences "$@")" "$(mkdir idle && cd idle && differences /bin/true)"
	[ "$(wc -l <statistics)" -gt 40 ]
	[ "$(figure --by class --view total '[.rows[] | select(.type).blocks] | add')" -gt 100000 ]
}

@test "the example's classes have their known sizes and counts on GNUstep" {
	capture people
	same "$(class_row JZPerson)" '20000 16 16'
	same "$(class_row JZBoy)" '50000 24 32'
	same "$(class_row OSTestObject)" '30000 48 48'
	same "$(class_row NSObject)" '10000 8 16'
	same "$(figure '[.rows[] | select(.saving_bytes > 300000).advice]')" \
		'["drop name, name2, str: 48 -> 24","reorder: 48 -> 32"]'
	[[ $(figure '.findings[] | select(.kind == "trim").text') == *'(the peak stays as it is)' ]]
}

@test "the same classes have the same sizes on GCC's runtime alone" {
	capture plain_runtime
	same "$(class_row NSObject)" '100 8 16'
	same "$(class_row JZPerson)" '200 16 16'
	same "$(class_row JZBoy)" '500 24 32'
	same "$(class_row OSTestObject)" '300 48 48'
}

@test "in stripped lsar, at least 70% of the blocks at the peak have a method as their site" {
	capture lsar -j "$BATS_FILE_TMPDIR/files.zip" >/dev/null
	percent=$(figure '([.rows[] | select(.function // "" | test("^[-+]\\[")).blocks] | add) *
		100 / .totals.blocks | floor')
	echo "$percent%"
	((percent >= 70))
}

@test "lsar's objects, made and live, agree with GNUstep's statistics class by class" {
	agrees_with_gnustep lsar -j "$BATS_FILE_TMPDIR/files.zip"
}

@test "plparse's objects, made and live, agree with GNUstep's statistics class by class" {
	agrees_with_gnustep plparse "$BATS_FILE_TMPDIR/rows.plist"
}
