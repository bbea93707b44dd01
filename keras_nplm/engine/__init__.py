"""The graph that runs on a device. Each class builds its tables once, in NumPy.

parse_input -> predict_next_token -> candidate generators -> merge_candidates -> build_outputs
"""
