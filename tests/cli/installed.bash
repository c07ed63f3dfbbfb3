# installed_profiles PATH: that copy of heapslack profiles a program, with the agent beside it.
installed_profiles() {
	local -x HEAPSLACK=$1 TMPDIR=$BATS_RUN_TMPDIR
	capture jq -n '[range(1000) | tostring] | length'
	[ "$(figure .totals.blocks)" -gt 1000 ]
	[[ $(realpath "$("$1" agent-path)") == "${1%/bin/*}"/* ]]
}
