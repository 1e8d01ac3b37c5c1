# Stands in for a sequencer: prints `reads` random reads, each of which ends in the adapter.
BEGIN {
  if (adapter !~ /^[ACGT]+$/) {
    print "sample " sample ": the adapter '" adapter "' is not DNA" > "/dev/stderr"
    exit 1
  }
  srand(substr(sample, 2))
  for (read = 0; read < reads; read++) {
    bases = ""
    for (left = 20 + int(rand() * 20); left > 0; left--) bases = bases substr("ACGT", 1 + int(rand() * 4), 1)
    print bases adapter
  }
}
