#compdef weft
# Completes commands and options from the program's own help, and otherwise file names.
local -a choices
if (( CURRENT == 2 )); then
  choices=(${(f)"$(${~words[1]} --help | sed -n 's/^  \([a-z]\+\) \+/\1:/p')"})
  _describe command choices
elif [[ $words[CURRENT] == -* ]]; then
  choices=(${(f)"$(${~words[1]} $words[2] --help 2>/dev/null | sed -n 's/^ \+\(--[a-z-]\+\).*/\1/p')"})
  _describe option choices
else
  _files
fi
