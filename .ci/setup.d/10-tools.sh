# The real programs that the tests drive, and the linters.
conda_install tools nvim 'llama.cpp=*=cpu*' ripgrep helix gh
conda_install lint golangci-lint shellcheck
apt_install bubblewrap
