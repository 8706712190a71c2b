#!/bin/sh
# The launcher as a program of its own: plugin/launch.sh [VERB ...]
CLAUDE_PLUGIN_ROOT=${0%/*}/..
# shellcheck source=plugin/launch
. "${0%/*}/launch"
