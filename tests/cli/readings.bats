# When the heap is read, and how much of it is looked at.

load common

setup_file() {
	load common
	compile agent/ripples.c -O1
	compile contents/tails.c -O1
}

@test "a heap that grows with ripples is read near its last peak, wherever that falls" {
	for rounds in 100 115 130 145; do
		capture ripples $rounds
		figure '.contents.footprint_bytes / .totals.footprint_bytes'
		same "$(figure '.contents.footprint_bytes >= 0.87 * .totals.footprint_bytes')" true
	done
}

# bats test_tags=once
@test "the tails of very many blocks are estimated within a percent" {
	capture tails >truth
	local spare
	spare=$(figure .totals.spare_bytes)
	echo "found $spare of $(<truth)"
	((100 * (spare - $(<truth)) / $(<truth) == 0))
}
