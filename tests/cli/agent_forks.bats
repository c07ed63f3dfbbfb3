#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # a test that sets CAPTURE means it for itself alone
# shellcheck disable=SC2034,SC2016 # variables are shared with the loaded files, or are jq's

load common
load agent

setup_file() {
	compile agent/forks.c -fno-builtin
}

# footprints PID: at the peak and at the end.
footprints() {
	for view in peak exit; do
		figure --process "$1" --view $view .totals.footprint_bytes
	done | xargs
}

@test "in a random family, every process has the heap that its own books say" {
	for seed in 1 2; do
		capture forks random_family $seed >books
		same "$(figure '.processes[] | "\(.pid) \(.peak_footprint_bytes)"' | sort)" \
			"$(cut -d ' ' -f 1,2 books | sort)"
		while read -r pid peak end; do
			same "$(footprints "$pid")" "$peak $end"
		done < <(sed -n '1~4p' books)
		sum=$(awk '{ peak += $2; end += $3 } END { print peak, end }' books)
		same "$(footprints all)" "$sum"
		heapslack merge "$CAPTURE" "$CAPTURE" -o twice.slack
		same "$(CAPTURE=twice.slack figure --process all .totals.footprint_bytes)" $((2 * ${sum% *}))
	done
}

@test "a child inherits what other threads had at the very fork" {
	capture forks among_threads >books
	while read -r pid reachable _; do
		read -r first _ < <(counts peak counted --process "$pid")
		read -r left _ < <(counts exit counted --process "$pid")
		same "$((first - left)) $((left <= 3))" "$reachable 1"
	done <books
}

@test "a child's capture is a few pages, whatever its parent's stacks" {
	pid=$(CAPTURE=%p.slack profile forks many_stacks 14 3 | tail -n 1 | cut -d ' ' -f 1)
	CAPTURE=$pid.slack
	(($(stat -c %s "$CAPTURE") <= 49152))
	same "$(counts total), $(counts exit)" "1 1000, 16384 656320"
}

@test "a child's capture without its parent's names the file that it needs" {
	pid=$(CAPTURE=%p.slack profile forks many_stacks 1 1 | cut -d ' ' -f 1)
	mkdir elsewhere
	mv "$pid.slack" elsewhere
	run -2 heapslack report "elsewhere/$pid.slack"
	[[ $output == *"continues the capture of process"*elsewhere/$(echo *.slack)* ]]
}

@test "a thousand children stay apart, and share what they inherited" {
	pid=$(capture forks many_stacks 14 1000 | tail -n 1 | cut -d ' ' -f 1)
	(($(stat -c %s "$CAPTURE") < 200000))
	same "$(counts exit counted --process "$pid")" "16384 656320"
	same "$(counts exit counted --process all)" "$((1001 * 16384)) $((1000 * 656320 + 655360))"
}
