# shellcheck disable=SC2016 # jq expands its own text
load common

export COUNTS_ONLY=1
CAPTURE=$BATS_FILE_TMPDIR/habits.slack

setup_file() {
	compile advice/habits.c
	capture habits
}

# advice FUNCTION [OPTIONS]
advice() {
	figure "${@:2}" ".rows[] | select(.function == \"$1\") | \"\(.saving_bytes // 0) \(.advice)\""
}

row_number() {
	figure "${@:2}" "[.rows[].function] | index(\"$1\") + 1"
}

# applies SOURCE TYPE...: runs the commands that show gives on a copy of the program, and compares
# the fall in footprint with the sum of the predicted savings.
applies() {
	local copy=$PWD/${1##*/} CAPTURE=before.slack predicted before saved
	cp "$SOURCE/tests/programs/${1%.*}".* .
	shift
	compile_as before "$copy"
	capture before
	predicted=$(figure '[.rows[] | select(.advice // "" | startswith("reorder")) | .saving_bytes] | add')
	before=$(figure .totals.footprint_bytes)
	for type in "$@"; do
		heapslack show "$CAPTURE" "$type" --format json | jq -r '.edits[].command'
	done | with_clang_tools sh -e
	compile_as after "$copy"
	CAPTURE=after.slack
	capture after
	saved=$((before - $(figure .totals.footprint_bytes)))
	echo "predicted $predicted, saved $saved"
	((predicted > 500000 && predicted * 100 >= saved * 98 && predicted * 100 <= saved * 102))
}

@test "the printed order of C structs saves what was predicted" {
	applies advice/records.c rec shape message line sample
}

# bats test_tags=once
@test "it does so on jemalloc and with clang" {
	LD_PRELOAD=libjemalloc.so.2 COMPILER=clang applies advice/records.c rec shape message line sample
}

@test "it does so for C++, with bases and inside containers" {
	applies advice/widgets.cc Entry Button Label
	run -0 heapslack show before.slack Entry
	[[ $output == *'It is part of these types'*'160.0 kB'*'list<Entry> node'* ]]
}

@test "a reordering that saves nothing here says so, and where it would" {
	same "$(advice pairs)" '0 reorder: 24 -> 16 saves nothing here, 160.0 kB on jemalloc'
	same "$(advice pairs --allocator jemalloc)" '160000 reorder: 24 -> 16'
}

@test "a page plus a header is shaved where that drops a class" {
	same "$(advice page_and_header --allocator jemalloc)" '204800 shave 8 B: 4104 -> 4096'
	same "$(advice page_and_header)" '0 8 B less saves nothing here, 204.8 kB on jemalloc'
	run -0 heapslack show "$CAPTURE" "$(row_number page_and_header --allocator jemalloc)" --allocator jemalloc
	[[ $output == *'carve the blocks'*'at most 203.2 kB'* ]]
}

@test "tail padding need not be shaved" {
	same "$(advice snugs --allocator jemalloc)" '160000 shave 1 B: 40 -> 32, if a member can go'
}

@test "giving up a whole member of a small struct is an upper bound" {
	same "$(advice boxes --allocator glibc)" '160000 shave 8 B: 48 -> 40, if a member can go'
	same "$(figure --allocator glibc --filter boxes '.rows[].saving_is_upper_bound')" true
}

# scaled_advice RECORDS BYTES
scaled_advice() {
	local CAPTURE=scale.slack
	capture scale "$@"
	advice records --allocator glibc
}

@test "a small saving is given in a small heap, and a fair one in any heap" {
	compile advice/scale.c
	same "$(scaled_advice 2 500000)" '32 reorder: 56 -> 32'
	same "$(scaled_advice 1000 500000000)" '16000 reorder: 56 -> 32'
	[[ $(heapslack report scale.slack) == *'much is never touched'* ]]
}

@test "sizes that follow the input, and slack that may be in use, get no advice" {
	same "$(advice sizes_from_input --allocator jemalloc)" '0 null'
	same "$(advice measured_by_program --allocator jemalloc)" '0 null'
}

@test "pooling and using slack are upper bounds" {
	same "$(advice short_names --allocator glibc)" '270000 store inline or pool'
	same "$(advice growing --allocator jemalloc)" '130500 use the slack: grow to malloc_size'
	run -0 heapslack show "$CAPTURE" "$(row_number short_names)"
	[[ $output == *'Saves at most 270.'* ]]
}

@test "pages that are never touched are no saving" {
	same "$(advice mostly_untouched --allocator mimalloc)" '0 none: 344.1 kB of slack is never touched'
}

@test "rows are ranked by saving, and save less than they cost" {
	for by in site type size module stack; do
		same "$(figure --by $by --allocator jemalloc '(.totals.footprint_bytes / 200 | floor) as $least |
			[.rows[].saving_bytes // 0 | if . < $least then 0 else . end] | . == (sort | reverse)')" true
		same "$(figure --by $by --allocator jemalloc 'all(.rows[]; .saving_bytes < .footprint_bytes)')" true
	done
}

@test "show draws holes and tail padding, however the type is typed" {
	for name in pair 'struct pair' 'struct pair *' PAIR "$(row_number pairs)"; do
		run -0 heapslack show "$CAPTURE" "$name"
		[[ $output == *'1      7  .  (hole)'*'17      7  .  (tail padding)'* ]]
		[[ $output == *'a....... bbbbbbbb c.......'*'ac...... bbbbbbbb'*'pairs  habits.c:'* ]]
	done
}

@test "where only the size fits, show lists candidates and takes the user's word" {
	local row=("$(row_number anonymous_pairs --allocator jemalloc)" --allocator jemalloc)
	run -0 heapslack show "$CAPTURE" "${row[@]}"
	[[ $output == *'type is not known'*'--type NAME'*'  pair  '* ]]
	run -0 heapslack show "$CAPTURE" "${row[@]}" --type pair
	[[ $output == *'reorder: 24 -> 16. Saves 80.0 kB'*'named with --type'* ]]
	run -2 heapslack show "$CAPTURE" "${row[@]}" --type snug
	[[ $output == *'snug is 40 bytes, which fits none'* ]]
}

@test "show refuses a row or a type that is not there" {
	run -2 heapslack show "$CAPTURE" 999
	[[ $output == 'heapslack: there is no row 999'* ]]
	run -2 heapslack show "$CAPTURE" nonesuch
	[[ $output == "heapslack: the capture has no type 'nonesuch'"* ]]
}
