"""The processes of a running installation. Modules other than `startup` need Django to be set up."""
