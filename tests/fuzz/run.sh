#!/usr/bin/env bash
# Usage: run.sh BUILD SECONDS [TARGET...]
# Fuzzes each target for that long. What it learns stays in BUILD/corpus, and what it finds in BUILD/findings.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
build=$(realpath "$1") seconds=$2
shift 2
fuzz=$build/tests/fuzz/fuzz
export TMPDIR=/dev/shm # Most targets write each input to a file.

# Beside those in seeds/: the examples, and what Weft writes itself.
add_seeds() {
  local target=$1 corpus=$2
  "$fuzz" "--target=$target" --seed >"$corpus/written"
  if [[ -d $root/tests/fuzz/seeds/$target ]]; then cp "$root/tests/fuzz/seeds/$target"/* "$corpus"; fi
  case $target in
    yaml | cluster) find "$root/jobs/examples" -name '*.yaml' -exec cp {} "$corpus" ';' ;;
    sheet | table) head -n 8 "$root/jobs/examples/samples/samples.csv" >"$corpus/samples" ;;
    shell | commands) cp "$root/jobs/examples/nightly/nightly.sh" "$corpus" ;;
  esac
}

(($# > 0)) || { mapfile -t all < <("$fuzz") && set -- "${all[@]}"; }
mkdir -p "$build/findings"
status=0
for target; do
  corpus=$build/corpus/$target log=$build/findings/$target.log
  mkdir -p "$corpus"
  add_seeds "$target" "$corpus"
  if "$fuzz" "--target=$target" "-max_total_time=$seconds" -timeout=20 -max_len=4096 \
    "-artifact_prefix=$build/findings/$target-" "$corpus" </dev/null >"$log" 2>&1; then
    echo "$target: $(grep '^Done' "$log")"
  else
    echo "$target: a finding; see $log"
    status=1
  fi
done
exit "$status"
