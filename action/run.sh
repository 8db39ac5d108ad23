#!/usr/bin/env bash
# Runs redgreen on the Action's inputs. An input is only ever one argument, and an issue is only ever its URL.
set -euo pipefail

refuse() {
  echo "::error title=redgreen::$1"
  exit 2
}

case $INPUT_COMMAND in
  fix | verify | repro | explain | test) ;;
  *) refuse "The input 'command' must be fix, verify, repro, explain, test or build." ;;
esac
case $INPUT_ISSUE in
  "" | https://* | http://*) ;;
  *) refuse "The input 'issue' must be a URL, such as github.event.issue.html_url." ;;
esac
[[ $INPUT_ARTIFACT != *$'\n'* ]] || refuse "The input 'artifact' must be one line."
for switch in "$INPUT_DRAFT_PR" "$INPUT_ALLOW_NETWORK" "$INPUT_ACCEPT_TEST_EDITS"; do
  [[ $switch = true || $switch = false ]] ||
    refuse "The inputs 'draft-pr', 'allow-network' and 'accept-test-edits' must be true or false."
done

# The tests can read the checkout, its git settings included. They cannot read a token that is kept in RUNNER_TEMP.
if git -C "$INPUT_PATH" config --local --no-includes --get-regexp '^http\..*extraheader$' >/dev/null 2>&1; then
  refuse "The checkout holds a token, which the tests could read. Give actions/checkout 'persist-credentials: false'."
fi

folder=$(mktemp -d "$RUNNER_TEMP/redgreen.XXXXXX")
echo "folder=$folder" >>"$GITHUB_OUTPUT"
# A name may be used once in a run.
artifact=$INPUT_ARTIFACT
if [[ $artifact = redgreen && ${JOB_TOTAL:-1} != 1 ]]; then
  artifact+="-$GITHUB_JOB-$JOB_INDEX"
fi
echo "artifact=$artifact" >>"$GITHUB_OUTPUT"
args=("$INPUT_COMMAND" --github-actions --isolation=bubblewrap "--out=$folder")
if [ "$INPUT_COMMAND" = verify ]; then
  git -C "$INPUT_PATH" rev-parse --verify --quiet --end-of-options "$INPUT_SINCE^{commit}" >/dev/null ||
    refuse "The checkout lacks the revision of the input 'since'. Give actions/checkout 'fetch-depth: 2', or more."
  args+=("--since=$INPUT_SINCE")
  [ "$INPUT_ACCEPT_TEST_EDITS" = false ] || args+=(--accept-test-edits)
fi
[ -z "$INPUT_BUDGET" ] || args+=("--budget=$INPUT_BUDGET")
[ -z "$INPUT_ISSUE" ] || args+=("--report=$INPUT_ISSUE")
[ "$INPUT_DRAFT_PR" = false ] || args+=(--draft-pr --confirm-github-write)
if [[ -n $INPUT_ISSUE || $INPUT_DRAFT_PR = true ]]; then
  export GITHUB_TOKEN=$INPUT_TOKEN
  INPUT_ALLOW_NETWORK=true
fi
unset INPUT_TOKEN
[ "$INPUT_ALLOW_NETWORK" = false ] || args+=(--allow-network)

# On one stream, so that all of a project's text falls within the part of the log where commands are off.
status=0
"${INPUT_BINARY:-$RUNNER_TEMP/redgreen-bin/redgreen}" "${args[@]}" -- "$INPUT_PATH" 2>&1 || status=$?
# An honest negative, such as no_fix, is an answer and not a failure of the step. A broken test or a cheat is one.
if [ "$status" -gt 1 ] || grep -qx outcome=rejected "$GITHUB_OUTPUT"; then
  exit "$status"
fi
