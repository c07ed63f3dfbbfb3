#!/usr/bin/env bats
# Qt's containers are folded and typed like the standard library's.

load common
load types
export COUNTS_ONLY=1
export COMPILER

# check_qt VERSION LEVEL
check_qt() {
	# shellcheck disable=SC2046 # several flags
	compile types/qt.cc "$2" -fPIC $(pkg-config --cflags --libs "Qt$1Core")
	capture qt >expected
	all_but 1
	same "$(figure --view exit '[.rows[].function | select(test("^(Q|libQt)"))]')" '[]'
	# Ten elements of 40 bytes, which could be 24.
	same "$(figure --view exit '.rows[] | select(.function == "idiom_vector") |
		[.type, .padding_bytes, .saving_bytes]')" \
		'["Item[]",210,160]'
}

@test "Qt 5" {
	COMPILER=g++ check_qt 5 -O2
}

@test "Qt 6" {
	COMPILER=clang++ check_qt 6 -O0
}
