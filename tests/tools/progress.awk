# Trims the output of `go test -v` to a line for each finished test and whatever the tests say, and exits as it did.
/^=== (RUN|PAUSE|CONT)/ { next }
{ print; fflush() }
/^ok[ \t]/ { passed = 1 }
/^FAIL/ { failed = 1 }
END { exit failed || !passed }
