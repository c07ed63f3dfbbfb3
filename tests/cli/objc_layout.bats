load common

export COUNTS_ONLY=1

setup_file() {
	compile advice/classes.m
	CAPTURE=$BATS_FILE_TMPDIR/classes.slack capture classes
}

CAPTURE=$BATS_FILE_TMPDIR/classes.slack

# per_object CLASS [OPTIONS]: instance size, 16-byte class, padding and footprint.
per_object() {
	figure --view exit --by class "${@:2}" ".rows[] | select(.type == \"$1\") |
		[.instance_size, ((.round16_bytes, .padding_bytes, .footprint_bytes) / .blocks)]"
}

# shown ARGUMENTS...: what show prints, on one line with single spaces.
shown() {
	heapslack show "$CAPTURE" "$@" | tr -s ' \n' ' '
}

# tagged KIND VALUE: of the program's 1,000 objects, how many Apple would not allocate.
tagged() {
	local CAPTURE=tagged.slack
	capture classes "$@"
	local ours='[.rows[] | select(.blocks >= 1000 and (.type // "" | test("String|Number"))) | .blocks]'
	local count=(--view exit --by class "$ours | add // 0 | . / 1000 | floor * 1000")
	echo $(($(figure "${count[@]}") - $(figure --allocator apple-ios "${count[@]}")))
}

@test "on Apple, objects lose the header and fall into 16-byte classes" {
	for allocator in apple-macos apple-ios apple-xzone; do
		same "$(per_object NSObject --allocator $allocator)" '[8,16,0,16]'
		same "$(per_object JZPerson --allocator $allocator)" '[16,16,0,16]'
		same "$(per_object JZBoy --allocator $allocator)" '[24,32,0,32]'
		same "$(per_object JZChild --allocator $allocator)" '[24,32,4,32]'
		same "$(per_object OSTestObject --allocator $allocator)" '[48,48,4,48]'
	done
}

@test "an object's parts add up to its footprint" {
	same "$(per_object JZChild)" '[24,32,4,48]'
	local parts="isa 8 8.0 kB ivars 12 12.0 kB holes 0 0 tail padding 4 4.0 kB extra bytes 0 0"
	[[ $(shown JZChild) == *"$parts hidden header 16 "*"header 8 8.0 kB footprint 48 "* ]]
	[[ $(shown JZChild --allocator apple-ios) == *"$parts hidden header 0 0 rounding to 16 8 "* ]]
}

@test "show follows the superclass chain" {
	run -0 shown JZBoy
	[[ $output == *'JZBoy : JZPerson : NSObject OFFSET'* && $output != *synthesized* ]]
	[[ $output == *' 0 8 * Class isa 8 4 a int age 12 4 b int num 16 4 c int sex 20 4 d int sex2 '* ]]
}

@test "clang would put count first, which leaves 48 bytes" {
	[[ $(shown OSTestObject) == *'No safe order is smaller'*'48 bytes: count, name, name2, str, lcount.'* ]]
	same "$(figure --by class '.rows[] | select(.type == "OSTestObject") | .advice')" \
		'shave 8 B: 48 -> 40, if a member can go'
	same "$(figure --by class '[.rows[] | [-.saving_bytes, .saving_is_upper_bound]] | . == sort')" true
}

@test "each class moves its own ivars, and the printed order saves what was predicted" {
	local probe='.rows[] | select(.type == "Probe")' predicted before
	predicted=$(figure --by class "$probe | .saving_bytes")
	before=$(figure --by class "$probe | .footprint_bytes")
	heapslack show "$CAPTURE" Probe --format json | jq -r '.edits[] | "\(.type) \(.order | join(" "))"' >orders
	same "$(cut -d ' ' -f 1 orders | xargs)" 'Sensor Probe'
	while read -r class ivars; do
		sed -n "/^@interface $class /,/^}/p" "$SOURCE/tests/programs/advice/classes.m" >declared
		head -1 declared
		for ivar in $ivars; do
			grep -w "$ivar" declared
		done
		echo '} @end'
	done <orders >reordered.h
	[[ $(shown Probe) != *@interface* ]]
	compile_as reordered advice/classes.m -DREORDERED="\"$PWD/reordered.h\""
	CAPTURE=after.slack
	capture reordered
	same "$(figure --by class "$probe | .instance_size")" 56
	same "$((before - $(figure --by class "$probe | .footprint_bytes")))" "$predicted"
	same "$predicted" 32000
}

@test "Foundation's classes are not offered for reordering" {
	[[ $(shown NSAutoreleasePool) == *'Not offered for reordering'* ]]
}

@test "nine digits fit a tagged string, and ten do not" {
	same "$(tagged string 012345678)" 1000
	[[ $(CAPTURE=tagged.slack figure --allocator apple-ios '.warnings[]') =~ tagged\ pointers.*:\ 1,[0-9]{3}.*other\ layouts ]]
	same "$(tagged string 0123456789)" 0
}

@test "a number too large for a tagged pointer takes 24 bytes in a block of 32" {
	same "$(tagged number 1000)" 1000
	same "$(tagged number 9000000000000000000)" 0
	same "$(CAPTURE=tagged.slack figure --view exit --allocator apple-ios \
		--by class '.rows[] | select(.type == "NSLongLongNumber") | [.requested_bytes, .footprint_bytes]')" \
		'[24000,32000]'
}
