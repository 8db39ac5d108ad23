# The terminal in which tests look at what a person sees.
conda_install tmux tmux
