"""What runs in the agent's own Python, from 3.10 on. It imports only the standard library.

The first process imports the agent's module. Every process then waits at a socket of its own, and forks for
each connection. The fork builds the agent or takes one `predict`, and waits in its turn. So each process is
the agent as it was after one path, and lives for as long as the host keeps the connection that made it.
"""
