"""The models that the second step of `pick` scores with."""
