#!/usr/bin/env bats
load common
load workflow

setup_file() {
	shop_capture shop
	shop_capture reordered -DREORDERED
	hostile_capture
	CAPTURE=jq.slack capture jq -n '[range(2000) | {key: tostring}] | length'
}

setup() {
	link_captures
}

pprof() {
	GOTOOLCHAIN=local limited go tool pprof "$@"
}

# The sum of each sample type, as pprof itself reads them.
pprof_totals() {
	pprof -raw "$1" | awk '/^ *-?[0-9]+ +-?[0-9]+ +-?[0-9]+( +-?[0-9]+)+: / {
		for (i = 1; i <= 4; i++) sum[i] += $i
	} END { printf "[%d,%d,%d,%d]", sum[1], sum[2], sum[3], sum[4] }'
}

TOTALS='.totals | [.footprint_bytes, .slack_bytes, .slack16_bytes, .blocks]'

@test "go tool pprof finds the totals of the JSON report" {
	for options in '--view peak' '--view total' '--allocator jemalloc' '--by type' --no-fold; do
		# shellcheck disable=SC2086 # an option and its value
		heapslack report jq.slack --format pprof -o heap.pb.gz $options
		# shellcheck disable=SC2086
		same "$(pprof_totals heap.pb.gz)" "$(CAPTURE=jq.slack figure $options "$TOTALS")"
	done
}

@test "pprof gets sample types, sites, lines and the type as a label" {
	heapslack report shop.slack -o heap.pb.gz
	pprof -raw heap.pb.gz >raw.txt
	grep -Fx 'footprint/bytes[dflt] slack/bytes slack16/bytes blocks/count padding/bytes' raw.txt
	pprof -top -lines -sample_index=blocks -tagfocus='type=^order$' heap.pb.gz >top.txt
	grep -E '^ +10000 .* take_orders .*shop\.c:31$' top.txt
	grep -E '^ +0 .* 10000 .* main ' top.txt
	run ! grep write_notes top.txt
}

@test "pprof gets what was read from the blocks" {
	compile workflow/gallery.cc -O0
	capture gallery
	heapslack report "$CAPTURE" --view exit -o heap.pb.gz
	for name in padding resident pinned duplicate spare unreachable; do
		total=$(pprof -top -unit=B -sample_index=$name heap.pb.gz | sed -n 's/.* of \([0-9]*\)B* total$/\1/p')
		same "$total" "$(figure --view exit ".totals.${name}_bytes")"
	done
}

@test "65,536 stacks fit Pyroscope's limits, and keep their site and totals" {
	compile workflow/branches.c
	COUNTS_ONLY=1 capture branches
	heapslack report "$CAPTURE" -o heap.pb.gz
	pprof -raw heap.pb.gz >raw.txt
	(($(grep -cE '^ +[0-9]+ +[0-9]+ .*: ' raw.txt) <= 16000))
	(($(zcat heap.pb.gz | wc -c) <= 4194304))
	same "$(grep -c '^Time:' raw.txt)" 0
	same "$(pprof_totals heap.pb.gz)" "$(figure "$TOTALS")"
	pprof -top -sample_index=blocks heap.pb.gz >top.txt
	grep -E '^ +65536 .* level_0$' top.txt
	grep -F '(callers folded)' top.txt
}

@test "5 MB of names fit Pyroscope's limit too" {
	local long
	long=$(printf 'x%.0s' {1..10000})
	{
		echo 'void *malloc(unsigned long); void *volatile kept;'
		printf "void f%s$long(void) { kept = malloc(20); }\n" {1..500}
		echo 'int main(void) {' f{1..500}"$long();" '}'
	} >long.c
	compile_as long "$PWD/long.c" -O0 -g0
	COUNTS_ONLY=1 capture long
	heapslack report "$CAPTURE" -o heap.pb.gz
	(($(zcat heap.pb.gz | wc -c) <= 4194304))
	same "$(pprof_totals heap.pb.gz)" "$(figure "$TOTALS")"
	pprof -top heap.pb.gz | grep -F '(small sites)'
}

@test "a diff in pprof holds the differences" {
	heapslack diff shop.slack reordered.slack -o change.pb.gz
	same "$(pprof_totals change.pb.gz)" '[-160000,0,0,0]'
}

@test "folded stacks run from the outermost caller and add up to the footprint" {
	heapslack report shop.slack --format folded >shop.folded
	grep -E '^_start;.*;main;take_orders 480000$' shop.folded
	grep -E ';main;write_notes 44800$' shop.folded
	same "$(heapslack report jq.slack --format folded | awk '{ sum += $NF } END { print sum }')" \
		"$(CAPTURE=jq.slack figure .totals.footprint_bytes)"
}

@test "each folded stack has one line" {
	heapslack report jq.slack --view total --no-fold -o jq.folded
	(($(wc -l <jq.folded) > 100))
	same "$(sed 's/ [0-9]*$//' jq.folded | sort | uniq -d)" ""
}

@test "folded stacks take another weight, and a diff has one number for each side" {
	heapslack report shop.slack --format folded --weight blocks | grep ';take_orders 10000$'
	heapslack diff shop.slack reordered.slack --format folded | grep ';take_orders 480000 320000$'
	run -2 heapslack report shop.slack --weight blocks
	[[ $output == *'--format folded'* ]]
}

@test "names stay one frame of text in both exports" {
	heapslack report hostile.slack --format folded | grep -F '<!--"\x1b[31m�:x 480000'
	heapslack report hostile.slack -o heap.pb.gz
	pprof -raw heap.pb.gz | grep -F '</script><img src=x onerror=alert(1)><!--"\x1b[31m�;x'
}

@test "a write error is reported in every format" {
	for format in pprof folded html; do
		run -2 heapslack report shop.slack --format $format -o /dev/full
		[[ $output == *'No space left on device'* ]]
	done
}
