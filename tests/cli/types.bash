# Judges the types that a capture gives the programs of tests/programs/types.

# none_wrong: checks the capture of a corpus whose output is in ./expected.
none_wrong() {
	"$HEAPSLACK" report "$CAPTURE" --by stack --view exit --no-fold --format json >report.json
	python3 "$SOURCE/tests/programs/types/score.py" expected report.json | tee score
	read -r idioms named wrong < <(tail -n 1 score)
	same "$wrong" 0
}

most_named() {
	none_wrong
	((idioms >= 40 && 100 * named >= 95 * idioms))
}

# Checks the capture of types/stripped.cc.
stripped_classes_named() {
	same "$(figure --by type --view exit '[.rows[] | select(.type | . and . != "char[]") |
		"\(.blocks) \(.type)"] | sort | join(", ")')" '1 Shape, 2 art::Frame<int>, 3 Square, 5 Circle'
}

# all_but COUNT: none is wrong, and at most that many of the corpus's idioms are left unnamed.
all_but() {
	none_wrong
	((idioms >= 15 && named >= idioms - $1))
}
