import os

from keras_nplm.training.progress import log_progress


def test_a_closed_pipe_fails_neither_a_message_nor_the_final_flush(monkeypatch):
    read_descriptor, write_descriptor = os.pipe()
    with open(write_descriptor, "w") as stream:
        monkeypatch.setattr("sys.stderr", stream)
        log_progress("first", verbose=True)
        assert os.read(read_descriptor, 100) == b"first\n"
        os.close(read_descriptor)
        log_progress("second", verbose=True)
        stream.flush()
