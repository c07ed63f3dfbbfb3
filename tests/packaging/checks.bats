#!/usr/bin/env bats
# The scripts of .ci, which a tarball does not have.

load ../cli/common

# shellcheck disable=SC2016 # Markdown
setup() {
	mkdir -p docs common agent/hooks tools/{high,low}
	printf '| `%s` | a job |\n' agent/hooks tools/high tools/low >docs/architecture.md
	touch common/shared.h agent/hooks/hook.h tools/high/top.h tools/low/{a,b,c}.h
	include tools/high/top.c high/top.h low/a.h common/shared.h
	include tools/low/a.c low/a.h low/b.h
	include tools/low/b.h c.h
	"$SOURCE/.ci/includes"
}

include() {
	printf '#include "%s"\n' "${@:2}" >"$1"
}

@test "an include may not point up, nor between the agent and the viewer, nor out of common" {
	include tools/low/up.c ../high/top.h
	include agent/hooks/hook.c low/a.h
	include common/shared.c agent/hooks/hook.h
	run -1 "$SOURCE/.ci/includes"
	same "$output" 'agent/hooks/hook.c:1: tools/low is not below agent/hooks in docs/architecture.md
common/shared.c:1: agent/hooks is not below common in docs/architecture.md
tools/low/up.c:1: tools/high is not below tools/low in docs/architecture.md'
}

@test "a circle of includes is found through source files" {
	include tools/low/c.c low/a.h
	run -1 "$SOURCE/.ci/includes"
	same "$output" 'a circle of includes: tools/low/a -> tools/low/b -> tools/low/c -> tools/low/a'
}

@test "the tables must have exactly the folders that exist" {
	mv tools/high tools/new
	run -1 "$SOURCE/.ci/includes"
	[[ $output == *'tools/new needs a row'*'tools/high has a row but no code'* ]]
}

@test "the build with newer libraries says that it needs micromamba" {
	mkdir bin
	ln -s "$BASH" /usr/bin/{cat,dirname} bin
	run -2 env PATH="$PWD/bin" HEAPSLACK_NEWER="$PWD/newer" "$SOURCE/.ci/newer"
	[[ $output == *'micromamba is not on the PATH; install it'* ]]
}
