#!/bin/sh
# Takes in the files that have arrived or were corrected since the last night. From cron:
#   30 2 * * *  /srv/sales/load.sh /srv/sales/incoming /srv/sales/warehouse
# In a CI job, keep MAPTALLY_HOME between runs, since drift() and the rejects need it. The output keeps its own list.
set -eu
exec maptally run "$(dirname "$0")/pipeline.ts" "$1" -o "$2" --update --quiet
