#!/bin/sh
# PBS Pro, OpenPBS and Torque. The state is the fifth column of the last line.
if answer=$(qstat "$1" 2>&1); then
    case $(echo "$answer" | awk 'NF { state = $5 } END { print state }') in
        F | C | X) echo success ;;
        *) echo running ;;
    esac
else
    case $answer in
        *"Unknown Job Id"* | *"Job has finished"*) echo success ;;
        *) echo running ;;
    esac
fi
