#!/bin/sh
# LSF forgets a job some time after it ends.
case $(bjobs -noheader -o stat "$1" 2>&1) in
    *DONE* | *"Job <$1> is not found"*) echo success ;;
    *EXIT* | *ZOMBI*) echo failed ;;
    *) echo running ;;
esac
