#!/usr/bin/env bats
# Each block's type is inferred from the code: most are named, and none wrongly.

load common
export COMPILER

# score: checks the capture of a corpus whose output is in ./expected.
score() {
	"$HEAPSLACK" report "$CAPTURE" --by stack --view exit --no-fold --format json >report.json
	python3 "$SOURCE/tests/programs/types/score.py" expected report.json | tee score
	read -r idioms named wrong < <(tail -n 1 score)
	same "$wrong" 0
	((idioms >= 40 && 100 * named >= 95 * idioms))
}

check_corpus() {
	for level in -O0 -O2; do
		compile_as idioms "types/$1" "$level"
		capture idioms >expected
		score
	done
}

@test "C idioms from gcc" {
	COMPILER=gcc check_corpus idioms.c
}

@test "C idioms from clang" {
	COMPILER=clang check_corpus idioms.c
}

@test "C++ idioms from gcc" {
	COMPILER=g++ check_corpus idioms.cc
}

@test "C++ idioms from clang" {
	COMPILER=clang++ check_corpus idioms.cc
}

@test "polymorphic classes are named in a stripped program" {
	for COMPILER in g++ clang++; do
		for level in -O0 -O2; do
			compile types/stripped.cc -g0 -s "$level"
			capture stripped
			same "$(figure --by type --view exit '[.rows[] | select(.type | . and . != "char[]") |
				"\(.blocks) \(.type)"] | sort | join(", ")')" '1 Shape, 2 art::Frame<int>, 3 Square, 5 Circle'
		done
	done
}

@test "where only the size fits, show lists candidates from the finished capture" {
	compile types/idioms.c
	capture idioms
	rm "$PROGRAMS/idioms"
	same "$(figure --view exit --filter trap_base_pointer '.rows[].type')" null
	run -0 "$HEAPSLACK" show "$CAPTURE" 1 --view exit --filter trap_base_pointer
	[[ $output == *circle* ]]
}

@test "layouts have the size and the unused bytes that the source implies" {
	for COMPILER in g++ clang++; do
		for version in -gdwarf-4 -gdwarf-5; do
			compile types/layouts.cc "$version"
			capture layouts >expected
			same "$(figure --by type --view exit '.rows | sort_by(.type)[] |
				select(.type | . and . != "char[]") |
				"\(.type) \(.requested_bytes) \(.padding_bytes)"')" "$(<expected)"
		done
	done
}

@test "member declarations compile when pasted" {
	compile types/layouts.cc
	capture layouts
	{
		echo '#include <list>'
		echo 'struct Base {};'
		"$HEAPSLACK" show "$CAPTURE" Declarators | sed -n '/struct Declarators {/,/^  };/p'
		echo 'static_assert(sizeof(Declarators) == 104);'
	} >pasted.cc
	g++ -fsyntax-only pasted.cc
}

@test "the objects of a real interpreter are named" {
	PYTHONMALLOC=malloc capture python3.11-dbg -S -c '
import os
kept = [({"x": i + 0.5}, [i], {i}) for i in range(5000)]
os._exit(0)'
	for type in PyDictObject PyFloatObject PyListObject PySetObject PyTupleObject; do
		blocks=$(figure --by type --view exit ".rows[] | select(.type == \"$type\").blocks")
		((blocks >= 4900))
	done
}
