# The tools that the benchmark compares redgreen with. Nothing else needs them.
venv_install python-testmon python3 pytest==9.2.0 pytest-testmon
venv_install python-mutmut python3 pytest==9.2.0 mutmut==3.10.0
venv_install python-fauxpy python3 pytest==9.2.0 fauxpy==0.7.0
npm_install js-stryker @stryker-mutator/{core,jest-runner,vitest-runner}@10.1.1 jest@30 vitest@4 vite@7
# PIT goes into a repository of its own, when its row first runs.
mkdir -p "$TOOLS/jvm/pit-repository"
