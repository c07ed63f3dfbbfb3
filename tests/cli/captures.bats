# Capture files: old ones open, bad ones are refused, and many merge.
# shellcheck disable=SC2154 # bats sets stderr

load common

KEPT=$SOURCE/tests/captures

setup_file() {
	load common
	compile report/shop.c
}

# refused FILE TEXT
refused() {
	run --separate-stderr -2 heapslack report "$1"
	same "$output ${#stderr_lines[@]}" " 1"
	[[ $stderr == "heapslack: $1: "*"$2"* ]]
}

# overwrite FILE OFFSET BYTES
overwrite() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "a capture of each format version opens whole" {
	for kind in raw finished; do
		cp "$KEPT/$kind-1.slack" "$CAPTURE"
		same "$(figure --by class '[.complete, (.rows[] | select(.type == "Child") | .blocks, .instance_size, .padding_bytes)]')" \
			"[true,30,24,120]"
	done
	same "$(figure --filter make_notes '.rows[] | [.function, .type, .blocks, .requested_bytes]')" '["make_notes","note",50,1200]'
}

@test "a finished capture says what its raw one says, also without the program" {
	cp "$PROGRAMS/shop" program
	capture_raw ./program
	figure --by stack --view total '.rows |= sort' >raw.json
	heapslack merge "$CAPTURE" -o finished.slack
	rm program
	same "$(CAPTURE=finished.slack figure --by stack --view total '.rows |= sort')" "$(<raw.json)"
	[[ $(heapslack report "$CAPTURE") == *"program is missing or was rebuilt"* ]]
}

@test "wrong, cut, damaged and newer files get one line and status 2" {
	: >empty
	mkfifo pipe
	refused missing "No such file"
	refused empty empty
	refused pipe "not a regular file"
	refused /etc/passwd "not a heapslack capture"
	for kind in raw finished; do
		for bytes in 3 10 100 -1; do
			head -c $bytes "$KEPT/$kind-1.slack" >cut.slack
			refused cut.slack "cut short"
		done
		cp "$KEPT/$kind-1.slack" newer
		overwrite newer 8 '\x09'
		refused newer "format 9 is newer"
		cp "$KEPT/$kind-1.slack" huge
		overwrite huge 22 '\xff'
		refused huge damaged
	done
	cp "$KEPT/finished-1.slack" flipped
	overwrite flipped 200 'flip'
	refused flipped checksum
}

@test "merge adds up raw and finished captures, and keeps each process" {
	CAPTURE=one.slack capture shop
	CAPTURE=two.slack capture_raw shop
	heapslack merge one.slack two.slack "$KEPT/finished-1.slack" -o "$CAPTURE"
	same "$(figure --process shop --filter add_buffer '[(.processes | length), .rows[].blocks]')" "[3,40]"
	same "$(figure --process all --by type '.rows[] | select(.type == "note") | .blocks')" 50
}

@test "a failed merge leaves the earlier output" {
	cp "$KEPT/finished-1.slack" out.slack
	run -2 heapslack merge "$KEPT/raw-1.slack" /etc/passwd -o out.slack
	cmp out.slack "$KEPT/finished-1.slack"
}

# bats test_tags=once
@test "a thousand captures merge exactly, in the memory of a few" {
	CAPTURE=one.slack capture /usr/bin/python3 -c 'import json'
	peak_kilobytes() {
		# shellcheck disable=SC2046 # one word for each copy
		/usr/bin/time -f %M heapslack merge $(yes one.slack | head -n "$1") -o "$CAPTURE" 2>&1 | tail -1
	}
	local few many
	few=$(peak_kilobytes 200)
	many=$(peak_kilobytes 1000)
	((many < few + few / 4))
	same "$(figure --view total --process all '[(.processes | length), .totals.footprint_bytes / 1000]')" \
		"[1000,$(CAPTURE=one.slack figure --view total .totals.footprint_bytes)]"
	same "$(figure .totals)" "$(CAPTURE=one.slack figure .totals)"
}

# bats test_tags=once
@test "the fuzzer reaches both readers and finds nothing" {
	FUZZ_FOLDERS=capture FUZZ_OPTIMIZE=-O0 run -0 "$SOURCE/tests/fuzz/run" fuzz -seed=1 -runs=1500
	same "$(head -qc1 fuzz/corpus/* | grep -ao '[FR]' | sort -u | xargs)" "F R"
}
