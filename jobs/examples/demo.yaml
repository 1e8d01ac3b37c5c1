# Counts the primes below 24 million in 24 ranges, finds each range's twin primes and widest gap, and
# joins the results. It needs only coreutils and awk, and writes to weft-demo/.
name: primes
deadline: 2m
tasks:
  - name: sieve
    array: 0-23
    command: |
      seq $(( {} * 1000000 + 1 )) 2 $(( ({} + 1) * 1000000 )) | factor |
        awk 'NF == 2 { if ($2 == 3) print 2; print $2 }'
    stdout: weft-demo/primes/{}.txt

  - name: measure                 # Each starts as soon as its own range is sieved.
    after_each: [sieve]
    command:
      - awk
      - |
        NR == 1 { first = $1 }
        NR > 1 { twins += $1 - last == 2; if ($1 - last > gap) { gap = $1 - last; after = last } }
        { last = $1 }
        END { print first, last, NR, twins, gap, after }
      - weft-demo/primes/{}.txt
    stdout: weft-demo/ranges/{}.txt

  - name: summary
    after: [measure]
    command: |
      sort -n weft-demo/ranges/*.txt | awk '
        NR > 1 { twins += $1 - last == 2; if ($1 - last > gap) { gap = $1 - last; after = last } }
        { primes += $3; twins += $4; last = $2; if ($5 > gap) { gap = $5; after = $6 } }
        END { printf "%d primes, %d twin pairs, widest gap %d after %d\n", primes, twins, gap, after }'
    stdout: weft-demo/summary.txt
