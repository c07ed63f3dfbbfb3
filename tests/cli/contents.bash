# For tests of what is found inside the blocks.

load common

CONTENT_KINDS='"duplicates", "spare_capacity", "unused_member", "rare_member", "narrow_member", "small_container"'

# compile_scenes SOURCE [FLAGS...]: gives `scenes`, `fixed` and `stripped`.
compile_scenes() {
	compile_as scenes "$@" &
	compile_as fixed "$@" -DFIXED
	wait $!
	strip -o "$PROGRAMS/stripped" "$PROGRAMS/scenes"
}

# findings KIND: the texts of that kind, one to a line.
findings() {
	figure "[.rows[].findings[] | select(.kind == \"$1\") | .text] | sort[]"
}

# finds_nothing PROGRAM SCENE
finds_nothing() {
	capture "$1" "$2"
	same "$(figure "[.contents.coverage, (.rows[].findings[] | select(.kind | IN($CONTENT_KINDS)) | .text)]")" "[1]"
}

# predicts SCENE [PROGRAM [FIXED PROGRAM]]: the observed advice promises the fall within 5%.
predicts() {
	CAPTURE=fixed.slack capture "${3:-fixed}" "$1"
	capture "${2:-scenes}" "$1"
	local predicted fall
	predicted=$(figure .savings.observed)
	fall=$(($(figure .totals.footprint_bytes) - $(CAPTURE=fixed.slack figure .totals.footprint_bytes)))
	echo "predicted $predicted, fell by $fall"
	((fall > 100000 && 20 * (predicted > fall ? predicted - fall : fall - predicted) <= fall))
}
