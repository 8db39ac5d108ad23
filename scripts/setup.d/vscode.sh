# What builds and lints the VS Code extension, again if its lock file has changed, and what drives a browser.
if ! cmp -s editors/vscode/package-lock.json editors/vscode/node_modules/.installed; then
  (cd editors/vscode && PATH="$TOOLS/node26/bin:$PATH" npm ci --silent --no-audit --no-fund --ignore-scripts)
  cp editors/vscode/package-lock.json editors/vscode/node_modules/.installed
fi
if [ -n "$FULL" ]; then
  npm_install js-vscode @vscode/vsce@4 playwright-core@1
fi
