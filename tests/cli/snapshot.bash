# For the tests of processes that have no agent, and of their cores.

# start COMMAND...: sets $pid once the program has said that it is ready.
start() {
	rm -f output
	mkfifo output
	"$@" >output 3>&- &
	pid=$!
	started+=("$pid")
	exec 6<output
	await_ready
}

await_ready() {
	read -r -t 60 -u 6
}

teardown() {
	{ kill -KILL "${started[@]}" && wait "${started[@]}"; } 2>/dev/null || true
}

# snapshot [OPTIONS] PID|CORE: into $CAPTURE.
snapshot() {
	limited heapslack snapshot --quiet -o "$CAPTURE" "$@"
}

# Writes the file "core", and leaves the process running.
dump() {
	limited gcore "$pid" >gcore.log 2>&1
	mv "core.$pid" core
}

# is_in STATE: of every thread, as a letter of ps.
is_in() {
	[[ $(cut -d' ' -f3 "/proc/$pid"/task/*/stat | sort -u) == "$1" ]]
}

# The blocks are those that arenas says it has, and the loader's one for each thread.
has_own_blocks() {
	local number bytes
	read -r number bytes <truth
	same "$(figure ".totals | [.blocks - $number, .usable_bytes - $bytes < 4096, .unreachable_bytes]")" '[4,true,0]'
	same "$(figure .complete)" true
}
