"""The memory: the words and phrases of one user, in a buffer that the app stores."""
