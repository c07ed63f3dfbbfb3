# Waste in arrays, libraries' containers and frameworks, and bytes that only look like it.

load contents

setup_file() {
	load contents
	compile contents/lookalikes.cc -O1 &
	local other=$!
	compile_scenes contents/shapes.cc -O1
	wait $other
	strip -o "$PROGRAMS/bare_lookalikes" "$PROGRAMS/lookalikes"
}

@test "an array in a struct may be too long, or its elements too wide" {
	predicts long_array
	same "$(findings narrow_member)" "Person.name never uses more than 17 of its 128 elements: shorten it"
	predicts wide_array
	same "$(findings narrow_member)" "Histogram.counts never needs more than 8 bits: one byte each would do"
}

@test "an index that is small or none is narrow" {
	predicts no_index
}

@test "spare capacity names its own holder, though another has most of the row" {
	capture scenes two_owners
	[[ $(findings spare_capacity) == *" in emptied is 10% full"* ]]
}

@test "unused words at the end of a record are not saved again as its tail" {
	predicts trailing stripped
}

@test "the elements of an array without a type are judged by offset" {
	predicts records stripped
	same "$(findings unused_member)" "+24 of the 40 B element is zero in all 40,000: drop it
+32 of the 40 B element is zero in all 40,000: drop it"
	finds_nothing bare_lookalikes sparse_array
}

@test "without types, a string is one member" {
	predicts rare_string stripped
	same "$(figure '[.rows[].findings[] | select(.member) | .text]')" \
		'["the string at +16 of the 48 B block is empty in 99%: move it out of line"]'
}

@test "the holder of interned strings shrinks, in its own row" {
	predicts few_strings
	same "$(findings narrow_member)" "Part.kind holds strings that repeat: once they are interned, a pointer would do"
	same "$(figure '[.rows[] | select(.saving_bytes > .footprint_bytes)]')" '[]'
}

@test "small maps are found in another container, and without types" {
	predicts maps_in_vector
	[[ $(findings small_container) == "20,000 maps hold 4 entries each: a sorted vector saves "* ]]
	predicts maps_in_vector stripped
	[[ $(findings small_container) == "20,000 maps or sets hold 4 entries each"* ]]
}

@test "lists of different lengths are not priced at their mean" {
	predicts uneven_lists
	[[ $(findings small_container) == *" hold 3 entries on average"* ]]
}

@test "a table with open addressing keeps free slots, unless it is empty" {
	predicts open_table
	[[ $(findings spare_capacity) == *"Keys.slots is at most 3"[78]"% full: reserve fewer slots"* ]]
}

@test "usual names tell a length and a capacity" {
	capture scenes named_counts
	same "$(findings spare_capacity | grep -cE '(Reused.ptr|Stack.values) is .% full')" 2
}

@test "the holders of empty maps shrink too" {
	predicts empty_maps
}

# followed LATER: what each row that followed its advice predicted, and what of the fall it did not obtain.
followed() {
	heapslack diff "$CAPTURE" "$1" --format json | jq -c '.totals.footprint_bytes as $change |
		[.rows[] | select(.advice_followed) | [.predicted_saving_bytes, .obtained_saving_bytes + $change]]'
}

@test "diff credits a vector in place of small containers, and not their holder too" {
	predicts maps_in_vector
	same "$(followed fixed.slack)" '[[3840000,0]]'
	predicts uneven_lists
	same "$(followed fixed.slack | jq -c 'map(.[1])')" '[0]'
}

@test "diff credits no vector where the maps are only gone, or have other entries" {
	capture scenes other_entries
	CAPTURE=none.slack capture ls
	same "$(followed none.slack)" '[]'
	CAPTURE=fixed.slack capture fixed other_entries
	same "$(followed fixed.slack)" '[]'
}

@test "diff credits interning that leaves a few copies" {
	predicts mostly_shared
	same "$(heapslack diff "$CAPTURE" fixed.slack --format json | jq -c '[.rows[] | select(.advice_followed) | .obtained_saving_bytes / 100000 | round]')" '[13]'
}

@test "a lock that nobody holds is in use, and so is a tuple with an empty string" {
	finds_nothing lookalikes locks
	finds_nothing lookalikes tuples
}

@test "a count of something else is no length, and a cursor is no end" {
	capture lookalikes other_counts
	same "$(figure '[.rows[] | select(.max_requested == 1000) | [.spare_bytes, .blocks]] | transpose | map(add)')" '[0,15000]'
}

@test "short strings are not taken to repeat as the long ones do" {
	capture lookalikes short_names
	same "$(findings narrow_member)" ""
	[[ $(findings duplicates) == *" strings, 3 distinct"* ]]
}

@test "an exit that is as high as the peak does not stand in for it" {
	finds_nothing lookalikes cleared
	same "$(figure .totals.unreachable_bytes)" 0
	same "$(figure --view exit '.totals.unreachable_bytes > 1900000')" true
}

@test "no offset names the inside of a library's container, a block of varying size or a bucket" {
	for scene in containers nodes headers tables; do
		finds_nothing bare_lookalikes $scene
	done
}

@test "records of random layouts are taken neither for containers nor for equal strings" {
	compile contents/records.c -s
	for seed in {1..12}; do
		capture records "$seed"
		same "$(figure '[.totals.duplicate_bytes, (.rows[].findings[].text |
			select(test("reserve|rehash|intern|vector|^the array")))]')" '[0]'
	done
}

@test "the chunks of a pool are no duplicates, nor are bytes that only begin with the same text" {
	finds_nothing lookalikes pool
	finds_nothing lookalikes prefixes
}

@test "a stale end on a stack, or a deque's iterator, makes no spare capacity" {
	finds_nothing lookalikes stale_end
	capture lookalikes deques
	same "$(figure '[.rows[] | select(.max_requested | IN(64, 512)) | .spare_bytes]')" '[0,0]'
}

@test "Foundation's arrays have spare capacity, and its data duplicates" {
	compile contents/collections.m
	compile_as fixed_collections contents/collections.m -DFIXED
	predicts arrays collections fixed_collections
	[[ $(findings spare_capacity) == *"is 3% full: ask for less capacity"* ]]
	capture collections dictionaries
	same "$(findings spare_capacity)" ""
	predicts data collections fixed_collections
	[[ $(findings duplicates) == "5,0"??" blocks, "??" distinct: share them"* ]]
}

# bats test_tags=once
@test "Rust's options and small maps are judged, and no offset names the inside of its containers" {
	rustc -g -o shapes "$SOURCE/tests/programs/contents/shapes.rs" &
	rustc --cfg fixed -o fixed_shapes "$SOURCE/tests/programs/contents/shapes.rs"
	wait $!
	predicts options ./shapes ./fixed_shapes
	[[ $(findings unused_member) == *"Order.paid_at is None or zero in all"* ]]
	predicts maps ./shapes ./fixed_shapes
	[[ $(findings small_container) == *"Tables.hashed hold 4 entries"*"Tables.sorted hold 3 entries"* ]]
	strip shapes
	finds_nothing ./shapes dense
	finds_nothing ./shapes maps
	finds_nothing ./shapes hashed
}
