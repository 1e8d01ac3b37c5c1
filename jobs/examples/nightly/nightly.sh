#!/bin/sh
# For cron, which sends mail only if there is output: silent when the job succeeds in time.
weft run nightly.yaml > nightly.log 2>&1
status=$?
case $status in
  0) exit 0 ;;
  4) echo "The nightly job succeeded, but late." ;;
  *) echo "The nightly job did not finish." ;;
esac
cat nightly.log
exit $status
