# Plugins slow every start of pytest, so they have an environment of their own, beside each plain one.
PYTEST_PLUGINS_NEW=(pytest-cov==7.1.0 pytest-xdist==3.9.0 pytest-rerunfailures==16.7 pytest-randomly==5.1.0 pytest-asyncio==1.5.0
  hypothesis==6.179.0)
venv_install python python3 pytest==9.2.0 ruff==0.17.8 mypy==2.5.0
venv_install python-plugins python3 pytest==9.2.0 "${PYTEST_PLUGINS_NEW[@]}"
# It has no pytest.
venv_install python-django python3 'django>=5.2,<5.3'

if [ -n "$FULL" ]; then
  venv_install python-managers python3 uv poetry tox nox hatch
  conda_install cpython-oldest python=3.9
  venv_install python-oldest "$TOOLS/cpython-oldest/bin/python" pytest==7.0.0 pytest-subtests==0.11.0
  venv_install python-oldest-plugins "$TOOLS/cpython-oldest/bin/python" pytest==7.0.0 pytest-cov==4.0.0 \
    pytest-xdist==3.0.2 pytest-rerunfailures==11.0 pytest-randomly==3.12.0 pytest-asyncio==0.20.3 hypothesis==6.70.0
  conda_install cpython-newest 'python>=3.14'
  venv_install python-newest "$TOOLS/cpython-newest/bin/python" pytest
  venv_install python-newest-plugins "$TOOLS/cpython-newest/bin/python" pytest "${PYTEST_PLUGINS_NEW[@]%%==*}"
fi
