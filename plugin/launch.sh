#!/bin/sh
# The launcher as a program of its own: plugin/launch.sh [hook | statusline]
CLAUDE_PLUGIN_ROOT=${0%/*}/..
# shellcheck source=plugin/launch
. "${0%/*}/launch"
