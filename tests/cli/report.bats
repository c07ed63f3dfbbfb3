# heapslack report: grouping, folding, selecting and printing.
# shellcheck disable=SC2016,SC2154 # jq and inner shells expand their own text; bats sets stderr

load common

setup_file() {
	load common
	compile report/shop.c
	compile report/two_sizes.c
	compile report/containers.cc
	CAPTURE=$BATS_FILE_TMPDIR/shop.slack capture shop
}

setup() {
	cp "$BATS_FILE_TMPDIR/shop.slack" "$CAPTURE"
}

# sites [REPORT OPTIONS]: blocks by function.
sites() {
	figure "$@" '.rows | group_by(.function) | map("\(.[0].function)=\(map(.blocks) | add)") | join(" ")'
}

widest() {
	wc -L
}

@test "wrappers are folded, and a constructor with many callers is a site" {
	same "$(sites)" "add_buffer=20 add_line=10 record_new=6000"
	same "$(figure '.wrappers | map(sub("^_*(GI___)?"; "")) | sort')" '["fetch","obtain","strdup"]'
}

# bats test_tags=extended
@test "a small program's wrappers are folded, and its constructors are not" {
	local compiler level
	for compiler in gcc clang; do
		for level in -O0 -O2; do
			COMPILER=$compiler compile report/few_callers.c $level
			capture few_callers
			same "$(sites)" "large=20 lone=10 node_alloc=40 small=30 string_new=1006 via_malloc=1"
		done
	done
}

@test "wrappers without a name are folded too" {
	compile_as bare report/shop.c -s
	capture --no-contents bare
	same "$(figure '[.rows[].blocks] | sort')" "[10,20,3000,3000]"
	same "$(figure '[.rows[].function | test("^bare\\+0x")] | all')" true
	[[ $(heapslack report "$CAPTURE") == *"bare is stripped"* ]]
}

@test "the C++ library is folded" {
	capture containers
	[[ $(sites --filter fill_) =~ ^fill_index[^\ ]*=200\ fill_orders[^\ ]*=101$ ]]
	# Its emergency pool for exceptions is not the loader's, which only called the constructor.
	same "$(figure '[.rows[].module | select(startswith("ld-"))]')" '[]'
}

@test "--no-fold shows direct callers, and --fold adds wrappers" {
	same "$(sites --no-fold --filter obtain)" "fetch=3030"
	same "$(sites --fold record_new --fold 'add_*')" "main=6030"
	[[ $(figure --fold nonesuch '.warnings[]') == *"matches no site"* ]]
}

@test "each view counts its own blocks" {
	same "$(sites --view exit)" "add_buffer=19 add_line=10 record_new=6000"
	same "$(sites --view total)" "add_buffer=20 add_line=10 churn=500 record_new=6000"
	heapslack report "$CAPTURE" --view total --filter churn | grep -F '[100% short-lived]'
}

@test "a row has the figures and the source of its site" {
	same "$(figure --filter add_buffer '.rows[] | [.requested_bytes, .round16_bytes, .slack16_bytes,
		.usable_bytes, .slack_bytes, .overhead_bytes, .footprint_bytes, .module, .padding_bytes == null or .padding_bytes == 0]')" \
		'[82080,82240,160,82080,0,160,82240,"shop",true]'
	same "$(figure --filter add_buffer '.rows[].line')" \
		"$(grep -n 'obtain(4104)' "$SOURCE/tests/programs/report/shop.c" | cut -d: -f1)"
}

@test "rows add up to the same totals in every grouping" {
	for options in --view=peak --view=exit --view=total --allocator=jemalloc; do
		local totals
		totals=$(figure "$options" .totals)
		for by in site type class size module stack; do
			same "$(figure "$options" --by $by '. as $report | .totals |
				with_entries(.key as $key | .value = ([$report.rows[][$key]] | add))')" "$totals"
		done
	done
}

@test "--by size and --by stack split a site" {
	same "$(figure --by size '[.rows[].min_requested] | sort')" "[2,6,15,24,100,4104]"
	same "$(figure --by stack --filter record_new '[.rows[] | [.blocks, .stack[0,1].function]] | [length, unique]')" \
		'[6,[[1000,"record_new","main"]]]'
}

@test "--sort ranks any report, and show numbers the rows alike" {
	local -A keys=([saving]=.saving_bytes [footprint]=.footprint_bytes
		[waste]='.slack_bytes + .overhead_bytes + .padding_bytes')
	for key in "${!keys[@]}"; do
		for options in --view=peak --view=total --by=size --allocator=jemalloc; do
			same "$(figure --sort "$key" "$options" "[.rows[] | ${keys[$key]}] | . == (sort | reverse)")" true
		done
	done
	run -0 heapslack report "$CAPTURE" --sort ' Waste'
	[[ $output == *WASTE*'show capture.slack 1 --sort waste' ]]
	[[ $(heapslack show "$CAPTURE" 2 --sort footprint | head -1) == *"$(figure --sort footprint '.rows[1].function')"* ]]
}

@test "every note is in the text, the JSON and the page, and beside the CSV" {
	compile_as bare report/shop.c -s
	COUNTS_ONLY=1 capture bare
	set -- "$CAPTURE" --fold nonesuch
	same "$(figure --fold nonesuch '[.notes[] | [.kind, .level]]')" \
		'[["unused_fold","warning"],["no_symbols","remark"],["wrappers","remark"]]'
	COLUMNS=500 heapslack report "$@" >text
	heapslack report "$@" --format html >page 2>/dev/null
	heapslack report "$@" --format csv >/dev/null 2>errors
	figure --fold nonesuch '.notes[].text' >notes
	while read -r note; do
		same "$(grep -lF -- "$note" text page errors | xargs)" 'text page errors'
	done <notes
}

@test "--top cuts the rows and leaves the totals" {
	same "$(figure --top 1 '[(.rows | length), .totals.blocks]')" "[1,6030]"
}

@test "a site whose size was asked for is marked" {
	same "$(figure '[.rows[] | select(.size_asked) | .function]')" '["add_line"]'
}

@test "a model is labelled as one" {
	same "$(figure --allocator ' JEmalloc' --filter add_buffer '[.allocator, .measured, .totals.footprint_bytes]')" \
		'["jemalloc",false,102400]'
	same "$(figure '[.schema, .allocator, .measured, .complete, .warnings]')" '[1,"glibc",true,true,[]]'
}

@test "sampled figures are scaled, and lie within their stated error" {
	capture --sample 16KiB two_sizes
	same "$(figure .measured)" false
	same "$(figure --view total --filter small '.totals.footprint_bytes % .totals.blocks')" 0
	# Three times the 95% interval is six standard deviations.
	local within='.rows[0] | (.footprint_bytes - $exact | fabs) < 3 * .sampling_error_bytes and .sampling_error_bytes < $exact / 10'
	same "$(figure --view total --filter small "32000000 as \$exact | $within")" true
	same "$(figure --view total --filter large "40032000 as \$exact | $within")" true
}

# bats test_tags=once,extended
@test "stacks that leave out recursion say so where they are shown" {
	capture clang++ -fsyntax-only -x c++ - <<<'#include <regex>'
	same "$(figure '[.complete, .warnings]')" '[true,[]]'
	[[ $(figure --by stack --top 1 '[.complete, .warnings]') == '[true,'*'fewer times"]]' ]]
	[[ $(heapslack show "$CAPTURE" 1 | tr -s ' \n' ' ') == *'fewer times.'* ]]
}

@test "the first screen fits the terminal and has the headline" {
	run -0 heapslack report "$CAPTURE"
	[[ $output == "shop: peak heap "*"in 6,030 blocks, glibc"*data*padding*rounding*"malloc headers"* ]]
	[[ $output == *"in 16-byte classes"*16-BYTE*COSTS*"Folded wrappers"*"heapslack show capture.slack 1" ]]
	(($(widest <<<"$output") <= 100))
	(($(COLUMNS=50 heapslack report "$CAPTURE" --by stack | widest) <= 50))
}

@test "a saving too small to matter does not lead, and the report says that none matters" {
	compile report/ranks.c
	COUNTS_ONLY=1 capture ranks
	same "$(figure '[.rows[:2][].saving_bytes]')" '[0,6400]'
	same "$(figure --sort saving '[.rows[:2][].saving_bytes]')" '[6400,0]'
	run -0 heapslack report "$CAPTURE"
	[[ $output == *'Nothing is worth changing'* && $output != *modelled:* ]]
	[[ $(heapslack report "$CAPTURE" --allocator musl) == *modelled:*jemalloc*apple* ]]
}

@test "another allocator is named only where it takes much less" {
	compile report/ranks.c
	COUNTS_ONLY=1 capture ranks cells
	run -0 heapslack report "$CAPTURE"
	[[ $output == *'modelled: on '*' the same blocks take 13.'?' MB, 41% less'* ]]
	[[ $output != *'Nothing is worth changing'* ]]
}

@test "rows give way until the first screen has 32 lines, but not the three largest" {
	capture python3 -c 'import json; kept = [json.dumps([i] * 200) for i in range(5000)]'
	run -0 heapslack report "$CAPTURE"
	(($(wc -l <<<"$output") <= 32))
	(($(heapslack report "$CAPTURE" --top 40 | wc -l) > 40))
	for number in $(figure '.rows | to_entries | sort_by(-.value.footprint_bytes)[:3][].key + 1'); do
		grep -q "^ *$number  " <<<"$output"
	done
}

@test "colour is for terminals without NO_COLOR" {
	on_terminal() {
		TERM=xterm script -qec "heapslack report $CAPTURE" /dev/null | tr -dc '\033' | wc -c
	}
	same "$(on_terminal)" 2
	same "$(NO_COLOR=1 on_terminal)" 0
}

@test "hostile names stay text" {
	local name=$'=1+1,"\e[2J\n\xff'
	cp "$PROGRAMS/shop" "$name"
	capture "./$name"
	for format in text json csv; do
		heapslack report "$CAPTURE" --by module --format $format -o output
		iconv -f UTF-8 -t UTF-8 output >/dev/null
		run -1 grep -c $'\e' output
	done
	same "$(python3 -c 'import csv; print(next(csv.DictReader(open("output")))["module"])')" "'"'=1+1,"\x1b[2J\x0a�'
	same "$(figure '.rows[0].module')" $'=1+1,"\e[2J\n�'
}

@test "CSV has the JSON's columns and figures" {
	heapslack report "$CAPTURE" -o rows.csv
	same "$(head -1 rows.csv)" "$(figure '.rows[0] | del(.timeline_bytes) | keys_unsorted | join(",")')"
	same "$(tail -n +2 rows.csv | cut -d, -f1,8)" "$(figure '.rows[] | "\(.blocks),\(.footprint_bytes)"')"
}

@test "a write error is reported, and an earlier file survives it" {
	run -2 sh -c 'heapslack report "$0" >/dev/full' "$CAPTURE"
	same "$output" "heapslack: cannot write the output: No space left on device"
	mkdir out
	echo good >out/report.json
	run -2 bash -c 'ulimit -f 1; heapslack report "$0" -o out/report.json' "$CAPTURE"
	[[ $output == *"File too large" ]]
	same "$(ls -A out) $(<out/report.json)" "report.json good"
	run -2 heapslack report "$CAPTURE" -o "./$CAPTURE"
	same "$(figure .complete)" true
}

@test "a wrong option gets one line that names it" {
	for option in --by=colour --sort=colour --view=never --allocator=mine --top=-1 --format=xml --process=nobody --sysroot=/none --bogus; do
		run --separate-stderr -2 heapslack report "$CAPTURE" "$option"
		same "$output ${#stderr_lines[@]}" " 1"
		[[ $stderr == *"${option%=*}"* ]]
	done
}

@test "every command has help with examples" {
	[[ $(heapslack --version) =~ ^heapslack\ [0-9] ]]
	for command in run report show diff check merge top explain agent-path; do
		heapslack --help | grep "^  $command "
		[[ $(heapslack $command --help) == *Examples:*"heapslack $command"* ]]
	done
}
