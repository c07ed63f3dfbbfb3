#!/usr/bin/env bats
load common
load workflow

setup_file() {
	shop_capture shop
	shop_capture reordered -DREORDERED
	shop_capture uncached -DNO_CACHE
	# Two lines down, the first site of write_notes lands on the line of the second.
	mkdir moved
	(echo && echo && cat "$SOURCE/tests/programs/workflow/shop.c") >moved/shop.c
	SHOP_SOURCE=$PWD/moved/shop.c shop_capture moved -DNOTES=150
	SHOP_SOURCE=$PWD/moved/shop.c shop_capture stripped_later -s -DNOTES=150 -fstack-protector-all
	shop_capture stripped -s
	hostile_capture
}

setup() {
	link_captures
}

# changes BEFORE AFTER [OPTIONS...] FILTER
changes() {
	heapslack diff "$1.slack" "$2.slack" --format json "${@:3:$#-3}" | jq -c "${!#}"
}

CHANGED='[.rows[] | select(.footprint_bytes != 0) | [.blocks, .footprint_bytes, .status]]'

@test "two runs of one program do not differ, wherever it was loaded" {
	CAPTURE=again.slack capture shop
	for by in site type size module stack; do
		same "$(changes shop again --by $by '[.rows[].status] | unique')" '["same"]'
	done
	heapslack diff shop.slack again.slack | grep 'No row changed'
}

@test "the saving obtained stands beside the one predicted" {
	same "$(changes shop reordered '.rows[0] | [.function, .footprint_bytes,
		.predicted_saving_bytes, .obtained_saving_bytes]')" '["take_orders",-160000,160000,160000]'
	heapslack diff shop.slack reordered.slack >diff.txt
	grep -E -- '-160\.0 kB .* 160\.0 kB .* 160\.0 kB .*take_orders' diff.txt
	same "$(awk 'length > 100' diff.txt)" ""
}

@test "a row that is gone did not follow its advice to reorder" {
	shop_capture pooled -DPOOLED
	heapslack diff shop.slack "$BATS_FILE_TMPDIR/pooled.slack" >diff.txt
	run -1 grep -F 'advice followed' diff.txt
	grep -E 'take_orders .* gone$' diff.txt
}

# advised NAME "ARGUMENTS" [COMPILER FLAGS...]: leaves NAME.slack.
advised() {
	compile_as "$1" workflow/advised.c "${@:3}"
	# shellcheck disable=SC2086 # several arguments
	CAPTURE=$1.slack capture "$1" $2
}

CREDITS='[.rows[] | select(.predicted_saving_bytes) | [.function, .advice_followed, .obtained_saving_bytes]] | sort'

@test "less work is no saving obtained, and the change in blocks is named" {
	advised base '10000 60'
	advised half '5000 60'
	same "$(changes base half "$CREDITS")" \
		'[["copy_names",false,0],["fill_buffers",false,0],["take_orders",false,0]]'
	[[ $(changes base half .warnings) == *'number of blocks changed from 30,000 to 15,000 in 3 rows'* ]]
	heapslack diff base.slack half.slack >diff.txt
	run -1 grep -F 'advice followed' diff.txt
	grep -F 'number of blocks changed' diff.txt
}

@test "smaller blocks are credited, whatever their number" {
	advised base '10000 60'
	for count in 5000 10000 30000; do
		advised better "$count 56" -DREORDERED
		same "$(changes base better "$CREDITS")" \
			'[["copy_names",false,0],["fill_buffers",true,160000],["take_orders",true,160000]]'
	done
}

@test "bytes that only moved into a pool are not counted as saved" {
	advised base '10000 60'
	advised gathered '10000 60 pool'
	COLUMNS=200 heapslack diff base.slack gathered.slack |
		grep -F 'predicted at most 260.0 kB, obtained 260.0 kB (60.0 kB more moved'
}

@test "rows of different types are never matched" {
	advised base '10000 60'
	advised other '10000 60' -DREORDERED -DNAME=invoice
	for by in site stack type; do
		same "$(changes base other --by $by --filter take_orders '[.rows[] | [.type, .status]] | sort')" \
			'[["invoice","new"],["order","gone"]]'
	done
}

@test "sites are followed across a rebuild that moves their lines" {
	for by in site stack; do
		same "$(changes shop moved --by $by "$CHANGED")" '[[50,5600,"changed"]]'
	done
	same "$(changes shop moved '.rows[0] | [.before_footprint_bytes, .line]')" '[11200,43]'
}

@test "sites are followed across a rebuild of a stripped program" {
	same "$(changes stripped stripped_later "$CHANGED")" '[[50,5600,"changed"]]'
}

@test "a site that comes or goes is marked" {
	same "$(changes shop uncached "$CHANGED")" '[[-50,-200800,"gone"]]'
	same "$(changes uncached shop "$CHANGED")" '[[50,200800,"new"]]'
}

@test "a wrapper that only one run gives away is folded in both" {
	compile_as few workflow/callers.c -DFEW
	compile_as many workflow/callers.c
	CAPTURE=few.slack capture few
	CAPTURE=many.slack capture many
	same "$(CAPTURE=few.slack figure '.rows[].function')" obtain
	same "$(changes few many '[.rows[] | select(.status != "new") | [.function, .status]]')" \
		'[["first","same"]]'
}

@test "rows add up to the totals, which are after less before" {
	for by in site type size module stack; do
		# shellcheck disable=SC2016 # jq's variables
		same "$(changes uncached reordered --by $by '. as $d | [.totals | keys[] as $k |
			(.[$k] // 0) as $sum | ([$d.rows[] | .[$k] // 0] | add) == $sum and
			$sum == ($d.after[$k] // 0) - ($d.before[$k] // 0)] | all')" true
	done
}

@test "rows are ranked by the size of their change, and take report's options" {
	same "$(changes uncached reordered '[.rows[:2][].footprint_bytes]')" '[200800,-160000]'
	same "$(changes uncached reordered --sort waste '.rows[0].function')" '"take_orders"'
	same "$(changes uncached reordered --top 1 '.rows | length')" 1
	same "$(changes uncached reordered --filter take_orders --by type '[.rows[].type]')" '["order"]'
	same "$(changes shop reordered --allocator jemalloc '[.measured, .totals.footprint_bytes]')" \
		'[false,-160000]'
	heapslack diff shop.slack reordered.slack --format csv | head -1 | grep obtained_saving_bytes
}

@test "a diff prints no escape from a name" {
	heapslack diff shop.slack hostile.slack >diff.txt
	same "$(tr -cd '\033' <diff.txt)" ""
	grep -F '</script>' diff.txt
}

@test "a missing capture is named" {
	run -2 heapslack diff shop.slack absent.slack
	[[ $output == *absent.slack* ]]
}
