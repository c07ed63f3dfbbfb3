#!/usr/bin/env bats
# Each block's type is inferred from the code: most are named, and none wrongly.

load common
load types
export COMPILER

check_corpus() {
	for level in -O0 -O2; do
		compile_as idioms "types/$1" "$level"
		capture idioms >expected
		most_named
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

@test "code that was merged for two types is not named after one of them" {
	for build in 'gcc -O2' 'gcc -O2 -flto' 'gcc -Os' 'clang -O2' \
		'clang -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all'; do
		read -r COMPILER flags <<<"$build"
		# shellcheck disable=SC2086 # several flags
		compile types/merged.c $flags
		capture merged >expected
		none_wrong
	done
}

@test "polymorphic classes are named in a stripped program" {
	for COMPILER in g++ clang++; do
		for level in -O0 -O2; do
			compile types/stripped.cc -g0 -s "$level"
			capture stripped
			stripped_classes_named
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

@test "a layout writes members as the source does" {
	compile types/layouts.cc
	capture layouts
	run -0 "$HEAPSLACK" show "$CAPTURE" Declarators
	[[ $output == *' int (*callback)(void *, const char *const *, ...)'*' short int (*rows)[3]'* ]]
	[[ $output == *' int (Base::*method)()'*' long int grid[2][2]'*' unsigned int bits:5; }'* ]]
}

@test "the objects of a real interpreter are named" {
	PYTHONMALLOC=malloc capture python3-dbg -S -c '
import os
kept = [({"x": i + 0.5}, [i], {i}) for i in range(5000)]
os._exit(0)'
	for type in PyDictObject PyFloatObject PyListObject PySetObject PyTupleObject; do
		blocks=$(figure --by type --view exit ".rows[] | select(.type == \"$type\").blocks")
		((blocks >= 4900))
	done
}

@test "the structs after a header have padding, and reordering them saves what was promised" {
	compile types/tails.c -O2
	capture --no-contents tails
	same "$(figure --view exit '[.rows[] | [.type, .padding_bytes, .saving_bytes, .advice]] | sort')" \
		'[["path",140000,80000,"reorder point: 24 -> 16"],["polygon",140000,80000,"reorder point: 24 -> 16"]]'
	before=$(figure --view exit .totals.footprint_bytes)
	compile types/tails.c -O2 -DTIGHT
	capture tails
	same "$((before - $(figure --view exit .totals.footprint_bytes)))" 160000
}
