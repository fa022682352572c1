# The PHP extension.
