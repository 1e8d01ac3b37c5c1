# Prints a sample's name, reads, bases, and share of G and C.
{ bases += length($0); strong += gsub(/[GC]/, "") }
END { printf "%s\t%d\t%d\t%.3f\n", sample, NR, bases, strong / bases }
