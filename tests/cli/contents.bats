# Looking inside the blocks: each finding against the real fall after the change.

load contents

setup_file() {
	load contents
	compile_scenes contents/savings.cc -O1
}

@test "equal strings are counted, priced and traced to their member" {
	predicts duplicates
	same "$(findings duplicates)" "40,000 strings, 50 distinct: intern them; held by Tag.kind"
	same "$(figure '[.totals.duplicate_bytes, .contents.coverage, .rows[0].findings[0].certainty]')" '[1917600,1,"observed"]'
}

@test "an interned std::string becomes a pointer, and its member is named without namespaces" {
	predicts labels
	[[ $(findings duplicates) == "40,000 strings, 10,"???" distinct: intern them; held by Label.text" ]]
}

@test "structs that start with a letter are not called strings" {
	capture scenes switches
	same "$(findings duplicates)" "5,000 blocks, 20 distinct: share them"
}

@test "a vector's spare capacity is found though it holds old elements" {
	predicts capacity
	same "$(findings spare_capacity)" "vector<Point> in Series.points is 8% full: reserve less, or shrink_to_fit"
}

@test "a string's spare capacity is found" {
	predicts strings
	[[ $(findings spare_capacity) == *"in Note.text is 1"?"% full"* ]]
}

@test "each of many strings of uneven lengths counts once" {
	predicts uneven_strings
}

@test "a pointer, a length and a capacity show spare capacity" {
	predicts buffers
	[[ $(findings spare_capacity) == *"in Buffer.items is 6% full"* ]]
}

@test "a hash table's idle buckets are found" {
	predicts buckets
	[[ $(findings spare_capacity) == *"in Index.table is at most 2% full: reserve fewer slots"* ]]
}

@test "a tail that repeats one element is spare" {
	predicts tails
	[[ $(findings spare_capacity) == *"in Line.cells is 10% full, and the rest is zero or repeats one element"* ]]
}

@test "members that never change save a size class together, and neither does alone" {
	predicts unused
	same "$(findings unused_member)" "Node.hook is null in all 40,000: drop it
Node.version has the same value in all 40,000: drop it"
	same "$(figure '.rows[0] | [.advice, [.findings[] | select(.advised) | .saving_bytes]]')" '["drop hook, version: 40 -> 24",[0,0]]'
}

@test "a container that is nearly always empty is a rare member" {
	predicts rare
	same "$(findings rare_member)" "Item.extra is empty in 99.2%: move it out of line"
}

@test "members that move out together pay for the block that they share" {
	predicts rare_pair
	same "$(figure '.rows[0].advice')" "move out left, right: 208 -> 24"
}

@test "a member that comes into use after the peak is not called unused" {
	capture stripped later
	same "$(figure '[.rows[].findings[] | select(.kind == "unused_member") | .member] | sort')" '["+16","+24"]'
	capture scenes later
	same "$(findings unused_member)" "Job.spare is zero in all 40,000: drop it"
	same "$(findings narrow_member)" "Job.phase never needs more than 8 bits: one byte would do"
}

@test "small numbers, negative ones and flags are narrow" {
	predicts narrow
	same "$(findings narrow_member)" "Counter.change never needs more than 8 bits: one byte would do
Counter.hits never needs more than 8 bits: one byte would do
Counter.is_open is a flag, 0 or 1: one byte would do
Counter.size never needs more than 16 bits: two bytes would do"
}

@test "many small maps are priced as sorted vectors" {
	predicts maps
	[[ $(findings small_container) == "20,000 maps in Env.bindings hold 4 entries each: a sorted vector saves "* ]]
}

@test "the members of an array's elements are judged too" {
	predicts elements
	same "$(findings unused_member)" "Sample.cache is null in all 400,000: drop it"
}

@test "dense random data gets no finding" {
	finds_nothing scenes dense
	finds_nothing stripped dense
}

@test "arrays of numbers that only begin like one text are no duplicates" {
	compile contents/numbers.c -s
	capture numbers
	same "$(figure '[.totals.duplicate_bytes, .rows[0].findings[0].kind]')" '[0,"spare_capacity"]'
}

@test "a stripped program gets duplicates, capacity and members by offset" {
	for scene in duplicates capacity strings buckets tails narrow; do
		predicts $scene stripped
	done
	same "$(figure '[.rows[].findings[] | select(.kind == "narrow_member") | .member] | sort')" '["+16","+24","+32","+40"]'
}

@test "show marks the members on the byte map, and a shave names the one that can go" {
	capture scenes rare
	run -0 heapslack show "$CAPTURE" Item
	[[ $output == *"extra"*"empty in 99.2%"* ]]
	capture scenes elements
	run -0 heapslack show "$CAPTURE" Sample
	[[ $output == *"aaaaaaaa --------"* ]]
}

@test "no contents reach a capture or a report, unless examples are asked for" {
	for scene in duplicates unused; do
		capture scenes $scene
		tail -c +25 "$CAPTURE" | zstd -dc >all
		for format in text json csv html; do
			heapslack report "$CAPTURE" --format $format >>all
		done
		run -1 grep -caP 'SECRET|5ec2e7|104191196250855' all
	done
	capture --examples scenes duplicates
	[[ $(findings duplicates) == *'such as "SECRET-kind-of-tag-number-'* ]]
}

@test "with --no-contents or --sample nothing is read" {
	for option in --no-contents --sample=4KiB; do
		capture $option scenes duplicates
		same "$(figure '[.contents, .totals.duplicate_bytes, .rows[0].owner]')" "[null,null,null]"
	done
}

@test "diff compares contents only where both heaps were read" {
	CAPTURE=read.slack capture scenes duplicates
	CAPTURE=fixed.slack capture fixed duplicates
	capture --no-contents scenes duplicates
	same "$(heapslack diff read.slack fixed.slack --format json | jq .totals.duplicate_bytes)" -1917600
	same "$(heapslack diff "$CAPTURE" read.slack --format json | jq -c '[.totals.duplicate_bytes // 0, .rows[].status] | unique')" '[0,"same"]'
}

@test "diff credits interning, and no advice for a member that is still there" {
	for scene in duplicates scopes unused; do
		CAPTURE=fixed.slack capture fixed $scene
		capture scenes $scene
		heapslack diff "$CAPTURE" fixed.slack --format json |
			jq '[.rows[] | select(.advice_followed) | .predicted_saving_bytes] | add / 100000 | round' >>credited
	done
	# Scope shrinks by other means, which counts only as a shave.
	same "$(xargs <credited)" "19 1 6"
}

@test "show lists every change of a long advice" {
	capture scenes scopes
	same "$(heapslack show "$CAPTURE" Scope | grep -c 'Alone: Scope.[a-n] is null')" 13
}

@test "findings survive a merge" {
	CAPTURE=one.slack capture scenes unused
	CAPTURE=two.slack capture scenes maps
	heapslack merge one.slack two.slack -o "$CAPTURE"
	same "$(figure --process all .savings.observed)" \
		$(($(CAPTURE=one.slack figure .savings.observed) + $(CAPTURE=two.slack figure .savings.observed)))
}

@test "Objective-C ivars and strings are judged" {
	compile contents/classes.m
	capture classes
	same "$(figure --by class '[.rows[] | select(.type == "Track") | .findings[] | select(.member) | [.kind, .member]] | sort | .[:3]')" \
		'[["narrow_member","Track.plays"],["unused_member","Track.delegate"],["unused_member","Track.observer"]]'
	[[ $(findings duplicates) == "10,000 "*", 10 distinct: "*"; held by Track.genre" ]]
}

# bats test_tags=once
@test "Rust's containers and members are judged" {
	rustc -g -o containers "$SOURCE/tests/programs/contents/containers.rs"
	capture ./containers
	same "$(findings spare_capacity | grep -o 'Account\.[a-z]* is [a-z ]*[0-9]*% full' | sort)" "Account.history is 10% full
Account.limits is at most 4% full"
	[[ $(findings unused_member) == *"Account.closed_at is zero in all 2,000"* ]]
}

# bats test_tags=once
@test "Qt's vectors are judged" {
	for version in 5 6; do
		# shellcheck disable=SC2046 # a list of flags
		compile contents/qt.cc -fPIC -O1 $(pkg-config --cflags --libs Qt${version}Core | sed 's/-I/-isystem /g')
		capture qt
		[[ $(findings spare_capacity) == *"in Track.points is 13% full"* ]]
	done
}

# bats test_tags=once
@test "the fuzzer's torn and cyclic heaps are read without a fault" {
	FUZZ_TARGET=heap FUZZ_OPTIMIZE=-O0 run -0 "$SOURCE/tests/fuzz/run" fuzz -seed=1 -runs=100
	[[ $output == *'Done 100 runs'* ]]
}
