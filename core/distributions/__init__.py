"""Each kind of variable: its parameters, its M-step and its random starts."""
