# Shared by the agent's tests, after common.bash.
# shellcheck disable=SC2034 # the variables are for the tests

LIBRARIES=/usr/lib/$(gcc -print-multiarch)
ALLOCATORS=(glibc jemalloc tcmalloc mimalloc)
declare -gA ALLOCATOR_LIBRARY=(
	[glibc]=''
	[jemalloc]=$LIBRARIES/libjemalloc.so.2
	[tcmalloc]=$LIBRARIES/libtcmalloc_minimal.so.4
	[mimalloc]=$LIBRARIES/libmimalloc.so.2
)

# plugin NAME SOURCE [FLAGS...]: builds $PROGRAMS/NAME.so.
plugin() {
	compile_as "$1.so" "agent/$2" -shared -fPIC "${@:3}"
}

# preloaded LIBRARIES PROGRAM ARGS...
preloaded() {
	limited env LD_PRELOAD="$1" HEAPSLACK_OUTPUT="$CAPTURE" "${@:2}"
}

# profile PROGRAM ARGS...: one process under the bare agent, with $BEHIND preloaded after it.
profile() {
	rm -f "${CAPTURE%.slack}"*.slack
	preloaded "${AHEAD:-} $AGENT ${BEHIND:-}" "$@"
}

# unchanged PROGRAM ARGS...: output, errors and status are the same with the agent as without it.
# The first two are left in the file "profiled".
unchanged() {
	local plain=0 profiled=0
	preloaded "${AHEAD:-} ${BEHIND:-}" "$@" >plain 2>&1 || plain=$?
	profile "$@" >profiled 2>&1 || profiled=$?
	diff plain profiled
	same "$profiled" "$plain"
	same "$plain" "${STATUS:-0}"
}

# counts VIEW [FUNCTION [REPORT OPTIONS]]: "blocks requested_bytes" of the stacks with that function.
counts() {
	figure --view "$1" --no-fold --filter "${2:-counted}" "${@:3}" \
		'.totals | "\(.blocks) \(.requested_bytes)"'
}

# lost WORDS: the capture is not complete, and a warning has those words.
lost() {
	same "$(figure "[.complete, any(.warnings[]; test(\"$1\"))]")" '[false,true]'
}

# agrees_with_model VIEW...: with the books that `model` has printed into model.json.
agrees_with_model() {
	for view; do
		# shellcheck disable=SC2016 # a jq variable
		same "$(figure --view "$view" --no-fold '[range(4) as $site | [.rows[] |
			select(.function == "site\($site)")] | [(map(.blocks) | add),
			(map(.requested_bytes) | add), (map(.usable_bytes) | add)]]')" \
			"$(jq -c ".$view" model.json)"
	done
}

# wrap_agent NAME FUNCTIONS [BUILD_FOLDER]: links the agent's objects as $PROGRAMS/NAME.so, with
# agent/NAME.c around those functions. LTO would bind calls past the wrappers.
wrap_agent() {
	plugin "$1" "$1.c" -O2 -fno-lto "${3:-$BUILD}"/{agent/*,common}/libheapslack_so-*.o \
		-Wl,--wrap="${2// /,--wrap=}",-z,now,-z,initfirst,-z,separate-code,--hash-style=both,-Bsymbolic-functions \
		-Wl,--no-as-needed,--version-script="$SOURCE/agent/exports.map"
}

export ORACLE_ENTRIES='record_allocation record_plain_alone record_plain_among_threads walker_walk'

# stacks_match LEAST PROGRAM ARGS...: at least that many stacks were compared, and all agreed.
stacks_match() {
	rm -f stacks-checked
	AGENT=$PROGRAMS/stack_oracle.so profile "${@:2}" >/dev/null
	local checked
	checked=$(sort -n stacks-checked | tail -n 1)
	((checked >= $1)) || same "$checked" "at least $1"
}
