#!/usr/bin/env bash
# Usage: watch.sh BUILD COMMAND...
# Runs a command, and fails if a sanitizer reports on any process under it, even one whose death goes unnoticed.
set -euo pipefail
build=$(realpath "$1")
shift
reports=$(mktemp -d "$build/reports-XXXXXX")

common="log_path=$reports/report:external_symbolizer_path=$(command -v llvm-symbolizer-19):handle_abort=1"
export ASAN_OPTIONS="$common:detect_stack_use_after_return=1:${ASAN_OPTIONS:-}"
export UBSAN_OPTIONS="$common:print_stacktrace=1:halt_on_error=1:${UBSAN_OPTIONS:-}"
export TSAN_OPTIONS="$common:ignore_noninstrumented_modules=1:${TSAN_OPTIONS:-}"
export OMP_TOOL_LIBRARIES=/usr/lib/llvm-19/lib/libarcher.so # Tells the thread sanitizer how OpenMP synchronises.
export WEFT_BINARY=$build/weft WEFT_SANITIZED=1
export WEFT_SEEDS=${WEFT_SEEDS:-20} # A simulation is thirty times as slow.

status=0
"$@" || status=$?
if rmdir "$reports" 2>/dev/null; then exit "$status"; fi
grep -rhE 'SUMMARY|runtime error' "$reports" | sort | uniq -c >&2 || true
echo "The sanitizers' reports are in $reports" >&2
exit 1
