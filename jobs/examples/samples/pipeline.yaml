# 500 made-up samples from a sheet, through three steps and a merge. Run it in this folder:
#
#   weft run pipeline.yaml --out run
#
# The adapters of S042, S217 and S388 are wrong in samples.csv, so those three fail; the merge still runs,
# and lists them in out/failed.txt. Correct the sheet and add --resume: only they and the merge run again.
name: samples
tasks:
  - name: sequence
    each: {table: samples.csv, key: sample}
    command: [awk, -f, sequence.awk, -v, "sample={}", -v, "reads={reads}", -v, "adapter={adapter}"]
    stdout: out/raw/{}.txt

  - name: trim
    after_each: [sequence]        # It takes the samples, and their fields, from its parent.
    command: sed 's/{adapter}.*//' out/raw/{}.txt
    stdout: out/trimmed/{}.txt

  - name: count
    after_each: [trim]
    command: [awk, -f, count.awk, -v, "sample={}", "out/trimmed/{}.txt"]
    stdout: out/counts/{}.tsv

  - name: merge
    after_any: [count]
    command: |
      awk -F '\t' '$3 != "done" { print $2 }' "$WEFT_PARENTS" | sort > out/failed.txt
      awk -F '\t' '$3 == "done" { print "out/counts/" $2 ".tsv" }' "$WEFT_PARENTS" | sort | xargs -r cat
    stdout: out/all.tsv
