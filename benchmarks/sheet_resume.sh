#!/bin/bash
# Times `weft check` on a sample sheet, and a resume with nothing to do on the same tasks, each of which has
# an input to look at. Usage: sheet_resume.sh [WEFT] [ROWS]
set -euo pipefail
weft=$(realpath "${1:-build/weft}")
rows=${2:-100000}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

mkdir in
seq "$rows" | (cd in && xargs touch)
{ echo sample,file && seq "$rows" | sed 's|.*|s&,in/&|'; } > sheet.csv
cat > job.yaml <<'END'
tasks:
  - {name: step, each: {table: sheet.csv, key: sample}, command: "/bin/true {} {file}", inputs: ["{file}"]}
END

timed() {
  local TIMEFORMAT="$1: %Rs elapsed, %Us user, %Ss system"
  time "$weft" "${@:2}" > log 2>&1
}
timed "check of $rows rows" check job.yaml
timed "first run" run job.yaml --out run --history history
for _ in 1 2 3; do timed "resume with nothing to do" run job.yaml --out run --history history --resume; done
