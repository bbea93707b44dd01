"""`python -m keras_nplm` is `nplm`."""

from keras_nplm.cli import main

main()
