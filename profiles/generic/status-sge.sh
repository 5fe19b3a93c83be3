#!/bin/sh
# Grid Engine lists a job until it ends. One in an error state, such as Eqw, would wait for ever.
if ! jobs=$(qstat 2>/dev/null); then
    echo running
    exit
fi
case $(echo "$jobs" | awk -v job="$1" '$1 == job { print $5; exit }') in
    "") echo success ;;
    E*)
        qdel "$1" >/dev/null 2>&1
        echo failed
        ;;
    *) echo running ;;
esac
