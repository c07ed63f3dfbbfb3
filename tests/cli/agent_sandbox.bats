#!/usr/bin/env bats
# bats file_tags=once
# shellcheck disable=SC2034,SC2154 # variables are shared with the loaded files

load common
load agent

MALLOC='brk mmap munmap mremap mprotect madvise futex getrandom write exit exit_group'
LOADER='execve access faccessat openat newfstatat fstat read pread64 close arch_prctl set_tid_address
set_robust_list rseq prlimit64'
LOADER=${LOADER//$'\n'/ }
WORK="5001 10200000"

setup_file() {
	compile agent/sandboxed.c -lseccomp
}

@test "a filter that allows only what malloc needs changes nothing, and loses no block" {
	for way in prctl seccomp library; do
		for action in kill trap errno; do
			unchanged sandboxed alone $way $action "$MALLOC"
			same "$way $action $(counts total) $(figure .complete)" "$way $action $WORK true"
		done
	done
}

@test "a filter may be installed by the program's own instruction" {
	for level in -O0 -O2; do
		compile_as by_instruction agent/sandboxed.c -lseccomp -DBY_INSTRUCTION $level
		unchanged by_instruction alone seccomp kill "$MALLOC"
		same "$(counts total) $(figure .complete)" "$WORK true"
	done
	unchanged by_instruction forks seccomp kill "$MALLOC clone set_robust_list wait4"
	lost 'forked children.*seccomp'
	unchanged by_instruction executes seccomp kill "$MALLOC $LOADER"
}

@test "a filter may be for one thread, or for all while they allocate" {
	unchanged sandboxed in_a_thread prctl kill "$MALLOC rt_sigprocmask"
	same "$(counts total)" "$WORK"
	for _ in {1..5}; do
		unchanged sandboxed among_threads all_threads kill "$MALLOC"
	done
	same "$(counts total)" "15003 30600000"
}

@test "an RSS that the filter hides is unknown" {
	unchanged sandboxed alone prctl kill "$MALLOC getrusage"
	same "$(figure '[.complete, .max_rss_bytes]')" '[true,null]'
}

@test "a filter may look at a call's arguments" {
	unchanged sandboxed by_arguments
	same "$(counts total) $(figure .complete)" "$WORK true"
}

@test "under a filter that leaves the agent too little, recording stops and says so" {
	unchanged sandboxed alone prctl kill 'brk mmap munmap getrandom write exit_group'
	lost seccomp
	unchanged sandboxed strict
	lost seccomp
}

@test "a signal that cannot be blocked may allocate" {
	unchanged sandboxed interrupted prctl kill "$MALLOC rt_sigreturn"
	same "$(figure --view total --filter counted '.complete == (.totals.blocks == 60000)')" true
}

@test "a child that is forked under a filter runs, and is reported as lost" {
	unchanged sandboxed forks library kill "$MALLOC clone set_robust_list wait4"
	same "$(counts total)" "$WORK"
	lost 'forked children.*seccomp'
}

@test "a program that is executed under a filter runs, and is recorded if the filter allows" {
	unchanged sandboxed executes prctl kill "$MALLOC $LOADER"
	[[ ! -e capture.1.slack ]]
	unchanged sandboxed executes prctl kill "$MALLOC $LOADER ftruncate getcwd getpid readlinkat"
	same "$(CAPTURE=capture.1.slack counts total)" "$WORK"
}

@test "a filter that the kernel rejects restricts nothing" {
	unchanged sandboxed rejected
	same "$(counts total) $(figure .complete)" "$WORK true"
	(($(stat -c %s capture.slack) < 10000000))
}
