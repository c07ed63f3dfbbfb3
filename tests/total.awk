# Adds up "PASSED FAILED SKIPPED" lines. Fails if a test failed or none ran.
{ passed += $1; failed += $2; skipped += $3 }
END {
	printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
	exit failed || !passed
}
