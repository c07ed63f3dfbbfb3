# heapslack run: each child is profiled or reported, and its end is known.
# shellcheck disable=SC2016 # inner shells expand their own text

load common

setup_file() {
	load common
	compile run/launcher.c
	compile run/memory.c
	compile run/greeter.c
	compile_as static_launcher run/launcher.c -static
	compile_as static_greeter run/greeter.c -static
	COMPILER=musl-gcc compile_as musl_greeter run/greeter.c
}

WAYS=(execv execvp execle fexecve execveat spawn system popen)

# missed PATTERN: the capture is incomplete for that reason.
missed() {
	same "$(figure .complete)" false
	[[ $(figure '.warnings[]') == *$1* ]]
}

@test "a program is profiled however it is started" {
	for how in "${WAYS[@]}" raw raw_exec; do
		same "$how $(capture launcher "$how" "$PROGRAMS/greeter")" "$how hello"
		same "$how $(figure --process greeter '[.complete, .totals.blocks]')" "$how [true,1]"
	done
}

@test "a program with a cleared environment is reported however it is started" {
	for how in "${WAYS[@]}" raw raw_exec; do
		same "$how $(capture launcher "bare_$how" "$PROGRAMS/greeter")" "$how hello"
		missed "not profiled*LD_PRELOAD"
	done
}

@test "a static program is reported, by name if the agent saw it start" {
	for how in execle execveat spawn; do
		capture launcher $how "$PROGRAMS/static_greeter"
		missed "static_greeter was not profiled"
	done
	capture sh -c 'launcher raw "$0"; true' "$PROGRAMS/memory"
	same "$(figure .complete)" true
	capture launcher raw "$PROGRAMS/static_greeter"
	missed "a child was not profiled"
	capture sh -c 'greeter; launcher bare_raw "$0" heap; true' "$PROGRAMS/memory"
	missed "a child was not profiled"
}

@test "a missed child is not forgotten after many more" {
	for i in {1..40}; do
		ln -s "$PROGRAMS/greeter" "greeter$i"
	done
	capture sh -c 'static_greeter; for name in ./greeter*; do $name; done'
	missed "static_greeter was not profiled: it is statically linked"
	capture sh -c 'for name in ./greeter?? static_greeter ./greeter*; do $name; done'
	missed "not profiled"
	capture sh -c 'for name in ./greeter* ./absent; do $name; done; true'
	same "$(figure .complete)" true
}

@test "one pid in two namespaces is two processes" {
	capture sh -c 'unshare -Urpf greeter; unshare -Urpf greeter'
	same "$(figure '[.complete, [.processes[] | select(.program == "greeter").pid]]')" '[true,[1,1]]'
	capture unshare -Urp launcher spawn greeter
	same "$(figure .complete)" true
	capture sh -c 'unshare -Urpf static_greeter; unshare -Urpf greeter'
	missed "not profiled"
}

# It makes thread ids repeat, and LeakSanitizer finds a running thread by its id.
# bats test_tags=once
@test "a stranger with a child's pid is no daemon" {
	mkfifo pid go
	limited unshare -Urpf --mount-proc sh -c '
		heapslack run -q -o "$0" sh -c "sh -c \"echo \\\$\\\$\" >child; cat child >pid; cat go" &
		run=$!
		echo $(($(cat pid) - 1)) >last
		sleep 0.1
		cat last >/proc/sys/kernel/ns_last_pid
		sleep 100 &
		echo $! >stranger
		echo >go
		wait $run' "$CAPTURE"
	same "$(<stranger) $(figure .complete)" "$(<child) true"
}

@test "a musl child starts, and is reported" {
	for how in "${WAYS[@]}"; do
		same "$how $(capture launcher "$how" "$PROGRAMS/musl_greeter")" "$how hello"
		missed "not profiled"
	done
	echo "#! $PROGRAMS/musl_greeter" >script
	chmod +x script
	same "$(capture env musl_greeter) $(capture env ./script)" "hello hello"
	same "$(CAPTURE=raw.slack capture_raw sh -c musl_greeter)" hello
	same "$(capture static_launcher raw "$PROGRAMS/musl_greeter")" hello
	capture static_launcher raw "$PROGRAMS/greeter"
	same "$(figure --process greeter .totals.blocks)" 1
}

@test "the signal that ended a program or a child is in the report" {
	run -139 heapslack run -o "$CAPTURE" memory 11
	[[ $output == *"memory"*"signal 11"*SITE* ]]
	same "$(figure '[.processes[].signal]')" '[11]'
	for parent in "launcher spawn" "timeout 100" "env time"; do
		# shellcheck disable=SC2086 # several words
		run capture $parent memory 6
		same "$parent $(figure '.processes[] | select(.program == "memory").signal')" "$parent 6"
	done
	capture sh -c 'memory 9; memory; true'
	same "$(figure '[.processes[].signal]')" '[null,9,null]'
}

@test "the default process has the most resident memory, and a child's is its own" {
	for step in heap own; do
		capture memory $step 'memory reserve'
		same "$(figure '.processes[] | select(.selected).command')" "memory $step memory reserve"
	done
	local child
	child=$(figure '.processes[] | select(.command == "memory reserve").pid')
	same "$(figure --process "$child" '.max_rss_bytes < 10e6')" true
}
