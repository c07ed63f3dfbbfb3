# When the agent asks for the heap to be read.

load common

setup_file() {
	load common
	compile agent/ripples.c -O1
}

@test "a heap that grows with ripples is read near its last peak, wherever that falls" {
	for rounds in 100 115 130 145; do
		capture ripples $rounds
		figure '.contents.footprint_bytes / .totals.footprint_bytes'
		same "$(figure '.contents.footprint_bytes >= 0.87 * .totals.footprint_bytes')" true
	done
}
