#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034,SC2154 # variables are shared with the loaded files

load common
load agent

setup_file() {
	compile agent/process_state.c -lm
	compile agent/family.c
	wrap_agent failing_kernel kernel_call
}

@test "everything counted before _exit, exec, abort, SIGSEGV or SIGKILL is in the capture" {
	for ending in _exit:3 exec:1 6:134 11:139 9:137; do
		run -"${ending#*:}" profile process_state ends "${ending%:*}"
		same "$ending $(counts exit)" "$ending 1000 40000"
	done
}

@test "the capture still grows after chdir, chroot and dropping root" {
	for scenario in loses_the_name exec_fails; do
		unchanged process_state $scenario
		same "$(counts exit) $(figure .complete)" "20000 800000 true"
	done
}

@test "a child's inherited blocks are live in it, but are not its allocations" {
	for call in fork _Fork; do
		mapfile -t pids < <(capture family inherits $call)
		child=(counted --process "${pids[0]}") parent=(counted --process "${pids[1]}")
		same "$(counts total "${child[@]}")" "5 200"
		same "$(counts peak "${child[@]}")" "100 1003960"
		same "$(counts exit "${child[@]}")" "75 1002960"
		same "$(counts total "${parent[@]}"), $(counts exit "${parent[@]}")" "100 1003960, 0 0"
	done
}

@test "vfork and posix_spawn give each image its own figures" {
	mapfile -t pids < <(capture family launches)
	same "$(for pid in "${pids[@]}"; do counts total counted --process "$pid"; done | xargs)" \
		"20 800 300 12000 2 80"
	same "$(figure .complete)" true
}

@test "a daemon inherits through a parent that never touched the heap" {
	pid=$(CAPTURE=%p.slack profile family daemonizes)
	CAPTURE=$pid.slack
	same "$(counts total), $(counts exit)" "200 8000, 210 8400"
}

@test "a capture is private, replaces no file and follows no link" {
	echo precious >victim
	ln -s victim capture.slack
	echo older >capture.1.slack
	SECRET=hunter2hunter2 capture_raw family leaks 3
	same "$(cat victim capture.1.slack | xargs)" "precious older"
	same "$(stat -c %a capture.2.slack) $(CAPTURE=capture.2.slack counts exit)" "600 3 120"
	run -1 grep -q hunter2 capture.2.slack
}

@test "the default name holds the program's name and pid" {
	mkdir '100%p' && cd '100%p'
	pid=$(limited env LD_PRELOAD="$AGENT" family leaks 1)
	same "$(ls)" "family.$pid.slack"
}

@test "a folder that cannot be written is named, and the program runs" {
	CAPTURE=missing/capture.slack run -0 --separate-stderr profile process_state grows 100
	same "$output" "done 0"
	[[ $stderr == "heapslack: "*"/missing/capture.slack: No such file or directory" ]]
}

# stopped_for WORD: the capture opens, holds the early blocks, and says why the rest are missing.
stopped_for() {
	same "$(figure --view exit --filter counted "[.complete, any(.warnings[]; test(\"$1\")),
		.totals.blocks > 0 and .totals.blocks < 60000]")" '[false,true,true]'
}

@test "a full disk stops the recording, not the program" {
	mkdir small
	as_root=()
	((EUID == 0)) || as_root=(--map-root-user)
	run -0 unshare "${as_root[@]}" --mount sh -c "mount -t tmpfs -o size=256k none small &&
		LD_PRELOAD='$AGENT' HEAPSLACK_OUTPUT=small/capture.slack process_state grows 60000 &&
		cp small/capture.slack ."
	same "$output" "done 0"
	stopped_for disk
}

@test "the agent's complaint raises no signal" {
	run -0 profile sh -c 'ulimit -f 0; /bin/true 2>errors'
}

@test "a limit on file size stops the recording, without SIGXFSZ" {
	unchanged prlimit --fsize=250000 process_state grows 60000
	CAPTURE=capture.1.slack stopped_for size
}

@test "under a limit on address space the agent gives way to the program" {
	for room in 4000000 6000000; do
		unchanged process_state limits_address_space $room
		same "$(figure '[.complete, any(.warnings[]; test("memory|address space"))]')" '[false,true]'
	done
}

@test "each of the agent's mappings and file growths can fail without harm" {
	for onwards in 0 1; do
		for ((call = 1; ; call++)); do
			rm -f failed
			FAIL_AT=$call FAIL_ONWARDS=$onwards AGENT=$PROGRAMS/failing_kernel.so \
				run -0 --separate-stderr profile process_state grows 6000
			same "$call: $output" "$call: done 0"
			[[ -e failed ]] || break
			# A capture that claims to be complete is.
			if [[ $onwards == 0 && -z $stderr ]]; then
				[[ $(figure --view total --filter counted \
					'.complete == false or .totals.blocks == 6000') == true ]]
			fi
		done
		((call > 25))
	done
}
