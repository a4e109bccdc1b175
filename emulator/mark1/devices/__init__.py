"""Device laws: short stateless functions, one file for each kind of part, with no SimPy."""
