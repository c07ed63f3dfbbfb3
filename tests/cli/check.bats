#!/usr/bin/env bats
load common
load workflow

# The shop's footprint is 725,600 bytes and its slack 2,000; without the cache, 524,800 and 1,600.
setup_file() {
	shop_capture shop
	shop_capture uncached -DNO_CACHE
	compile run/memory.c
	compile run/waiter.c
}

setup() {
	link_captures
}

@test "a budget holds up to its last byte" {
	run -0 heapslack check shop.slack --max-footprint 725600 --max-slack 2000
	run -1 heapslack check shop.slack --max-footprint 725599
	run -1 heapslack check shop.slack --max-footprint 725600 --max-slack 1999
}

@test "sizes and percentages are read as people type them" {
	for size in 726kB '709 KiB' 0.7m 1.5g ' 20 MB ' 725,600; do
		run -0 heapslack check shop.slack --max-footprint "$size"
	done
	run -1 heapslack check shop.slack --max-footprint 725kB
	run -0 heapslack check shop.slack --max-slack '0.28 %'
	run -1 heapslack check shop.slack --max-slack .27%
}

@test "a broken budget names its largest rows first" {
	run -1 heapslack check shop.slack --max-slack 1kB
	[[ $output == *FAIL*'1.2 kB'*write_notes*shop.c:43*fill_cache* && $output != *take_orders* ]]
}

@test "growth is held against a baseline, and only rows that grew are named" {
	run -0 heapslack check shop.slack --baseline uncached.slack --max-growth 39%
	run -0 heapslack check uncached.slack --baseline shop.slack --max-growth 0
	run -1 heapslack check shop.slack --baseline uncached.slack --max-growth 38%
	[[ $output == *fill_cache* && $output != *take_orders* ]]
}

@test "a filter narrows the budget, also to a site that the baseline lacks" {
	run -0 heapslack check shop.slack --filter fill_cache --max-footprint 200800
	run -1 heapslack check shop.slack --filter fill_cache --baseline uncached.slack --max-growth 50%
}

@test "a filter that matches nothing never passes" {
	run -2 heapslack check shop.slack --filter renamed_function --max-footprint 1g
	[[ $output == *renamed_function* ]]
}

@test "an incomplete capture never passes, as the subject or as the baseline" {
	compile workflow/branches.c
	(ulimit -f 256 && CAPTURE=cut.slack capture_raw branches)
	same "$(CAPTURE=cut.slack figure .complete)" false
	run -2 heapslack check cut.slack --max-footprint 1g
	[[ $output == *cut.slack*incomplete* ]]
	run -2 heapslack check shop.slack --baseline cut.slack --max-growth 1g
	[[ $output == *cut.slack*incomplete* ]]
}

@test "after a crash or SIGKILL a budget can fail, but not pass" {
	for signal in 6 9 11; do
		for profiler in capture capture_raw; do
			rm -f "$CAPTURE"
			run -$((128 + signal)) $profiler memory $signal
			run -1 heapslack check "$CAPTURE" --max-footprint 999
			run -2 heapslack check "$CAPTURE" --max-footprint 1g
			[[ $output == *"no budget can pass"* && $output != *"pass: footprint"* ]]
		done
	done
	capture sh -c 'memory heap; memory 11; exec memory' 2>/dev/null
	run -2 heapslack check "$CAPTURE" --max-footprint 1g
	run -0 heapslack check "$CAPTURE" --max-footprint 1g --process sh
}

@test "a program that was asked to stop, or is still running, can pass" {
	run -143 capture memory 15
	run -0 heapslack check "$CAPTURE" --max-footprint 1g
	CAPTURE=live.slack capture_raw waiter >/dev/null 3>&- &
	eventually test -s ready
	heapslack merge live.slack -o snapshot.slack
	for source in live.slack snapshot.slack "$(<ready)"; do
		run -0 heapslack check "$source" --max-footprint 1g
	done
	touch go
	wait $!
}

@test "memory outside malloc cannot make a footprint budget pass" {
	CAPTURE=small.slack capture memory
	for profiler in capture_raw capture; do
		$profiler memory own
		run -2 heapslack check "$CAPTURE" --max-footprint 10MB
		[[ $output == *"outside malloc"* ]]
	done
	run -2 heapslack check "$CAPTURE" --baseline small.slack --max-growth 1MB
	run -0 heapslack check "$CAPTURE" --baseline "$CAPTURE" --max-growth 1MB
	run -0 heapslack check "$CAPTURE" --max-footprint 70MB
	run -1 heapslack check "$CAPTURE" --max-footprint 999
	run -0 heapslack check small.slack --max-footprint 1008
	capture memory file
	run -0 heapslack check "$CAPTURE" --max-footprint 1008
}

@test "a check that is not fully stated is an error" {
	run -2 heapslack check shop.slack
	run -2 heapslack check shop.slack --max-growth 2%
	run -2 heapslack check shop.slack --baseline uncached.slack --max-footprint 1g
	for limit in 2% -1 lots ''; do
		run -2 heapslack check shop.slack --max-footprint "$limit"
		[[ $output == *--max-footprint* ]]
	done
	run -2 heapslack check shop.slack --max-slack nan%
}
