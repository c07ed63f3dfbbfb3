#!/usr/bin/env bats
# The only times that are asserted follow from the program's own sleeps.
# shellcheck disable=SC2016 # the variables are jq's
load common

RECORDS_BYTES=9600000
BUFFER_BYTES=9003008

setup_file() {
	compile time/phases.c
}

# The highest heap of the last 0.39 s, in which the program rests; then its peak and its end.
SPIKE='.timeline | last.seconds as $stop | [
	([(map(select(.seconds <= $stop - 0.39)) | last), (.[] | select(.seconds > $stop - 0.39))]
		| map(.footprint_bytes) | max < 400000),
	(map(.footprint_bytes) | max), last.footprint_bytes]'

@test "a spike ends where it did, with or without run" {
	for how in capture 'capture --no-contents' capture_raw; do
		$how phases build drop rest
		same "$(figure "$SPIKE")" "[true,$RECORDS_BYTES,0]"
	done
}

@test "a sampled run has the true total" {
	capture --sample 64KiB phases build drop rest
	same "$(figure "$SPIKE | [.[0], (.[1] / $RECORDS_BYTES * 100 | round), .[2] < 40000]")" '[true,100,true]'
}

@test "a spike between two polls is in the timeline, at its time" {
	capture --no-contents phases rest buffer rest
	same "$(figure "$SPIKE")" "[true,$BUFFER_BYTES,0]"
	same "$(figure '.timeline | max_by(.footprint_bytes).seconds >= 0.4')" true
}

@test "a spike that another thread frees ends where it did" {
	capture_raw phases build hand_over rest
	same "$(figure "$SPIKE | .[0]")" true
}

@test "times rise, and every row has a figure for each point" {
	capture phases table serve
	same "$(figure '(.timeline | map(.seconds)) as $times | [$times == ($times | unique),
		all(.rows[]; .timeline_bytes | length == ($times | length))]')" '[true,true]'
	same "$(figure '.rows[] | select(.function == "lose") | .timeline_bytes | map(values) |
		[. == sort, last]')" '[true,832000]'
}

@test "RSS is recorded beside the heap, without the agent's own" {
	for option in --no-contents --sample=64KiB; do
		capture "$option" phases build rest map
		same "$(figure '.timeline | map(select(.rss_bytes)) | [
			any(.rss_bytes - .footprint_bytes | . > 0 and . < 4000000),
			(map(.rss_bytes - .footprint_bytes) | max | . > 40000000 and . < 44000000)]')" '[true,true]'
	done
}

@test "RSS that is highest while the heap is low gets an account" {
	capture phases table map build
	same "$(figure '[.totals.footprint_bytes, (.highest_memory | .rss_bytes > 44000000, .live_bytes < 4100000)]')" \
		"[$((RECORDS_BYTES + 4001792)),true,true]"
}

@test "a long and busy run has few points" {
	capture phases table serve ripple serve ripple serve
	same "$(figure '.timeline | [length <= 500, last.seconds > 1.8, (map(.footprint_bytes) | max)]')" \
		"$(figure '[true, true, .totals.footprint_bytes]')"
}

@test "--sort growth ranks what keeps growing above what is large" {
	capture phases table serve
	same "$(figure --sort growth '.rows | [first.function, map(.keeps_growing)]')" '["lose",[true,false,false]]'
	same "$(figure '.rows[] | select(.function == "lose") | .growth_bytes | . > 400000 and . <= 832000')" true
	run -0 heapslack report "$CAPTURE" --sort growth
	[[ $output =~ GROWTH\ +GROWING && $output == *'Kept growing: lose (phases.c:'* ]]
	run -0 heapslack show "$CAPTURE" 1 --sort growth
	[[ $output == *'Over time: keeps growing'* ]]
}

@test "growth is told by type, by size and under a filter, and survives a merge" {
	CAPTURE=first.slack capture --no-contents phases table serve
	CAPTURE=second.slack capture --no-contents phases
	heapslack merge -o "$CAPTURE" second.slack first.slack
	same "$(figure --by size --sort growth '.rows[0] | [.min_requested, .keeps_growing]')" '[200,true]'
	same "$(figure --filter turn_over --sort growth '[.rows[].keeps_growing, (.notes | any(.kind == "growth"))]')" '[false,false]'
}

@test "a forked child's rows start from what it inherited" {
	capture phases table fork serve
	same "$(figure '.rows[] | select(.function == "load_table") | .timeline_bytes | map(values) | unique')" '[4001792]'
	same "$(figure --sort growth '.rows[0] | [.function, .keeps_growing]')" '["lose",true]'
}

@test "without polls, growth is unknown and the report says so" {
	capture_raw phases table build
	same "$(figure --sort growth '[.rows[0].growth_bytes, .notes[0].kind]')" '[null,"growth_unknown"]'
}

NEXT='[(.rows[0] | .saving_bytes, .phase_saving_bytes), (.savings | .certain + .observed),
	(.next_peak | .saving_bytes, .footprint_bytes, .sites[0].function)]'

@test "a saving is what the next peak leaves of it, whichever phase comes first" {
	local gain=$((RECORDS_BYTES - BUFFER_BYTES))
	for how in 'capture --no-contents' capture_raw; do
		for order in 'buffer build' 'build drop buffer' 'ripple build drop ripple buffer'; do
			# shellcheck disable=SC2086 # the phases are words
			$how phases $order
			same "$(figure "$NEXT | map(numbers |= (. / 10000 | round))")" \
				"[$(((gain + 5000) / 10000)),320,60,60,900,\"buffer\"]"
		done
	done
}

@test "the report and show name the next peak" {
	capture phases buffer build
	COLUMNS=400 run -0 heapslack report "$CAPTURE"
	[[ ${output//$'\n'  / } == *'whole run by only 597'*'The next peak is 9.0 MB at'*'made of buffer (phases.c:'* ]]
	COLUMNS=400 run -0 heapslack show "$CAPTURE" 1
	[[ ${output//$'\n'    / } == *'but the next peak is 9.0 MB'* ]]
}

# The kernel carries the launcher's peak RSS over an exec, and a sanitized one hides the program's.
# bats test_tags=once
@test "a phase of the same blocks, or of untouched memory, takes nothing from a saving" {
	for order in 'build drop build' 'untouched build'; do
		# shellcheck disable=SC2086 # the phases are words
		capture --no-contents phases $order
		same "$(figure "$NEXT")" '[3200000,3200000,3200000,null,null,null]'
	done
}
