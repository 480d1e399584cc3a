"""`cliquefit fit`: one fit on this machine, with no server."""
