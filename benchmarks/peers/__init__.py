"""Other tools behind one call. Each module imports its tool, and has

    def fitter(variables, names, cells) -> fit

`variables` have starting tables, and `cells` is row × name, with -1 for a missing cell. `fit(iterations)` runs that
many EM iterations from the start, and gives the fitted tables by name, in cliquefit's order.
"""
